"""Saving, closing and deleting, with the module open."""

import types

import numpy as np
import pytest
import slicer

import LandmarkFernsLib as lf
from Testing.slicer.helpers import load_volume, nodes
from Testing.slicer.shell.window import Window, run_events


def observers():
    logic = slicer.app.applicationLogic()
    lasting = [slicer.mrmlScene, logic.GetInteractionNode(), logic.GetSelectionNode()]
    return [str(thing).count("vtkObserver (") for thing in lasting]


def save_close_and_reopen(window, folder):
    scene = slicer.mrmlScene
    (folder / "unpacked").mkdir()  # Slicer would otherwise pack in the file system's root.
    scene.GetCacheManager().SetRemoteCacheDirectory(str(folder / "unpacked"))
    assert scene.WriteToMRB(str(folder / "scene.mrb"))
    scene.Clear(0)
    window.settle()
    assert not window.rows("pointTable")
    assert scene.ReadFromMRB(str(folder / "scene.mrb"))
    window.settle()


def test_settings_and_the_review_survive_saving_the_scene(predicted, profiles, tmp_path):
    predicted.press("A")
    before = predicted.rows("pointTable")
    load_volume(profiles[0], tmp_path)
    predicted.click("effortBox")
    predicted.click("advancedToggle")
    predicted.choose("methodChooser", "swrrf")
    predicted.reach("trees").value = 3
    save_close_and_reopen(predicted, tmp_path)
    ui = predicted.ui
    assert (ui.volumeChooser.currentText, ui.modelChooser.currentText) == (
        profiles[8].name,
        "profile",
    )
    assert (ui.effortBox.checked, ui.methodChooser.currentText, ui.trees.value) == (
        True,
        "swrrf",
        3,
    )
    assert predicted.rows("pointTable") == before


def test_a_saved_scene_reopens_its_study_at_the_same_case(window, study, tmp_path):
    window.click("openStudyButton", study)
    window.click_row("caseTable", "b")
    save_close_and_reopen(window, tmp_path)
    assert len(nodes("Volume")) == len(nodes("MarkupsFiducial")) == 1
    window.click_row("pointTable", "chin")
    window.press("X")
    assert lf.read_points(study / "b.mrk.json").point("chin").position is None


@pytest.mark.parametrize("gone", ["Volume", "MarkupsFiducial", "the scene"])
def test_the_last_edit_is_saved_when_a_cases_nodes_go(window, study, gone):
    window.click("openStudyButton", study)
    window.click_row("caseTable", "a")
    nodes("MarkupsFiducial")[0].SetNthControlPointPosition(0, 1, 2, 0)
    if gone == "the scene":
        slicer.mrmlScene.Clear(0)
    else:
        slicer.mrmlScene.RemoveNode(*nodes(gone))
    window.settle()
    saved = lf.read_points(study / "a.mrk.json")
    assert saved.points[0].position == (-1, -2, 0)
    assert np.isfinite(saved.positions).all()
    assert not nodes("Volume") + nodes("MarkupsFiducial") + window.rows("pointTable")


def test_deleting_the_volume_while_it_is_predicted_adds_nothing(
    window, model_path, profiles, tmp_path
):
    volume = load_volume(profiles[8], tmp_path)
    window.click("openModelButton", model_path)
    window.reach("predictButton").click()
    slicer.mrmlScene.RemoveNode(volume)
    window.settle()
    assert not nodes("MarkupsFiducial")
    assert not window.ui.predictButton.enabled


def test_reloading_leaves_no_observer_and_goes_on_with_the_study(
    module, views, engine, study, monkeypatch
):
    monkeypatch.setattr(engine, "close", lambda: None)
    before, first = observers(), Window(module, views)
    first.click("openStudyButton", study)
    first.click("placeButton")
    assert observers() > before
    first.close()
    assert observers() == before
    second = Window(module, views)
    assert [volume.GetName() for volume in nodes("Volume")] == ["c"]
    second.close()


def test_accepting_one_of_a_thousand_points_modifies_the_list_once(window, study):
    positions = np.random.default_rng(0).uniform(-100, 100, (1000, 3)) * (1, 1, 0)
    points = [
        lf.Point(f"p{n}", tuple(at), "", lf.State.PREDICTED, lf.Status.OK, 1.0, tuple(at))
        for n, at in enumerate(positions)
    ]
    for path in study.glob("*.json"):
        path.unlink()
    lf.write_points(study / "a.mrk.json", lf.Landmarks(tuple(points)))
    window.click("openStudyButton", study)
    (node,), events = nodes("MarkupsFiducial"), []
    node.AddObserver(node.PointModifiedEvent, lambda *event: events.append(event))
    window.press("A")
    assert len(events) == 1
    assert lf.read_points(study / "a.mrk.json").point("p0").state == "confirmed"


def test_the_module_describes_itself(module):
    about = types.SimpleNamespace()
    module.LandmarkFerns(about)
    assert "research software, not a medical device" in about.helpText
    assert all(author in about.acknowledgementText for author in ("Trapp", "Štern"))
    assert not about.icon.pixmap(32, 32).isNull()


def test_every_control_has_a_tooltip(window):
    kinds = ("QPushButton", "QComboBox", "QCheckBox", "QTableWidget", "QAbstractSpinBox")
    widgets = vars(window.ui).values()
    controls = [widget for widget in widgets if any(map(widget.inherits, kinds))]
    assert len(controls) > 30
    assert [control.name for control in controls if not control.toolTip] == []


def test_the_self_test_passes_and_leaves_the_scene_as_it_was(module, engine):
    module.LandmarkFernsTest().runTest()
    run_events()
    assert not nodes("Volume") + nodes("Markups")
