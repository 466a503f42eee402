import numpy as np
import pytest
import slicer
from PIL import Image

import LandmarkFernsLib as lf
from Testing.slicer.helpers import add_transform, load_volume, mean_error, nodes, world_positions


def test_predict_adds_a_labelled_list_in_the_right_place(predicted, profiles):
    (node,) = nodes("MarkupsFiducial")
    truth = profiles[8].landmarks
    assert tuple(node.GetNthControlPointLabel(n) for n in range(len(truth))) == truth.labels
    assert np.abs(world_positions(node) - truth.positions * (-1, -1, 1)).mean() < 1.5
    assert {point.state for point in predicted.points} == {"predicted"}


def test_a_model_shows_what_it_finds_and_is_remembered_in_the_next_scene(predicted):
    slicer.mrmlScene.Clear(0)
    predicted.settle()
    assert predicted.ui.modelChooser.currentText == "profile"
    summary = predicted.ui.modelSummary.text
    assert "8 landmarks in 2D: " in summary
    assert "Training cases: 6. Expected error: " in summary


def test_points_follow_a_volume_under_a_transform(window, model_path, profiles, tmp_path):
    volume, transform = load_volume(profiles[8], tmp_path), add_transform()
    volume.SetAndObserveTransformNodeID(transform.GetID())
    window.click("openModelButton", model_path)
    window.click("predictButton")
    assert nodes("MarkupsFiducial")[0].GetParentTransformNode() is transform
    assert mean_error(window.points, profiles[8].landmarks) < 2.5


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_unsaved_grey_and_colour_slices_are_predicted(
    logic, model_path, profiles, tmp_path, channels
):
    saved = load_volume(profiles[8], tmp_path)
    grey = slicer.util.arrayFromVolume(saved)
    kind = "vtkMRMLScalarVolumeNode" if channels == 1 else "vtkMRMLVectorVolumeNode"
    unsaved = slicer.mrmlScene.AddNewNodeByClass(kind, "unsaved")
    unsaved.CopyOrientation(saved)
    slicer.util.updateVolumeFromArray(unsaved, np.stack([grey] * channels, axis=-1).squeeze()[None])
    found = logic.landmarks(logic.predict(unsaved, model_path))
    assert mean_error(found, logic.landmarks(logic.predict(saved, model_path))) < 0.05


def test_voxels_that_were_edited_are_sent_again(logic, model_path, profiles, tmp_path):
    volume = load_volume(profiles[8], tmp_path)
    before = logic.landmarks(logic.predict(volume, model_path))
    voxels = slicer.util.arrayFromVolume(volume)
    voxels[:] = np.roll(voxels, 15, axis=2)
    assert 13 < mean_error(logic.landmarks(logic.predict(volume, model_path)), before) < 17


def test_predicting_again_keeps_what_a_person_decided(predicted):
    chin = predicted.points["chin"]
    predicted.drag_in_view(chin, np.add(chin, (5, 5, 0)))
    predicted.click_row("pointTable", "sella")
    predicted.press("A")
    predicted.click_row("pointTable", "incisor")
    predicted.press("X")
    before = predicted.points
    (volume,) = nodes("ScalarVolume")
    voxels = slicer.util.arrayFromVolume(volume)
    voxels[:] = np.roll(voxels, 9, axis=2)
    predicted.click("predictButton")
    kept = {point.label for point in predicted.points if point == before.point(point.label)}
    assert kept == {"chin", "sella", "incisor"}
    assert len(nodes("MarkupsFiducial")) == 1
    assert "Your own 3 were kept" in predicted.message


def test_an_image_of_something_else_gets_a_warning(window, model_path):
    volume = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "noise")
    slicer.util.updateVolumeFromArray(volume, np.random.default_rng(0).random((1, 256, 256)))
    window.click("openModelButton", model_path)
    window.click("predictButton")
    assert "does not look like the training images" in window.message
    assert "ok" not in window.points.status.values()


def test_a_file_that_is_no_model_gets_one_line(window, tmp_path):
    (path := tmp_path / "notes.lfm").write_text("not a model")
    window.click("openModelButton", path)
    assert window.message.startswith(f"{path}: ")
    assert not window.ui.predictButton.enabled


def test_a_photograph_is_shown_in_colour_and_is_not_called_millimetres(
    logic, model_path, profiles, tmp_path
):
    grey = profiles[8].image.load().voxels[0]
    grey = (np.interp(grey, (grey.min(), grey.max()), (0, 255))).astype(np.uint8)
    Image.fromarray(np.dstack([grey, grey, grey // 2])).save(tmp_path / "photo.png", dpi=(25, 25))
    points = logic.predict(tmp_path / "photo.png", model_path)
    assert slicer.util.arrayFromVolume(*nodes("VectorVolume")).shape == (1, 256, 256, 3)
    assert logic.landmarks(points).mm_per_unit is None
    from_file = lf.load(model_path).predict(tmp_path / "photo.png")
    assert mean_error(logic.landmarks(points), from_file) < 0.05


def test_the_demo_needs_no_data_and_align_gives_the_templates_frame(window, engine):
    window.click("demoButton")
    window.click("predictButton")
    assert mean_error(window.points, lf.phantoms.head(100).landmarks) < 4
    before = window.points
    window.click("alignButton")
    world = dict(zip(before.labels, world_positions(*nodes("MarkupsFiducial")), strict=True))
    assert np.allclose(world["condyle_L"], -world["condyle_R"])
    assert np.allclose(world["condyle_R"][1:], 0)
    assert world["condyle_R"][0] > 0
    assert world["nose_tip"][1] > 0
    assert window.points == before
    window.click("openStudyButton", engine.home / "demo" / "practice")
    assert len(window.rows("caseTable")) == 8
