"""Training on cases as they come."""

from dataclasses import replace

import numpy as np
import pytest

import LandmarkFernsLib as lf
from LandmarkFernsLib.core.progress import silent
from LandmarkFernsLib.core.settings import TrainOptions
from LandmarkFernsLib.methods import auto_learning
from LandmarkFernsLib.stages.alignment import Alignment
from LandmarkFernsLib.stages.training import TrainingSet
from Testing import changes
from Testing.locator.helpers import mean_error, only, statuses, with_points

PIXEL = 256 / 192


def test_a_seed_gives_one_model_with_any_number_of_threads(profiles):
    cases = only(profiles[:4], ["sella", "chin"])
    one, three, other = (
        lf.train(cases, threads=t, seed=s).stored for t, s in ((1, 0), (3, 0), (3, 1))
    )
    assert one.identity == three.identity
    assert not np.array_equal(one.arrays[0], other.arrays[0])


def test_one_case_gives_a_usable_model_that_admits_it_cannot_know(profiles):
    model = lf.train(profiles[:1])
    found = model.predict(profiles[-1].image)
    assert mean_error(model, profiles[-4:]) < PIXEL
    assert set(statuses(found)) == {"review"}
    assert set(found.radius.values()) == set(model.info.expected_error) == {None}
    assert "too few cases" in found.notes[0]


@pytest.mark.parametrize("labels", [["sella"], ["sella", "eye"]])
def test_landmarks_that_fix_no_pose_are_learned_and_refuse_other_images(profiles, heads, labels):
    cases = only(profiles, labels)
    model = lf.train(cases[:8])
    assert mean_error(model, cases[-6:]) < 0.6 * PIXEL
    for head in heads[:3]:
        axial = lf.Image(head.image.voxels[20], np.diag([4, 4, 4, 1.0]))
        assert "ok" not in statuses(model.predict(axial))


def test_cases_may_be_partial_cropped_turned_mirrored_and_of_any_size(profiles, monkeypatch):
    monkeypatch.setattr(auto_learning, "_EXAMPLE_BYTES", 2**25)  # Several groups of landmarks.
    random = np.random.default_rng(0)
    kinds = [
        changes.rotated,
        changes.scaled(10),
        changes.cropped,
        changes.mirrored,
        *[changes.untouched] * 4,
    ]
    cases = []
    for number, (case, change) in enumerate(zip(profiles, kinds, strict=False)):
        image, points = change(case.image, case.true_positions, random)
        points[number] = np.nan
        cases.append(with_points(case, points, image))
    model = lf.train(cases)
    assert mean_error(model, profiles[-6:]) < 0.6 * PIXEL
    assert max(model.info.placed) == 7
    assert [f.case for f in model.findings if "mirrored" in f.message] == [cases[3].name]


def test_confirmed_points_train_but_measure_nothing(profiles):
    def confirmed(case):
        points = tuple(replace(point, state=lf.State.CONFIRMED) for point in case.landmarks)
        return replace(case, landmarks=lf.Landmarks(points))

    cases = only(profiles[:12], ["sella", "chin", "eye"])
    model = lf.train([*cases[:2], *map(confirmed, cases[2:])])
    assert model.info.placed == (12, 12, 12)
    assert set(model.info.expected_error) == {None}
    assert set(statuses(model.predict(profiles[-1].image))) == {"review"}


def test_copies_of_a_scan_do_not_pass_for_enough_cases(profiles):
    cases = only(profiles[:2] * 6, ["sella", "chin", "eye"])
    assert set(lf.train(cases).info.expected_error) == {None}


def test_each_kind_of_mistake_is_named_and_costs_little(profiles, profile_model):
    cases, labels = list(profiles[:20]), profiles[0].landmarks.labels
    points = [case.true_positions for case in cases]
    points[0][[1, 4]] = points[0][[4, 1]]
    points[1][2, 0] += 15
    points[2][3, 1] += 900
    points[3] *= (-1, -1, 1)
    points[4] = profiles[20].true_positions
    cases = [*map(with_points, cases, points), replace(cases[5], name="again")]
    model = lf.train(cases)
    found = {finding.case: finding for finding in model.findings}
    expected = {
        cases[0].name: ({labels[1], labels[4]}, "swapped"),
        cases[1].name: ({labels[2]}, "from where the other cases put it"),
        cases[2].name: ({labels[3]}, "outside the image"),
        cases[3].name: (set(), "RAS"),
        cases[4].name: (set(), "do not fit this image"),
        "again": (set(), f"same image as {cases[5].name}"),
    }
    for name, (named, words) in expected.items():
        assert set(found[name].labels) == named
        assert words in found[name].message
    assert len(model.findings) <= len(expected) + 1
    assert mean_error(model, profiles[21:]) < 1.25 * mean_error(profile_model, profiles[21:])


def test_points_that_all_miss_their_images_are_refused_with_the_cause(profiles):
    cases = [with_points(case, case.true_positions + 1000) for case in profiles[:2]]
    with pytest.raises(lf.InputError, match="outside the image"):
        lf.train(cases)


def test_pictures_and_volumes_cannot_be_mixed(profiles, heads):
    with pytest.raises(lf.InputError, match=r"is 2D but .* is 3D"):
        lf.train(only([profiles[0], heads[0]], ["sella"]))


def test_high_effort_learns_more(profiles):
    cases = only(profiles, ["sella", "chin"])
    normal, high = (lf.train(cases[:8], effort=effort) for effort in ("normal", "high"))
    assert sum(a.size for a in high.stored.arrays) > 1.5 * sum(a.size for a in normal.stored.arrays)
    # Both are at the phantoms' floor, where draws of eight cases differ by a tenth either way.
    assert mean_error(high, cases[8:]) < 1.25 * mean_error(normal, cases[8:])


def test_training_stops_when_its_progress_raises(profiles):
    def cancel(activity, done, total):
        if activity.startswith("Learning") and done:
            raise lf.Cancelled

    with pytest.raises(lf.Cancelled):
        lf.train(profiles[:2], progress=cancel)


def test_points_near_a_line_do_not_make_a_case_look_mirrored():
    """As nasion, A and B do, whose bend differs in sign from one patient to the next."""
    image = lf.Image(np.zeros((200, 200)), np.eye(4))
    cases = []
    for bend in (4, 4, 4, -4):
        points = np.array([[50, 50, 0], [120, 50, 0], [120 + bend, 110, 0], [120, 150, 0]])
        cases.append(lf.Case(str(bend), image, lf.Landmarks.from_positions("SNAB", points)))
    assert not Alignment.of(TrainingSet.survey(cases, TrainOptions(), silent)).mirrored.any()


def test_a_case_annotated_in_metres_is_reported_and_does_not_stop_training(heads):
    cases = only(heads[:6], heads[0].landmarks.labels[:6])
    in_metres = with_points(cases[4], cases[4].true_positions / 1000)
    model = lf.train([*cases[:4], in_metres])
    assert in_metres.name in {finding.case for finding in model.findings}
    assert mean_error(model, cases[5:]) < 2
