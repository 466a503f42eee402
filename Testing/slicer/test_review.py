import numpy as np
import slicer

import LandmarkFernsLib as lf
from Testing.slicer.helpers import nodes
from Testing.slicer.shell.window import ras


def current(window):
    return window.rows("pointTable")[window.ui.pointTable.currentRow()][0]


def test_the_least_sure_points_come_first_and_say_so_in_words(predicted):
    points = [predicted.points.point(row[0]) for row in predicted.rows("pointTable")]
    keys = [(["not_found", "review", "ok"].index(p.status), -p.radius) for p in points]
    assert keys == sorted(keys)
    for point, (_, status, state, radius) in zip(points, predicted.rows("pointTable"), strict=True):
        assert status.endswith(point.status)
        assert state == "○ to check"
        assert abs(float(radius.split()[0]) / point.radius - 1) < 0.06


def test_an_uncalibrated_radius_is_in_pixels_whatever_the_dots_per_inch(predicted):
    predicted.session.reviewing.live.volume.SetSpacing(0.25, 0.25, 1)
    predicted.press("A")
    label, _, _, radius = predicted.rows("pointTable")[0]
    value, unit = radius.split()
    assert unit == "pixels"
    assert np.isclose(float(value), 4 * predicted.points.point(label).radius, rtol=0.06)


def test_choosing_a_row_centres_the_views_and_shows_the_description(predicted):
    predicted.click_row("pointTable", "chin")
    for view in predicted.views.values():
        assert np.allclose(view.pixel_of(ras(predicted.points["chin"])), (200, 200, 0), atol=1)
    assert predicted.ui.descriptionLabel.text == "About chin."


def test_the_keys_accept_go_back_and_mark_what_cannot_be_placed(predicted):
    first, second, third, *_ = (row[0] for row in predicted.rows("pointTable"))
    predicted.press("A")
    predicted.press("X")
    assert current(predicted) == third
    assert predicted.points.point(first).state == "confirmed"
    assert predicted.points.point(second).position is None
    assert predicted.rows("pointTable")[1][2] == "● cannot be placed"
    predicted.press("P")
    assert current(predicted) == second


def test_a_drag_is_one_correction_that_undo_takes_back(predicted):
    before = predicted.points
    predicted.drag_in_view(before["chin"], before["chin"] + (6, -4, 0))
    assert predicted.points.point("chin").state == "corrected"
    assert np.allclose(predicted.points["chin"], before["chin"] + (6, -4, 0), atol=0.4)
    assert current(predicted) == "chin"
    predicted.press("Z")
    assert predicted.points == before
    assert not predicted.ui.undoButton.enabled


def test_reset_returns_a_point_to_its_prediction(predicted):
    before = predicted.points
    predicted.click_row("pointTable", "chin")
    predicted.press("C")
    predicted.click_in_view(before["chin"] + (9, 0, 0))
    assert np.allclose(predicted.points["chin"], before["chin"] + (9, 0, 0), atol=0.4)
    assert not predicted.ui.placeButton.checked
    predicted.click_row("pointTable", "chin")
    predicted.click("resetButton")
    assert predicted.points == before


def test_a_confirmed_point_cannot_be_dragged(predicted):
    label = current(predicted)
    predicted.press("A")
    before = predicted.points
    predicted.drag_in_view(before[label], before[label] + (6, 6, 0))
    assert predicted.points == before


def test_the_list_cannot_be_dragged_as_a_whole(predicted):
    before = predicted.points
    predicted.drag_in_view(before["chin"], before["chin"] + (10, 10, 0), "Middle")
    assert predicted.points == before
    assert not predicted.ui.undoButton.enabled


def test_measurements_follow_the_points_in_a_table_node(predicted):
    chin = predicted.points["chin"]
    predicted.drag_in_view(chin, np.add(chin, (0, 12, 0)))
    height = np.linalg.norm(predicted.points["chin"] - predicted.points["sella"])
    (table,) = nodes("Table")
    assert table.GetCellText(0, 0) == "height"
    assert np.isclose(table.GetTable().GetValue(0, 1).ToDouble(), height)
    assert predicted.rows("measurementTable")[0][1] == f"{height:.2f} units"


def test_two_clicks_on_a_ruler_turn_units_into_millimetres(predicted):
    predicted.click_row("pointTable", "sella")
    start, before = predicted.points["sella"] + (-20, 9, 0), predicted.points
    predicted.reach("rulerLengthBox").value = 10
    predicted.click("rulerButton")
    predicted.click_in_view(start)
    predicted.click_in_view(np.add(start, (40, 0, 0)))
    assert np.isclose(predicted.points.mm_per_unit, 0.25, rtol=0.01)
    assert predicted.points.points == before.points
    value, unit = predicted.rows("measurementTable")[0][1].split()
    assert np.isclose(float(value), np.linalg.norm(before["chin"] - before["sella"]) / 4, rtol=0.01)
    assert unit == "mm"
    assert len(nodes("Markups")) == 1


def test_a_right_click_ends_placing_and_changes_nothing(predicted):
    before = predicted.points
    predicted.click("placeButton")
    predicted.click_in_view(before["sella"] + (9, 9, 0), "Right")
    assert not predicted.ui.placeButton.checked
    assert predicted.points == before
    assert len(nodes("Markups")) == 1


def test_states_survive_slicers_own_save(predicted, tmp_path):
    predicted.press("A")
    predicted.press("X")
    (node,) = nodes("MarkupsFiducial")
    storage = slicer.vtkMRMLMarkupsJsonStorageNode()
    storage.SetFileName(str(tmp_path / "saved.mrk.json"))
    assert storage.WriteData(node)
    saved = lf.read_points(tmp_path / "saved.mrk.json")
    assert [(p.state, p.radius) for p in saved] == [(p.state, p.radius) for p in predicted.points]
