import errno
import os
import shutil
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

import LandmarkFernsLib as lf
from LandmarkFernsLib.files.images import write_image
from LandmarkFernsLib.study.output_folder import OutputFolder
from Testing.interface.helpers import drag, read_table, snapshot

NAMES = ["head010", "head011", "head012", "head013"]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_a_batch_writes_marked_points_and_tables_in_training_order(model, scans, out, profiles):
    batch = lf.predict(model, scans, out)
    assert (batch.predicted, batch.failures) == (NAMES, [])
    points = lf.read_points(out / "head010.mrk.json")
    assert points.labels == model.labels
    assert points.point("chin").description == "About chin"
    assert {point.state for point in points} == {lf.State.PREDICTED}
    assert np.abs(points.positions - profiles[10].landmarks.positions).mean() < 2
    rows = read_table(out / "landmarks.csv")
    assert list(rows[0])[:5] == ["image", "label", "l", "p", "s"]
    assert [(r["image"], r["label"]) for r in rows] == [(n, x) for n in NAMES for x in model.labels]
    assert len(read_table(out / "measurements.csv")) == 2 * len(NAMES)


def test_the_number_of_threads_changes_nothing(model, scans, tmp_path):
    for threads in (1, 3):
        lf.predict(model, scans, tmp_path / str(threads), threads=threads)
    assert read_table(tmp_path / "1/landmarks.csv") == read_table(tmp_path / "3/landmarks.csv")


def test_a_second_run_does_only_what_is_missing_or_out_of_date(model, scans, out):
    lf.predict(model, scans, out)
    assert lf.predict(model, scans, out).up_to_date == NAMES
    (out / "head010.mrk.json").unlink()
    shutil.copyfile(scans / "head013.nrrd", scans / "head012.nrrd")
    assert lf.predict(model, scans, out).predicted == ["head010", "head012"]
    assert lf.predict(model, scans, out, tolerance=1e-6).predicted == NAMES
    assert "ok" not in {row["status"] for row in read_table(out / "landmarks.csv")}


def test_a_study_that_was_moved_is_still_up_to_date(model, scans, tmp_path):
    lf.predict(model, scans, scans / "out")
    moved = scans.rename(tmp_path / "moved")
    assert lf.predict(model, moved, moved / "out").up_to_date == NAMES


def test_a_stopped_batch_resumes_even_with_a_torn_journal(model, scans, out):
    def stop(activity, done, total):
        if done == 3:
            raise lf.Cancelled

    with pytest.raises(lf.Cancelled):
        lf.predict(model, scans, out, progress=stop)
    with (out / ".landmarkferns/journal.jsonl").open("a") as journal:
        journal.write('\n["head012.mrk.json", "12')
    batch = lf.predict(model, scans, out)
    assert (batch.up_to_date, batch.predicted) == (NAMES[:2], NAMES[2:])
    assert lf.predict(model, scans, out).up_to_date == NAMES


def test_an_unreadable_scan_is_listed_and_stops_nothing(model, scans, out):
    (scans / "head011.nrrd").write_bytes(b"NRRD0004\nbroken")
    batch = lf.predict(model, scans, out)
    assert [failure.name for failure in batch.failures] == ["head011"]
    assert len(batch.predicted) == 3


def test_predicting_into_an_annotated_folder_changes_no_annotation(model, annotated):
    (annotated / "head010.mrk.json").rename(annotated / "head010_LM.mrk.json")
    lf.convert(annotated / "head011.mrk.json", annotated / "head011.fcsv")
    (annotated / "head011.mrk.json").unlink()
    (annotated / "head013.mrk.json").unlink()
    before = snapshot(annotated)
    batch = lf.predict(model, annotated, annotated)
    assert (batch.kept, batch.predicted) == (NAMES[:3], NAMES[3:])
    assert before.items() <= snapshot(annotated).items()
    states = {row["image"]: row["state"] for row in read_table(annotated / "landmarks.csv")}
    assert list(states.items()) == list(zip(NAMES, ["manual"] * 3 + ["predicted"], strict=True))


def test_a_correction_never_passes_for_another_scan_that_takes_its_name(model, scans, out):
    lf.predict(model, scans, out)
    drag(out / "head011.mrk.json")
    edited = (out / "head011.mrk.json").read_bytes()
    shutil.copy2(scans / "head012.nrrd", scans / "head011.nrrd")
    for result in (lf.predict(model, scans, out), lf.export(out)):
        assert ["has been replaced" in str(failure) for failure in result.failures] == [True]
    assert "head011" not in {row["image"] for row in read_table(out / "landmarks.csv")}
    assert (out / "head011.mrk.json").read_bytes() == edited
    drag(out / "head011.mrk.json")
    assert lf.export(out).failures == []


def test_a_report_and_copies_follow_corrections_unasked(model, scans, out):
    lf.predict(model, scans / "head010.nrrd", out)
    lf.export(out, format="fcsv", report=True)
    report = (out / "report.html").read_bytes()
    assert out / "report.html" not in lf.export(out).written
    position = drag(out / "head010.mrk.json")
    lf.export(out)
    assert (out / "report.html").read_bytes() != report
    assert lf.read_points(out / "fcsv/head010.fcsv").positions[0] == pytest.approx(position)


def test_a_correction_outlives_a_copy_of_the_study_and_reaches_the_table(model, scans, out):
    lf.predict(model, scans, out)
    position = drag(out / "head011.mrk.json")
    (scans / "head011.nrrd").touch()
    assert lf.predict(model, scans, out, format="fcsv").kept == ["head011"]
    row = next(row for row in read_table(out / "landmarks.csv") if row["image"] == "head011")
    assert (row["state"], float(row["l"])) == ("corrected", position[0])
    assert [path.name for path in out.glob("*.mrk.json")] == ["head011.mrk.json"]
    assert len(list(out.glob("*.fcsv"))) == 3


def test_a_file_saved_while_its_scan_is_being_predicted_is_kept(model, scans, out, study):
    def annotate(activity, done, total):
        if (activity, done) == ("Predicting", 1):
            shutil.copy(study / "test/head013.mrk.json", out / "head013.mrk.json")

    out.mkdir()
    assert lf.predict(model, scans, out, progress=annotate).kept == ["head013"]
    assert lf.read_points(out / "head013.mrk.json").points[0].state is lf.State.MANUAL


def test_a_correction_made_while_the_batch_still_runs_reaches_the_table(model, scans, out):
    moved = []

    def correct(activity, done, total):
        if (activity, done) == ("Predicting", 3):
            moved.extend(drag(out / "head010.mrk.json"))

    lf.predict(model, scans, out, progress=correct)
    row = read_table(out / "landmarks.csv")[0]
    assert (row["state"], float(row["l"])) == ("corrected", moved[0])


@pytest.mark.parametrize("extension", ["mrk.json", "fcsv"])
@pytest.mark.parametrize("pixel_size", [None, 0.3])
def test_a_batch_gives_the_tables_that_its_files_give(
    model, scans, out, profiles, extension, pixel_size
):
    save_photograph(scans / "photo.png", profiles[10])
    options = lf.ImageOptions(pixel_size)
    batch = lf.predict(model, scans, out, format=extension, image_options=options)
    tables = {path: path.read_bytes() for path in out.glob("*.csv")}
    assert lf.export(out).scans == batch.scans
    assert {path: path.read_bytes() for path in out.glob("*.csv")} == tables


def test_overwrite_backs_up_what_it_replaces(model, annotated):
    originals = {path.name: path.read_bytes() for path in annotated.glob("*.mrk.json")}
    batch = lf.predict(model, annotated, annotated, overwrite=True)
    assert batch.predicted == NAMES
    assert {path.name: path.read_bytes() for path in batch.backups} == originals


def test_a_persons_own_table_is_kept_and_reported(model, scans, out):
    out.mkdir()
    (out / "landmarks.csv").write_text("my,own,notes")
    assert [failure.name for failure in lf.predict(model, scans, out).failures] == ["landmarks.csv"]
    assert (out / "landmarks.csv").read_text() == "my,own,notes"


def test_an_unrecognised_scan_fails_on_every_run(model, scans, out, profiles):
    noise = np.random.default_rng(0).integers(0, 1000, (128, 128), np.int16)
    write_image(scans / "noise.nrrd", lf.Image(noise, profiles[0].image.index_to_lps))
    for _ in range(2):
        (failure,) = lf.predict(model, scans, out).failures
        assert str(failure) == "noise: the image does not look like the training images"


def test_a_full_disk_loses_no_file(model, scans, out, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    lf.predict(model, scans, out)
    before = {path: data for path, data in snapshot(out).items() if path.suffix != ".jsonl"}
    shutil.copyfile(scans / "head011.nrrd", scans / "head010.nrrd")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(lf.InputError, match="No space left"):
            lf.predict(model, scans, out, tolerance=1e-6)
    assert {p: data for p, data in snapshot(out).items() if p.suffix != ".jsonl"} == before
    assert lf.predict(model, scans, out, tolerance=1e-6).kept == []


def test_no_name_leads_out_of_the_folder(tmp_path, out):
    for name in ("../escape.csv", str(tmp_path / "escape.csv")):
        with pytest.raises(lf.InputError, match="not a name inside"):
            OutputFolder(out).write(name, b"")


def test_export_needs_only_the_folder_and_follows_corrections(model, scans, out):
    lf.predict(model, scans, out, format="tps")
    before = [read_table(out / "measurements.csv"), (out / "landmarks.tps").read_bytes()]
    drag(out / "head010.mrk.json", model.labels.index("gonion"), (0, 5, 0))
    assert lf.export(out).failures == []
    old, new = before[0][0], read_table(out / "measurements.csv")[0]
    assert float(new["value"]) - float(old["value"]) == pytest.approx(5, abs=0.5)
    assert (out / "landmarks.tps").read_bytes() != before[1]
    parameters = (out / "transforms/head010.tfm").read_text().splitlines()[3].split()[1:]
    assert np.array(parameters[9:], float) == pytest.approx(
        lf.read_points(out / "head010.mrk.json")["sella"]
    )


def test_export_works_on_a_folder_that_was_never_predicted(annotated, profile_template, profiles):
    result = lf.export(annotated, template=profile_template, format="fcsv")
    assert [scan.image.path.name for scan in result.scans] == [f"{name}.nrrd" for name in NAMES]
    copy = lf.read_points(annotated / "fcsv/head010.fcsv")
    assert copy.positions == pytest.approx(profiles[10].landmarks.positions)
    (annotated / "measurements.csv").unlink()
    lf.export(annotated)
    assert read_table(annotated / "measurements.csv")[0]["unit"] == "mm"


def test_a_damaged_point_file_is_reported_and_kept(model, scans, out):
    lf.predict(model, scans, out)
    (out / "head012.mrk.json").write_text('{"markups": [')
    batch = lf.predict(model, scans, out)
    assert batch.kept == [failure.name for failure in batch.failures] == ["head012"]


def save_photograph(path, case, mirrored=False):
    grey = (case.image.voxels[0].clip(0, 1500) / 6).astype(np.uint8)
    PIL.Image.fromarray(grey[:, ::-1] if mirrored else grey).save(path)
    return case.image.to_index(case.landmarks.positions)[:, :2]


def test_photographs_come_back_in_tpsdigs_pixels_and_calibrated_on_request(
    model, tmp_path, out, profiles
):
    pixels = save_photograph(tmp_path / "photo.png", profiles[10])
    lf.predict(model, tmp_path / "photo.png", out, format="tps")
    lines = (out / "landmarks.tps").read_text().splitlines()
    assert (lines[0], lines[9]) == ("LM=8", "IMAGE=photo.png")
    assert np.abs(np.loadtxt(lines[1:9]) - (pixels * (1, -1) + (0, 128))).mean() < 1
    uncalibrated = read_table(out / "measurements.csv")[0]
    lf.export(out, image_options=lf.ImageOptions(pixel_size=2))
    calibrated = read_table(out / "measurements.csv")[0]
    assert (uncalibrated["unit"], calibrated["unit"]) == ("units", "mm")
    assert float(calibrated["value"]) == pytest.approx(2 * float(uncalibrated["value"]))
    assert "SCALE=2" in (out / "landmarks.tps").read_text()


def test_a_left_side_is_saved_in_its_own_files_frame(model, tmp_path, out, profiles):
    pixels = save_photograph(tmp_path / "left.png", profiles[10], mirrored=True)
    (tmp_path / "cases.csv").write_text("image,landmarks,side\nleft.png,,left\n")
    lf.predict(model, tmp_path / "cases.csv", out)
    found = lf.read_points(out / "left.mrk.json").positions[:, :2]
    assert np.abs(found - (pixels * (-1, 1) + (127, 0))).mean() < 1


def test_scans_of_one_name_from_separate_runs_keep_their_own_points(model, scans, tmp_path, out):
    for subject, name in (("anna", "head010"), ("ben", "head011")):
        (tmp_path / subject).mkdir()
        shutil.copy(scans / f"{name}.nrrd", tmp_path / subject / "ct.nrrd")
    assert lf.predict(model, tmp_path / "anna", out).predicted == ["ct"]
    drag(out / "ct.mrk.json")
    assert lf.predict(model, tmp_path / "ben", out).predicted == ["ben_ct"]
    both = lf.predict(model, [tmp_path / "anna", tmp_path / "ben"], out)
    assert (both.kept, both.up_to_date, both.predicted) == (["ct"], ["ben_ct"], [])


def test_a_copy_of_a_scan_is_the_same_scan(model, scans, study, out):
    lf.predict(model, scans, out)
    drag(out / "head010.mrk.json")
    assert [scan.name for scan in lf.predict(model, study / "new", out).scans] == NAMES


def test_a_corrected_pixel_size_reaches_edited_files_and_stays(model, tmp_path, out, profiles):
    save_photograph(tmp_path / "photo.png", profiles[10])
    for size in (20, 2):
        lf.predict(model, tmp_path / "photo.png", out, image_options=lf.ImageOptions(size))
        drag(out / "photo.mrk.json")
    assert lf.export(out).scans[0].landmarks.mm_per_unit == 2
    ruled = replace(lf.read_points(out / "photo.mrk.json"), mm_per_unit=1.9)
    lf.write_points(out / "photo.mrk.json", ruled)
    assert lf.export(out).scans[0].landmarks.mm_per_unit == 1.9
