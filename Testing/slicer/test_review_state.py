"""The parts of reviewing that need neither Qt nor a scene."""

import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import LandmarkFernsLib as lf
from LandmarkFernsLib.core.template import Template
from LandmarkFernsLib.files.images import ImageFile, ImageOptions, write_image
from LandmarkFernsLib.files.points import tps_specimen
from LandmarkFernsLib.files.tps import format_tps
from LandmarkFernsLib.study import review
from LandmarkFernsLib.study.folder import Study
from LandmarkFernsLib.study.template_text import template_text, typed_template

CHANGES = {
    "accept": review.accepted,
    "absent": review.unplaceable,
    "reset": review.as_predicted,
    "move": lambda point: review.placed_at(point, (7.25, -3.5, ord(point.label) / 7)),
}


def prediction(shift):
    points = []
    for n, status in enumerate(lf.Status):
        guess = (n + shift, 2.0 * n, 0.5)
        position = None if status is lf.Status.NOT_FOUND else guess
        points.append(lf.Point("abc"[n], position, "", lf.State.PREDICTED, status, 1.0, guess))
    return lf.Prediction(tuple(points))


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from(sorted(CHANGES))), max_size=8))
def test_any_decisions_survive_a_file_and_a_new_prediction_and_can_be_undone(
    tmp_path_factory, steps
):
    points = review.Review(first := review.merged(None, prediction(0.0)))
    for index, name in steps:
        points.edit(points.with_point(index, CHANGES[name]))
    decided = points.landmarks
    lf.write_points(path := tmp_path_factory.getbasetemp() / "decided.mrk.json", decided)
    assert lf.read_points(path) == decided
    again = review.merged(decided, prediction(9.0))
    for before, after, fresh in zip(decided, again, prediction(9.0), strict=True):
        assert after == (fresh if before.state is lf.State.PREDICTED else before)
    while points.can_undo:
        points.undo()
    assert points.landmarks == first


def test_the_next_case_is_the_least_sure_that_was_not_seen_and_is_remembered(study):
    opened = Study(study)
    assert opened.next_case(None, set()).name == "c"
    opened.case("a").doubt, opened.case("c").doubt, opened.case("d").doubt = 9.0, 1.0, 2.0
    opened.write_record()
    again = Study(study)
    assert again.next_case(None, set()).name == "d"
    assert again.next_case(again.case("d"), {"d"}).name == "c"
    assert again.next_case(again.case("c"), {"c", "d"}).name == "d"


def write_tps(study, **scans):
    for path in study.glob("*.json"):
        path.unlink()
    specimens = (tps_specimen(n, p, ImageFile(study / f"{n}.nrrd")) for n, p in scans.items())
    (study / "all.tps").write_bytes(format_tps(specimens))


def a_second_later(path):
    os.utime(path, (path.stat().st_mtime + 1,) * 2)


def test_an_edit_of_a_tps_specimen_is_what_training_then_reads(study, profiles):
    write_tps(study, a=profiles[5].landmarks, b=profiles[6].landmarks)
    original, opened = (study / "all.tps").read_bytes(), Study(study)
    points = review.Review(opened.case("a").arranged)
    opened.case("a").save(points.with_point(0, lambda p: review.placed_at(p, (1.0, 2.0, 0.0))))
    first, second = lf.load_cases(study).cases
    assert first.landmarks.points[0].position == (1, 2, 0)
    assert np.allclose(second.landmarks.positions, profiles[6].landmarks.positions, atol=1e-3)
    assert (study / "all.tps").read_bytes() == original


def test_a_change_by_another_program_is_backed_up_before_it_is_replaced(study):
    case = Study(study).case("a")
    case.save(mine := case.landmarks)
    lf.write_points(case.path, lf.Landmarks((lf.Point("theirs", (1, 2, 3)),)))
    theirs = case.path.read_bytes()
    case.save(mine)
    assert theirs in [path.read_bytes() for path in study.rglob("backups/*/*")]


def test_images_that_share_a_stem_keep_their_own_points(tmp_path, profiles):
    for name in ("x.nrrd", "x.mha", "left/y.nrrd", "right/y.nrrd"):
        write_image(tmp_path / name, profiles[0].image.load())
    for number, case in enumerate(Study(tmp_path).cases):
        case.save(lf.Landmarks((lf.Point("p", (float(number), 0.0, 0.0)),)))
    assert [case.landmarks["p"][0] for case in Study(tmp_path).cases] == [0, 1, 2, 3]


def test_a_study_remembers_how_its_images_are_read(study):
    Study(study, ImageOptions(pixel_size=0.2))
    assert Study(study).cases[0].image.options.pixel_size == 0.2


@pytest.mark.parametrize("text", ["a: first\nb", " a:first \r\n\r\nb:", "a\tfirst\nb\t"])
def test_typed_landmarks_read_the_same_however_they_are_spaced(text):
    assert typed_template(text) == Template(("a", "b"), ("first", ""))


def test_a_template_from_a_file_survives_being_shown_as_text():
    template = Template(("L:1", "x: y", "z"), ("", "see: atlas", "at 3:1"))
    assert typed_template(template_text(template), template) == template


def test_a_landmark_added_to_the_template_makes_reviewed_cases_unfinished(study):
    opened = Study(study)
    opened.set_template(Template((*opened.template.labels, "extra")))
    assert [case.state for case in opened.cases] == ["unfinished"] * 2 + ["new"] * 2
    case = opened.case("a")
    case.save(review.Review(case.arranged).with_point(-1, review.unplaceable))
    assert Study(study).case("a").state == "reviewed"


def test_a_persons_points_in_another_format_outrank_an_earlier_prediction(study, profiles):
    lf.write_points(study / "c.mrk.json", prediction(0.0))
    lf.write_points(study / "c.fcsv", profiles[7].landmarks)
    case = Study(study).case("c")
    case.refresh()
    assert case.state == "reviewed"
    assert np.allclose(case.landmarks.positions, profiles[7].landmarks.positions)


@pytest.mark.parametrize("predicted_since", [False, True])
def test_an_fcsv_that_was_edited_elsewhere_is_read_again(study, profiles, predicted_since):
    lf.write_points(path := study / "c.fcsv", prediction(0.0))
    case = Study(study).case("c")
    if predicted_since:
        case.save(prediction(1.0))
    lf.write_points(path, profiles[7].landmarks)
    a_second_later(path)
    case.refresh()
    assert case.landmarks == profiles[7].landmarks


def test_a_save_names_an_fcsv_that_was_edited_while_its_case_was_open(study, profiles):
    lf.write_points(path := study / "c.fcsv", profiles[7].landmarks)
    case = Study(study).case("c")
    case.refresh()
    assert case.save(case.landmarks) is None
    lf.write_points(path, profiles[8].landmarks)
    a_second_later(path)
    assert case.save(case.landmarks) == path
    case.refresh()
    assert case.save(case.landmarks) == path
    assert lf.read_points(path) == profiles[8].landmarks


def test_a_specimen_is_found_again_in_a_tps_file_that_was_edited_elsewhere(study, profiles):
    write_tps(study, a=profiles[5].landmarks, b=profiles[6].landmarks)
    first, second, *_ = Study(study).cases
    write_tps(study, b=profiles[7].landmarks, c=profiles[5].landmarks)
    a_second_later(study / "all.tps")
    first.refresh(), second.refresh()
    assert "open the study again" in first.problem
    assert np.allclose(second.landmarks.positions, profiles[7].landmarks.positions, atol=1e-3)


def test_a_ruler_under_a_cases_name_stops_only_that_case_and_is_never_replaced(study):
    (study / "c.mrk.json").write_text(ruler := '{"markups": [{"type": "Line"}]}')
    case = Study(study).case("c")
    case.refresh()
    with pytest.raises(lf.InputError, match="not a point list"):
        case.save(prediction(0.0))
    assert (case.state, case.path.read_text()) == ("unreadable", ruler)
