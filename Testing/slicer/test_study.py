import shutil
from pathlib import Path

import numpy as np
import pytest
import slicer

import LandmarkFernsLib as lf
from LandmarkFernsLib.files.images import write_image
from Testing.files.samples import picture
from Testing.slicer.helpers import add_points, add_transform, load_volume, nodes, world_positions
from Testing.slicer.shell.window import wait_until


@pytest.fixture
def opened(window, study):
    """The study, with the annotated case "a" in view."""
    window.click("openStudyButton", study)
    window.click_row("caseTable", "a")
    return window


def states(window):
    return [row[1].split()[-1] for row in window.rows("caseTable")]


def nudge(window, label="chin"):
    window.drag_in_view(window.points[label], window.points[label] + (6, 6, 0))


def test_looking_through_a_study_changes_no_file_and_keeps_one_scan_loaded(window, study):
    before = {path: path.read_bytes() for path in study.rglob("*")}
    window.click("openStudyButton", study)
    assert states(window) == ["reviewed", "reviewed", "new", "new"]
    shown, count = [], slicer.mrmlScene.GetNumberOfNodes()
    for button in ("nextCaseButton", "previousCaseButton", "previousCaseButton", "onwardButton"):
        window.click(button)
        shown += [volume.GetName() for volume in nodes("Volume")]
    assert shown == ["d", "c", "b", "c"]
    assert slicer.mrmlScene.GetNumberOfNodes() == count
    assert {path: path.read_bytes() for path in study.rglob("*")} == before


def test_another_scans_points_are_not_drawn_over_a_case(predicted, study):
    predicted.click("openStudyButton", study)
    shown = [node.GetName() for node in nodes("MarkupsFiducial") if node.GetDisplayVisibility()]
    assert shown == ["c landmarks"]


def test_an_edit_is_saved_at_once_and_the_original_backed_up(opened, study):
    original = (study / "a.mrk.json").read_bytes()
    nudge(opened)
    nudge(opened, "sella")
    assert lf.read_points(study / "a.mrk.json") == opened.points
    assert [path.read_bytes() for path in study.rglob("backups/*/*")] == [original]


def test_guided_placing_steps_through_the_template_and_allows_skipping(window, study, profiles):
    window.click("openStudyButton", study)
    first, second, third, fourth, *_ = truth = profiles[7].landmarks
    window.press("C")
    window.click_in_view(first.position)
    window.press("N")
    window.press("X")
    window.click_in_view(fourth.position)
    saved = lf.read_points(study / "c.mrk.json")
    assert [bool(point.position) for point in saved][:5] == [True, False, False, True, False]
    assert np.allclose(saved[fourth.label], truth[fourth.label], atol=0.5)
    words = {row[0]: row[2] for row in window.rows("pointTable")}
    assert (words[second.label], words[third.label]) == ("○ to place", "● cannot be placed")


def test_points_stay_in_the_files_frame_under_a_transform_even_a_hardened_one(opened, study):
    (volume,), (points,), before = nodes("Volume"), nodes("MarkupsFiducial"), opened.points
    volume.SetAndObserveTransformNodeID(add_transform().GetID())
    wait_until(points.GetTransformNodeID)
    world = world_positions(points)
    volume.HardenTransform()
    wait_until(lambda: not points.GetTransformNodeID())
    assert np.allclose(world_positions(points), world)
    opened.click_row("pointTable", "chin")
    opened.press("X")
    saved = lf.read_points(study / "a.mrk.json")
    assert saved.point("chin").position is None
    assert np.allclose(saved["sella"], before["sella"])


def test_export_writes_the_transform_that_align_makes(opened, model_path, tmp_path):
    opened.click("openModelButton", model_path)
    opened.click("alignButton")
    (aligned,) = nodes("LinearTransform")
    (out := tmp_path / "out").mkdir()
    opened.choose("formatChooser", "Slicer .fcsv")
    opened.click("exportButton", out)
    loaded = slicer.modules.transforms.logic().AddTransform(
        str(out / "transforms" / "a.tfm"), slicer.mrmlScene
    )
    matrices = [slicer.util.arrayFromTransformMatrix(node) for node in (aligned, loaded)]
    assert np.allclose(*matrices)
    assert not np.allclose(matrices[0], np.eye(4), atol=0.01)
    assert np.allclose(lf.read_points(out / "fcsv" / "a.fcsv").positions, opened.points.positions)


def test_every_scan_can_come_up_aligned(opened, model_path):
    opened.click("openModelButton", model_path)
    opened.click("alwaysAlignBox")
    opened.click("nextCaseButton")
    (_only_this_cases,) = nodes("LinearTransform")
    usual = np.multiply(lf.load(model_path).info.mean_shape_lps, (-1, -1, 1))
    assert np.allclose(world_positions(*nodes("MarkupsFiducial")).mean(0), usual.mean(0))


def test_predicting_the_folder_leaves_a_persons_points_alone(opened, study, model_path):
    annotated = (study / "b.mrk.json").read_bytes()
    opened.click("openModelButton", model_path)
    opened.click_row("caseTable", "c")
    nudge(opened)
    corrected = opened.points.point("chin")
    opened.click_row("caseTable", "a")
    (study / "d.nrrd").write_bytes(b"NRRD0004\nbroken")
    opened.click("predictFolderButton")
    assert states(opened) == ["reviewed", "reviewed", "predicted", "new"]
    assert "d.nrrd" in opened.message
    assert lf.read_points(study / "c.mrk.json").point("chin") == corrected
    assert (study / "b.mrk.json").read_bytes() == annotated


def test_a_file_that_was_spoiled_meanwhile_stops_no_other_prediction(opened, study, model_path):
    opened.click("openModelButton", model_path)
    opened.click_row("caseTable", "a")
    (study / "c.mrk.json").write_text('{"markups": [')
    opened.click("predictFolderButton")
    assert states(opened)[2:] == ["unreadable", "predicted"]
    assert "c.mrk.json" in opened.message


def test_predict_on_a_case_of_a_study_without_landmarks_is_saved(window, study, model_path):
    for path in study.glob("*.json"):
        path.unlink()
    window.click("openModelButton", model_path)
    window.click("openStudyButton", study)
    window.click("predictButton")
    window.press("X")
    assert lf.read_points(study / "a.mrk.json") == window.points


@pytest.mark.parametrize("button", ["predictButton", "predictFolderButton"])
def test_a_model_for_other_landmarks_writes_nothing(window, study, model_path, button):
    lf.write_template(study / "template.json", lf.Template(("nasion", "porion")))
    window.click("openModelButton", model_path)
    window.click("openStudyButton", study)
    window.click(button)
    assert "for other landmarks" in window.message
    assert not (study / "c.mrk.json").exists()


def test_points_that_cannot_be_read_are_never_overwritten(window, study):
    (study / "c.mrk.json").write_text('{"markups": [')
    window.click("openStudyButton", study)
    window.click_row("caseTable", "c")
    assert states(window)[2] == "unreadable"
    assert "c.mrk.json" in window.message
    assert not nodes("MarkupsFiducial")


def test_an_edit_that_cannot_be_saved_is_rescued_and_reported(opened, study, engine):
    (study / "a.mrk.json").unlink()
    (study / "a.mrk.json").mkdir()
    nudge(opened)
    assert opened.message.startswith("Not saved in the study!")
    (rescued,) = engine.home.rglob("unsaved/*/a.mrk.json")
    assert lf.read_points(rescued) == opened.points
    assert opened.ui.progressLabel.text.endswith("Not saved in the study!")
    (study / "a.mrk.json").rmdir()
    opened.click("nextCaseButton")
    assert lf.read_points(study / "a.mrk.json") == lf.read_points(rescued)


def test_a_template_from_a_list_drops_no_point_that_was_placed(opened, study, profiles):
    before = opened.points
    add_points(lf.Landmarks((lf.Point("chin", (0, 0, 0)), lf.Point("new", (1, 1, 0)))), "Protocol")
    opened.settle()
    opened.choose("templateListChooser", "Protocol")
    opened.click("templateFromListButton")
    assert lf.read_template(study / "template.json").labels == ("chin", "new")
    opened.press("X")
    saved = lf.read_points(study / "a.mrk.json")
    assert saved.labels[:2] == ("chin", "new")
    assert all(saved.point(point.label) == point for point in before)


def test_a_template_file_brings_measurements(opened, model_path, tmp_path):
    lf.write_template(tmp_path / "protocol.json", lf.load(model_path).template)
    opened.click("templateFromFileButton", tmp_path / "protocol.json")
    assert "chin: About chin." in opened.ui.templateEdit.plainText
    assert opened.rows("measurementTable")[0][::2] == ["height", "● reviewed"]


def test_a_pair_in_the_scene_becomes_a_case_in_the_volumes_frame(opened, study, profiles, tmp_path):
    case = profiles[0]
    volume, points = load_volume(case, tmp_path), add_points(case.landmarks)
    volume.SetName("a")
    transform = add_transform()
    for node in (volume, points):
        node.SetAndObserveTransformNodeID(transform.GetID())
    points.HardenTransform()
    opened.click_row("caseTable", "b")
    opened.click("moreToggle")
    opened.choose("addVolumeChooser", "a")
    opened.choose("addPointsChooser", "F")
    opened.click("addCaseButton")
    added = {case.name: case for case in lf.load_cases(study).cases}["a_2"]
    assert np.allclose(added.landmarks.positions, case.landmarks.positions)
    assert np.array_equal(added.image.load().voxels, case.image.load().voxels)
    assert states(opened)[-1] == "reviewed"


def test_training_shows_its_errors_and_leads_to_a_planted_mistake(window, profiles, tmp_path):
    folder = tmp_path / "many"
    for number, case in enumerate(profiles):
        write_image(folder / f"{number}.nrrd", case.image.load())
        positions = case.landmarks.positions
        positions[case.landmarks.labels.index("chin"), 0] += 30 * (number == 4)
        points = lf.Landmarks.from_positions(case.landmarks.labels, positions)
        lf.write_points(folder / f"{number}.mrk.json", points)
    window.click("openStudyButton", folder)
    window.click("trainButton")
    window.click("plotButton")
    (series,) = nodes("PlotSeries")
    plotted = slicer.util.arrayFromTableColumn(series.GetTableNode(), series.GetYColumnName())
    assert np.allclose(plotted, lf.load(folder / "many.lfm").info.expected_error)
    assert slicer.app.applicationLogic().GetSelectionNode().GetActivePlotChartID()
    findings = window.reach("findingList")
    window.click_item(findings, findings.item(0))
    assert nodes("Volume")[0].GetName() == "4"
    assert window.ui.pointLabel.text == "chin"


def test_method_parameters_and_effort_reach_the_model(opened, study, model_path):
    shutil.copy(model_path, study / "study.lfm")
    opened.click("advancedToggle")
    opened.choose("methodChooser", "ferns-global")
    opened.reach("samples").value = 500
    opened.choose("feature", "BRIEF")
    opened.reach("seedBox").value = 7
    opened.click("effortBox")
    opened.click("trainButton")
    info = lf.load(study / "study.lfm").info
    assert (info.method, info.seed, info.effort) == ("ferns-global", 7, "high")
    assert (info.settings["samples"], info.settings["feature"]) == (500, "BRIEF")
    (backup,) = study.rglob("backups/*/study.lfm")
    assert backup.read_bytes() == model_path.read_bytes()


def test_training_can_be_cancelled_and_leaves_no_model(opened, study):
    opened.click("trainButton", wait=False)
    wait_until(lambda: opened.ui.activityLabel.text.startswith("Training: "))
    opened.click("cancelButton")
    assert opened.message == "Cancelled."
    assert not list(study.glob("*.lfm"))
    assert opened.ui.trainButton.enabled


def test_a_half_placed_case_is_unfinished_until_its_points_are_decided(
    window, study, profiles, model_path, tmp_path
):
    window.click("openStudyButton", study)
    window.press("C")
    window.click_in_view(profiles[7].landmarks.points[0].position)
    window.click("openStudyButton", study)
    assert states(window) == ["reviewed", "reviewed", "unfinished", "new"]
    assert nodes("Volume")[0].GetName() == "c"
    half = (study / "c.mrk.json").read_bytes()
    window.click("openModelButton", model_path)
    window.click("predictFolderButton")
    assert (study / "c.mrk.json").read_bytes() == half
    (out := tmp_path / "out").mkdir()
    window.click("exportButton", out)
    assert "Not reviewed yet: c, d" in window.message


def test_replacing_a_change_that_was_made_elsewhere_meanwhile_is_announced(opened, study, profiles):
    nudge(opened)
    assert not opened.message
    lf.write_points(study / "a.mrk.json", profiles[0].landmarks)
    theirs = (study / "a.mrk.json").read_bytes()
    nudge(opened, "sella")
    assert Path(opened.message.partition("That version is in ")[2]).read_bytes() == theirs


def test_points_do_not_follow_the_voxel_grid_of_a_scan_that_is_reoriented(opened, study):
    (volume,), before = nodes("Volume"), (study / "a.mrk.json").read_bytes()
    flipped = slicer.util.arrayFromVolume(volume)[:, :, ::-1].copy()
    flip = np.diag([-1.0, 1, 1, 1])
    flip[0, 3] = flipped.shape[2] - 1
    volume.GetIJKToRASMatrix(matrix := slicer.util.vtkMatrixFromArray(flip))
    affine = slicer.util.arrayFromVTKMatrix(matrix) @ flip
    volume.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(affine))
    slicer.util.updateVolumeFromArray(volume, flipped)
    opened.session.reviewing.live.flush()
    opened.settle()
    assert not nodes("MarkupsFiducial")
    assert (study / "a.mrk.json").read_bytes() == before


def test_a_stack_keeps_its_frame_once_points_are_placed_on_it(window, tmp_path):
    for number in range(8):
        picture(tmp_path / "skull" / f"slice{number}.png")
    lf.write_template(tmp_path / "template.json", lf.Template(("tip",)))
    window.click("openStudyButton", tmp_path)
    window.click("moreToggle")
    window.ui.stackChooser.currentIndex = 1
    for size in (2, 1):
        window.ui.pixelSizeBox.value = size
        window.click("rereadButton")
    window.click("placeButton")
    window.click_in_view(np.array([20, 15, 4]))
    window.reach("pixelSizeBox").value = 2
    window.click("rereadButton")
    assert window.message.startswith("skull: its points were placed with the present pixel size")
    assert window.session.studying.study.options.pixel_size == 1
