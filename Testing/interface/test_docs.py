"""Runs every example of the two pages, on phantoms under the labels of the example template."""

import re
import shlex
from dataclasses import replace

import PIL.Image
import pytest

import LandmarkFernsLib as lf
from Testing.interface.helpers import read_table, write_cases
from Testing.shared_data import REPOSITORY


def examples(page, language):
    text = (REPOSITORY / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def folder(tmp_path, monkeypatch, profiles):
    monkeypatch.chdir(tmp_path)
    (template,) = examples("command-line.md", "json")
    (tmp_path / "template.json").write_text(template)
    labels = lf.read_template("template.json").labels
    cases = [
        replace(
            case,
            name=f"patient{n}",
            landmarks=lf.Landmarks.from_positions(labels, case.landmarks.positions),
        )
        for n, case in enumerate(profiles)
    ]
    write_cases(tmp_path / "new", cases[:2], points=False)
    write_cases(tmp_path / "held-out", cases[2:6])
    write_cases(tmp_path / "cases", cases[6:11])
    return tmp_path


def test_every_command_in_the_manual_succeeds(folder, command):
    printed = {}
    for line in "".join(examples("command-line.md", "sh")).splitlines():
        program, *arguments = shlex.split(line)
        outcome = command(*arguments)
        assert (program, outcome.status) == ("landmarkferns", 0), (line, outcome)
        printed[arguments[0]] = outcome.out

    ours, mean_shape, voxel = map(float, re.findall(r"([\d.]+) mm", printed["demo"]))
    assert ours < voxel < mean_shape
    assert PIL.Image.open("demo/demo.png").width > 500
    assert len(read_table(folder / "results/measurements.csv")) == 2 * 5
    assert len(list(folder.glob("cases/transforms/*.tfm"))) == 5
    methods = {row["method"] for row in read_table(folder / "comparison/summary.csv")}
    assert methods == {"ferns-global ferns=4", "ferns-global ferns=8"}


def test_the_commands_in_the_readme_succeed(folder, command):
    for line in "".join(examples("../README.md", "sh")).splitlines():
        assert command(*shlex.split(line)[1:]).status == 0
    assert (folder / "results/landmarks.csv").exists()


def test_every_python_example_in_the_manual_runs(folder, capsys):
    names = {}
    for example in examples("python.md", "python"):
        exec(example, names)
    assert names["evaluation"].mean < 3
    assert names["batch"].predicted == ["patient0", "patient1"]
    assert capsys.readouterr().out.endswith("stopped\n")
