import os
import re
import shutil
import signal
import subprocess
import sys
import textwrap
from dataclasses import replace

import pytest

import LandmarkFernsLib as lf
from LandmarkFernsLib.cli import parser
from LandmarkFernsLib.cli.terminal import Terminal
from LandmarkFernsLib.files.images import STACK_DIRECTIONS
from LandmarkFernsLib.files.point_sets import FRAMES
from LandmarkFernsLib.study.export import FORMATS
from Testing.interface.helpers import drag

PROGRAM = [sys.executable, "-m", "LandmarkFernsLib"]


def python(code, *arguments):
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done


def test_help_imports_nothing_that_is_slow():
    code = """
        import sys
        sys.modules.update(dict.fromkeys(["numpy", "numba", "scipy", "SimpleITK", "PIL"]))
        from LandmarkFernsLib.cli import run
        run(["predict", "--help"])
    """
    assert "--overwrite" in python(code).stdout


def test_the_choices_in_the_help_are_the_librarys():
    options = parser._OPTIONS | parser._IMAGE_OPTIONS
    choices = [options[name]["choices"] for name in ("--format", "--frame", "--stack")]
    assert choices == [FORMATS, FRAMES, STACK_DIRECTIONS]


def test_the_light_half_works_with_numba_blocked(study, annotated):
    code = """
        import importlib, pkgutil, sys
        sys.modules.update(dict.fromkeys(["numba", "msgspec", "threadpoolctl", "distributed"]))
        import LandmarkFernsLib as lf
        from LandmarkFernsLib import api, demo, phantoms
        from LandmarkFernsLib.evaluation import metrics, reporting, summary

        for name in ("core", "files", "study", "cli"):
            package = importlib.import_module(f"LandmarkFernsLib.{name}")
            for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
                importlib.import_module(module.name)
        print(len(lf.export(sys.argv[2], model=lf.load(sys.argv[1]), report=True).scans))
    """
    assert python(code, study / "model.lfm", annotated).stdout == "4\n"


def test_every_public_name_loads():
    for name in dir(lf):
        assert getattr(lf, name)
    assert lf.swRRF.keywords == {"method": "swRRF"}
    assert not hasattr(lf, "nothing")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train nowhere -o m.lfm", "nowhere: there is no such"),
        ("train {study}/new -o m.lfm", "no image there has landmarks"),
        ("train {study}/train", "-o/--output"),
        ("train {study}/train -o .", "it is a folder"),
        ("train {study}/train -o {study}/train/head000.mrk.json", "is no model"),
        ("train {study}/train -o m.lfm --method magic", "known: auto"),
        ("train {study}/train -o m.lfm --method ferns --set size", "NAME=VALUE"),
        ("train {study}/train -o m.lfm --method ferns --set colour=red", "known: .*feature"),
        ("train {study}/train -o m.lfm --threads 0", "at least 1"),
        ("train {study}/train -o m.lfm --template none.json", "none.json"),
        ("info {study}/train/head000.nrrd", "head000.nrrd: it is not a"),
        ("predict {study}/model.lfm absent.png -o out", "absent.png"),
        ("predict {study}/model.lfm {study}/new -o {study}/model.lfm", "it is a file"),
        ("predict {study}/model.lfm {study}/new -o out --tolerance -1", "positive"),
        ("predict {study}/model.lfm {study}/new -o out --threads 0", "at least 1"),
        ("export .", "nothing to export"),
        ("crossval {study}/train --folds 1", "2 or more"),
        ("convert absent.fcsv out.csv", "absent.fcsv"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(
    command, study, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    outcome = command(*(word.format(study=study) for word in arguments.split()))
    (line,) = (line for line in outcome.err.splitlines() if not line.endswith("..."))
    assert outcome.status == 2
    assert re.search(cause, line)
    assert not list(tmp_path.iterdir())


def test_predict_lists_kept_and_failed_scans_and_ends_with_the_doubtful(command, study, scans):
    assert command("predict", study / "model.lfm", scans, "-o", scans).status == 0
    drag(scans / "head010.mrk.json")
    (scans / "empty.png").touch()
    outcome = command("predict", study / "model.lfm", scans, "-o", scans)
    assert outcome.status == 1
    assert "edited their points: head010" in outcome.out
    assert "empty.png" in outcome.err.splitlines()[-1]
    order = [scan.name for scan in lf.export(scans).least_sure]
    assert [line.split(":")[0].strip() for line in outcome.out.splitlines()[-4:]] == order


def test_train_says_what_it_left_out_and_fails_on_a_broken_annotation(
    command, study, model, annotated
):
    shutil.copy(study / "train/head000.nrrd", annotated)
    lf.predict(model, annotated, annotated)
    (annotated / "head013.mrk.json").write_text("{")
    outcome = command("train", annotated, "--method=ferns-global", "-o", annotated / "m.lfm")
    assert outcome.status == 1
    assert "Left out 8 predicted points" in outcome.out
    assert "head013.mrk.json" in outcome.err
    assert lf.load(annotated / "m.lfm").info.cases == 3


def test_info_gives_the_error_to_expect_for_each_landmark(command, study, model):
    lines = command("info", study / "model.lfm").out.splitlines()
    label, cases, error = lines[3].split()
    assert (label, cases) == ("chin", "10")
    assert float(error) == pytest.approx(model.info.expected_error[1], abs=0.01)


def test_info_gives_an_uncalibrated_models_error_in_pixels(command, model, profiles, tmp_path):
    uncalibrated = replace(model.stored, info=replace(model.info, mm_per_unit=None))
    lf.Model(uncalibrated).save(tmp_path / "m.lfm")
    lines = command("info", tmp_path / "m.lfm").out.splitlines()
    pixels = model.info.expected_error[1] / profiles[0].image.spacing[0]
    assert "(pixels)" in lines[1]
    assert float(lines[3].split()[2]) == pytest.approx(pixels, abs=0.01)


def test_evaluate_takes_measurements_from_a_template_of_some_landmarks(command, study, tmp_path):
    values = {
        "landmarks": ["eye", "chin"],
        "measurements": [{"name": "face", "distance": ["eye", "chin"]}],
    }
    lf.write_template(tmp_path / "t.json", lf.Template.from_json(values))
    outcome = command(
        "evaluate", study / "model.lfm", study / "test", "--template", tmp_path / "t.json"
    )
    assert (outcome.status, "face" in outcome.out) == (0, True)


def test_evaluate_prints_errors_doubt_and_agreement(command, study, model):
    outcome = command("evaluate", study / "model.lfm", study / "test")
    overall = next(line for line in outcome.out.splitlines() if "overall" in line).split()
    assert outcome.status == 0
    assert float(overall[2]) == pytest.approx(lf.evaluate(model, study / "test").mean, abs=0.01)
    for words in ("radius covers", "not_found", "limits of agreement", "ramus", "shape variance"):
        assert words in outcome.out


def test_check_names_a_swapped_pair_and_exits_1(command, study, tmp_path):
    data = shutil.copytree(study / "train", tmp_path / "data")
    points = lf.read_points(data / "head004.mrk.json")
    swapped = lf.Landmarks.from_positions(points.labels, points.positions[[1, 0, *range(2, 8)]])
    lf.write_points(data / "head004.mrk.json", swapped)
    outcome = command("check", data)
    assert outcome.status == 1
    assert all(word in outcome.out.splitlines()[0] for word in ("head004", "nose_tip", "chin"))


def test_a_label_cannot_drive_the_terminal(capsys):
    Terminal().say("a\x1b[2Jb")
    assert capsys.readouterr().out == "a?[2Jb\n"


def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    import numba

    twice = numba.njit(lambda value: 2 * value)
    for expected in (1, 0):
        with Terminal().explaining_compilation():
            twice(1), twice(1.0)
        assert capsys.readouterr().err.count("Compiling kernels") == expected


@pytest.mark.skipif(sys.platform == "win32", reason="Windows sends Ctrl-C to a whole console")
def test_ctrl_c_exits_130_and_leaves_no_file(study, tmp_path):
    arguments = [*PROGRAM, "train", study / "train", "-o", tmp_path / "m.lfm"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        remainder = process.stderr.read()
    assert (process.returncode, remainder.splitlines()[-1]) == (130, "Interrupted.")
    assert "Traceback" not in remainder
    assert not list(tmp_path.iterdir())


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "__pycache__").touch()  # A file in a folder's place stops an administrator too.
    (tmp_path / "sums.py").write_text(
        "from LandmarkFernsLib.kernels import kernel\nprint(kernel(lambda n: n + 1)(1))"
    )
    blocked = str(tmp_path / "__pycache__")
    places = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), blocked)
    command = [sys.executable, tmp_path / "sums.py"]
    assert subprocess.check_output(command, env=os.environ | places, text=True) == "2\n"
