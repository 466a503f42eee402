from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from LandmarkFernsLib.core.case import Case
from LandmarkFernsLib.core.errors import InputError
from LandmarkFernsLib.core.geometry import make_affine
from LandmarkFernsLib.core.image import Image
from LandmarkFernsLib.core.landmarks import Landmarks
from LandmarkFernsLib.core.settings import METHODS, TrainOptions
from LandmarkFernsLib.files.model_file import read_model, write_model
from LandmarkFernsLib.methods.locator import predict, train
from LandmarkFernsLib.methods.storage import unpack
from LandmarkFernsLib.phantoms import head
from LandmarkFernsLib.stages.scan import Scan
from LandmarkFernsLib.stages.upright import UprightScan
from LandmarkFernsLib.study.dataset import load_cases
from Testing.shared_data import DATA, needs_real_data

PUBLISHED = [method for method in METHODS if method != "auto"]
ONE_OF_EACH = ["ferns", "ferns-classify", "swrrf"]
GLOBAL = {"samples": 6000}
FOREST = {"trees": 3, "samples": 200, "candidates": 20}
QUICK = {
    "ferns-global": GLOBAL,
    "ferns": GLOBAL | {"local_samples": 3000, "local_ferns": 14},
    "ferns-classify": GLOBAL | {"local_samples": 2000, "trees": 8},
    **dict.fromkeys(("plrrf", "lgrrf", "sarrf"), FOREST),
    **dict.fromkeys(("swrrf", "grrf", "wgrrf"), FOREST | {"image_samples": 1000}),
}


def with_points(case, positions):
    labels = case.landmarks.labels[: len(positions)]
    return replace(case, landmarks=Landmarks.from_positions(labels, positions))


@cache
def heads(dimension):
    """Eight cases of three landmarks to train on, and three to test."""
    cases = [head(seed, dimension, {2: 128, 3: 48}[dimension]) for seed in range(11)]
    cases = [with_points(case, case.landmarks.positions[:3]) for case in cases]
    return cases[:8], cases[8:]


def quick(method, cases, threads=1, **overrides):
    settings = QUICK[method] | overrides
    return train(cases, TrainOptions(method, threads=threads, overrides=settings))[0]


@cache
def model_of(method, dimension=2):
    return quick(method, heads(dimension)[0])


def errors(model, cases):
    misses = [predict(model, case.image).positions - case.true_positions for case in cases]
    return np.linalg.norm(misses, axis=2)


def mean_shape_error(dimension):
    training, tested = ([case.true_positions for case in part] for part in heads(dimension))
    return np.median(np.linalg.norm(np.mean(training, axis=0) - tested, axis=2))


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("method", PUBLISHED)
def test_a_saved_model_beats_the_mean_shape(method, dimension, tmp_path):
    write_model(tmp_path / "model.lfm", model_of(method, dimension))
    model = replace(read_model(tmp_path / "model.lfm"), identity=str(tmp_path))
    error = np.median(errors(model, heads(dimension)[1]))
    assert error < mean_shape_error(dimension)


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("method", ["ferns", "ferns-classify"])
def test_refinement_beats_the_global_pass(method, dimension):
    tested = heads(dimension)[1]
    refined, coarse = (errors(model_of(m, dimension), tested) for m in (method, "ferns-global"))
    assert refined.mean() < 0.8 * coarse.mean()


@pytest.mark.parametrize("method", ONE_OF_EACH)
def test_threads_change_neither_model_nor_prediction(method):
    model, image = model_of(method), heads(2)[1][0].image
    assert quick(method, heads(2)[0], threads=3).identity == model.identity
    assert predict(model, image, threads=3) == predict(model, image, threads=1)


SHIFT = np.array([300, -20, 7])


def stored_two_ways():
    image = heads(3)[1][0].image.load()
    flip = make_affine(np.diag([-1, 1, 1]), np.array([image.size[0] - 1, 0, 0]))
    affine = (make_affine(np.eye(3), SHIFT) @ image.index_to_lps @ flip)[:, [2, 1, 0, 3]]
    return image, Image(image.voxels[..., ::-1].T, affine, image.mm_per_unit)


def test_every_method_reads_the_same_voxels_whatever_the_axis_order_and_origin():
    first, second = (UprightScan.of(Scan(image), 6.0) for image in stored_two_ways())
    np.testing.assert_allclose(second.origin - first.origin, SHIFT)
    voxels = [s.table.means([[0, 0, 0, 1, 1, 1]], s.lattice(1)).ravel() for s in (first, second)]
    assert np.corrcoef(voxels)[0, 1] > 0.9999


# Not `ferns`: on its diffuse votes, rounding in those voxels can make FAST-MCD keep another half.
@pytest.mark.parametrize("method", ["ferns-classify", "swrrf"])
def test_axis_order_and_origin_do_not_change_the_answer(method):
    first, second = stored_two_ways()
    before, after = (predict(model_of(method, 3), image).positions for image in (first, second))
    np.testing.assert_allclose(after - SHIFT, before, atol=0.5 * first.spacing[0])


@pytest.mark.parametrize("method", ONE_OF_EACH)
def test_lengths_scale_with_the_anatomy(method):
    def shrunk(case):
        image = case.image.load()
        small = Image(image.voxels, np.diag([1 / 64] * 3 + [1]) @ image.index_to_lps)
        return with_points(Case(case.name, small, case.landmarks), case.landmarks.positions / 64)

    training, tested = (list(map(shrunk, part)) for part in heads(2))
    expected = np.median(errors(model_of(method), heads(2)[1]))
    assert 64 * np.median(errors(quick(method, training), tested)) == pytest.approx(expected, 0.3)


@pytest.mark.parametrize("method", ONE_OF_EACH)
def test_a_point_placed_in_one_case_only_does_not_spoil_the_others(method):
    (first, *others), tested = heads(2)
    unplaced = [with_points(c, c.landmarks.positions * [[np.nan], [1], [1]]) for c in others]
    found = errors(quick(method, [first, *unplaced]), tested)
    assert np.isfinite(found).all()
    assert np.median(found[:, 1:]) < mean_shape_error(2)


@pytest.mark.parametrize("method", ONE_OF_EACH)
def test_one_landmark_in_one_case_is_found_again(method):
    case = heads(2)[0][0]
    case = with_points(case, case.landmarks.positions[:1])
    assert errors(quick(method, [case]), [case]).max() < 5


@pytest.mark.parametrize("method", ONE_OF_EACH)
@pytest.mark.parametrize("shape", [(2, 2), (100, 100)])
def test_a_blank_image_gives_no_confident_point(method, shape):
    prediction = predict(model_of(method), Image(np.zeros(shape), np.eye(4)))
    assert np.isfinite(prediction.best_guess).all()
    assert set(prediction.status.values()) == {"review"}


def test_an_image_in_another_unit_is_refused_before_it_is_resampled():
    with pytest.raises(InputError, match="check its spacing"):
        predict(model_of("swrrf"), Image(np.eye(100), np.diag([1000, 1000, 1, 1])))


@pytest.mark.parametrize(
    "setting",
    [{"feature": name} for name in METHODS["ferns"]["feature"].choices[1:]]
    + [
        {"learner": "plain"},
        {"learner": "boosted"},
        {"iterations": 3},
        {"density": "mixture", "local_depth": 6},
    ],
    ids=str,
)
def test_each_feature_and_learner_gives_another_working_model(setting):
    found = errors(quick("ferns", heads(2)[0], **setting), heads(2)[1])
    assert not np.allclose(found, errors(model_of("ferns"), heads(2)[1]))
    assert np.median(found) < 1.5 * mean_shape_error(2)


def test_only_the_second_stage_looks_far():
    def reach_by_depth(method):
        (stage,) = unpack(quick(method, heads(2)[0], first_depth=1 if method == "swrrf" else 17))
        tests = [np.abs(tree.tree.tests) for forest in stage.forests for tree in forest]
        return (
            np.array([max(t[part].max() for t in tests) for part in (0, slice(None))])
            / stage.radius
        )

    (root, anywhere), (_, local) = reach_by_depth("swrrf"), reach_by_depth("plrrf")
    assert max(root, local) < 1.5 < 5 < anywhere


@pytest.mark.parametrize("method", ONE_OF_EACH)
def test_a_stored_array_of_another_length_or_range_is_refused_or_harmless(method):
    model, image = (
        quick(method, heads(2)[0], **{"ferns" if method == "ferns" else "trees": 1}),
        heads(2)[1][0].image,
    )
    for number, array in enumerate(model.arrays[:14]):
        for damage, damaged in enumerate(
            (array[:-1], np.full_like(array, 127), -1 - array.astype(int))
        ):
            arrays = [*model.arrays[:number], damaged, *model.arrays[number + 1 :]]
            try:
                found = predict(
                    replace(model, arrays=arrays, identity=f"{method} {number} {damage}"), image
                )
            except InputError as error:
                assert "damaged" in str(error)  # noqa: PT017
            else:
                assert damage != 0
                assert np.isfinite(found.positions).all()


@needs_real_data
def test_ferns_reach_4_mm_on_real_brains():
    training, tested = (
        [with_points(c, c.true_positions[:6]) for c in load_cases([DATA / "brain" / part]).cases]
        for part in ("train", "test")
    )
    model, _ = train(training, TrainOptions("ferns"))
    assert errors(model, tested[:8]).mean() <= 4
