from dataclasses import replace

import numpy as np
import pytest

import LandmarkFernsLib as lf
from LandmarkFernsLib.core import engine
from LandmarkFernsLib.core.settings import TrainOptions
from LandmarkFernsLib.evaluation.agreement import shape_variance
from LandmarkFernsLib.evaluation.crossval import assign_folds, expand_grid
from LandmarkFernsLib.evaluation.summary import describe
from Testing.interface.helpers import drag, read_table

TRUTH = np.array([(0, 0, 0), (100, 0, 0), (0, 100, 0), (100, 100, 0)], float)
IMAGE = lf.Image(np.zeros((4, 4)), np.diag([0.5, 0.5, 1, 1]))


def by_hand(misses, statuses="ok ok ok ok", radius=2.5, mm_per_unit=1.0, template=None):
    """An evaluation in which each case's points are off by these distances along x."""
    cases, predictions = [], []
    for number, row in enumerate(misses):
        cases.append(lf.Case(str(number), IMAGE, lf.Landmarks.from_positions("abcd", TRUTH)))
        guesses = map(tuple, TRUTH + np.outer(row, (1, 0, 0)))
        points = [
            lf.Point(
                label,
                None if status == "not_found" else at,
                "",
                lf.State.PREDICTED,
                lf.Status(status),
                radius,
                at,
            )
            for label, at, status in zip("abcd", guesses, statuses.split(), strict=True)
        ]
        predictions.append(lf.Prediction(tuple(points), mm_per_unit))
    return lf.Evaluation("test", cases, predictions, template=template)


def test_a_point_not_found_is_a_miss_that_enters_the_mean_at_its_guess():
    evaluation = by_hand([(1, 2, 9, 0)], "ok ok review not_found")
    summary = evaluation.summary()
    assert (summary.count, summary.mean, summary.median) == (4, 3, 1.5)
    assert summary.percentile_90 == pytest.approx(6.9)
    assert summary.within == {1: 0.25, 2: 0.5, 2.5: 0.5, 3: 0.5, 4: 0.5}
    assert evaluation.summary("c").mean == 9
    doubt = evaluation.doubt
    assert (doubt.covered, doubt.review, doubt.not_found, doubt.worst_flagged) == (
        0.75,
        0.25,
        0.25,
        1,
    )


def test_errors_and_thresholds_follow_the_calibration():
    small = by_hand([(1, 2, 3, 6)], mm_per_unit=0.1)
    assert (small.unit, small.mean) == ("mm", pytest.approx(0.3))
    assert small.thresholds == (0.1, 0.2, 0.25, 0.3, 0.4)
    assert small.doubt.covered == 0.5


def test_nothing_uncalibrated_is_called_millimetres():
    text = "\n".join(map(str, describe(by_hand([(1, 2, 3, 6)], mm_per_unit=None))))
    assert "mm" not in text
    assert "6.00 pixels" in text


def test_bias_and_limits_of_agreement_are_bland_and_altmans():
    values = {"landmarks": list("abcd"), "measurements": [{"name": "ab", "distance": ["a", "b"]}]}
    misses = [(0, miss, 0, 0) for miss in (1, 2, 3)]
    (agreement,) = by_hand(misses, template=lf.Template.from_json(values)).agreement
    assert (agreement.count, agreement.bias) == (3, pytest.approx(2))
    assert agreement.limits == pytest.approx((0.04, 3.96))


def test_predictions_halfway_to_the_mean_shape_keep_a_quarter_of_the_variance():
    changes = np.random.default_rng(0).normal(size=(20, 4, 3))
    result = shape_variance(TRUTH + changes, 3 * (TRUTH + changes / 2) + 7)
    assert (result.kept, result.explained) == pytest.approx((0.25, 0.75), abs=0.01)


def test_only_points_that_a_person_placed_or_moved_are_truth(model, scans):
    lf.predict(model, scans, scans)
    with pytest.raises(lf.InputError, match="placed or corrected by a person"):
        lf.evaluate(model, scans)
    drag(scans / "head010.mrk.json", by=(3, 4, 0))
    points = lf.read_points(scans / "head011.mrk.json")
    confirmed = tuple(replace(point, state=lf.State.CONFIRMED) for point in points)
    lf.write_points(scans / "head011.mrk.json", replace(points, points=confirmed))
    evaluation = lf.evaluate(model, scans)
    assert (evaluation.summary().count, evaluation.mean) == (1, pytest.approx(5))
    assert [note.split()[2:4] for note in evaluation.notes[-2:]] == [
        ["23", "predicted"],
        ["8", "confirmed"],
    ]


@pytest.mark.parametrize("folds", [2, 3, 50, "loo"])
def test_every_case_is_tested_once_and_a_subject_is_never_split(profiles, folds):
    cases = [replace(c, subject=f"s{n % 4}" if n < 9 else None) for n, c in enumerate(profiles)]
    tests = assign_folds(cases, folds)
    assert len(tests) == (folds if folds in (2, 3) else 9)
    assert sorted(number for test in tests for number in test) == list(range(14))
    for subject in range(4):
        assert sum(any(cases[n].subject == f"s{subject}" for n in test) for test in tests) == 1


def test_a_grid_varies_each_parameter_for_the_methods_that_have_it():
    candidates = expand_grid(TrainOptions(), ["auto", "gRRF"], {"depth": [3, 4], "stride": [2]})
    assert list(candidates) == ["auto", "grrf depth=3", "grrf depth=4"]
    assert candidates["grrf depth=4"].overrides == {"depth": 4, "stride": 2}
    with pytest.raises(lf.InputError, match=r"no parameter 'dept'; known: .*depth"):
        expand_grid(TrainOptions(), ["grrf"], {"dept": [3]})


def test_no_fold_learns_from_the_cases_that_it_is_tested_on(profiles, tmp_path, monkeypatch):
    seen = []

    class Watching(engine.LocalEngine):
        def run(self, task, /, *args, **kwargs):
            if task.endswith(":train"):
                seen.append([case.image for case in args[0]])
            elif task.endswith(":predict"):
                assert args[1] not in seen[-1]
            return super().run(task, *args, **kwargs)

    monkeypatch.setattr(engine, "_engine", Watching())
    (evaluation,) = lf.crossval(
        profiles[:4], tmp_path, folds=2, methods="ferns-global", grid={"samples": [2000]}
    )
    assert [len(images) for images in seen] == [2, 2]
    assert evaluation.failures == []
    errors = [float(row["error"]) for row in read_table(tmp_path / "errors.csv")]
    assert errors == evaluation.errors.ravel().tolist()
    assert float(read_table(tmp_path / "summary.csv")[0]["mean"]) == evaluation.mean
