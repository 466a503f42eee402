import pickle

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.model_selection import GridSearchCV

from LandmarkFernsLib.learners.bit_forest import BitForest
from LandmarkFernsLib.learners.fern_cells import CellFitter
from LandmarkFernsLib.learners.ferns import FernRecipe, Ferns, grow_ferns, reweight
from LandmarkFernsLib.learners.regressors import (
    BoostedRandomRegressionFerns,
    RandomRegressionFerns,
    RobustBRRFerns,
)

REGRESSORS = RandomRegressionFerns, BoostedRandomRegressionFerns, RobustBRRFerns


def sine(count=600, seed=0):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 6.5, (count, 1))
    return x, np.sin(x[:, 0]) + 10 + random.uniform(-0.2, 0.2, count)


def fit_one_cell_each(targets, cells, kappa=None, mixture=False):
    fitter = CellFitter(np.zeros((len(cells), 1)), np.array(targets), kappa, False, mixture)
    return fitter, fitter.fit(np.array(cells, np.int32), np.ones(len(cells), bool), 8)


def test_a_prediction_worked_out_on_paper():
    # One test a fern: is x in [0, 1], and is it in [0.5, 2]? Each output has its own weights.
    ferns = Ferns(
        np.ones((2, 1), np.int8),
        np.array([[[0, 1]], [[0.5, 2]]], np.float32),
        np.array([[0, 1], [2, 3]], np.int32),
        np.array([[0, 0], [10, 10], [20, 20], [30, 30]], np.float32),
        np.array([[1, 1], [3, 1], [1, 1], [1, 4]], np.float32),
    )
    x = np.array([[0.25], [1], [5]])
    np.testing.assert_allclose(ferns.predict(x), [[12.5, 15], [15, 26], [10, 10]])
    np.testing.assert_allclose(ferns.confidence(ferns.locate(x)), [3, 4.5, 2])


def test_cells_and_blending_equal_numpy():
    random = np.random.default_rng(0)
    x, y = random.integers(2, size=(300, 40)), random.normal(size=(300, 4))
    ferns = grow_ferns(x, y, FernRecipe(5, 4, delta=1, kappa=1), random)
    projections = (x @ ferns.directions.T.astype(int)).reshape(300, 5, 4)
    inside = (ferns.intervals[..., 0] <= projections) & (projections <= ferns.intervals[..., 1])
    rows = ferns.rows[np.arange(5), inside @ (1, 2, 4, 8)]
    expected = np.average(ferns.values[rows], axis=1, weights=ferns.weights[rows])
    np.testing.assert_array_equal(ferns.locate(x), rows.T)
    np.testing.assert_allclose(ferns.predict(x), expected, atol=1e-6)


def test_cell_statistics_equal_numpy_and_skip_unknown_targets():
    random = np.random.default_rng(0)
    targets, cells = random.normal(size=(200, 2)), random.choice([1, 4, 7], 200)
    targets[::5, 1] = np.nan
    (fitter, plain), (_, robust) = (fit_one_cell_each(targets, cells, k) for k in (None, 2))
    for cell in (1, 4, 7):
        members, row = targets[cells == cell], plain.rows[cell]
        lower, median, upper = np.nanpercentile(members, (25, 50, 75), axis=0)
        np.testing.assert_allclose(plain.values[row], np.nanmean(members, axis=0), atol=1e-6)
        np.testing.assert_allclose(robust.values[row], median, atol=1e-6)
        confidence = np.exp(-0.5 * (upper - lower) / 2)
        np.testing.assert_allclose(*(w / w[0] for w in (robust.weights[row], confidence)), 1e-5)
    expected = np.nanmean(np.abs(targets - plain.values[plain.rows[cells]]), axis=1)
    np.testing.assert_allclose(fitter.errors(plain, cells), expected, atol=1e-6)
    assert plain.weights[plain.rows[0]].max() < 1e-10 * plain.weights[1:].min()


def test_a_cell_is_weighed_by_its_gaussian_or_by_the_mixture():
    targets, cells = np.array([[-1.0], [1], [0], [2], [10]]), [0, 0, 0, 1, 1]
    # Each variance counts one more sample, of the overall variance.
    means, sigmas = (0, 6), np.sqrt((np.array([2, 32]) + targets.var()) / (4, 3))
    own, mixed = (fit_one_cell_each(targets, cells, mixture=m)[1].weights for m in (False, True))
    assert own[1, 0] / own[2, 0] == pytest.approx(sigmas[1] / sigmas[0])
    first, second = (norm.pdf(mean, means, sigmas) @ (0.6, 0.4) for mean in means)
    assert mixed[1, 0] / mixed[2, 0] == pytest.approx(first / second)


def test_boosting_worked_out_on_paper():
    # One miss in five: the hits are multiplied by 1/4, or by its root at half the rate.
    missed = np.arange(5) == 0
    np.testing.assert_allclose(reweight(np.ones(5), missed, 1), [2.5] + [0.625] * 4)
    np.testing.assert_allclose(reweight(np.ones(5), missed, 0.5), [5 / 3] + [5 / 6] * 4)
    np.testing.assert_array_equal(reweight(np.ones(5), ~missed, 1), np.ones(5))


def test_intervals_span_the_range_of_the_projections():
    x = np.linspace(2, 5, 500)[:, np.newaxis]
    ferns = grow_ferns(x, x, FernRecipe(40, 8, delta=100), np.random.default_rng(0))
    ends = ferns.intervals.reshape(-1, 2) / ferns.directions
    assert (np.diff(ferns.intervals) >= 0).all()
    assert 2 <= ends.min() < 2.05
    assert 4.95 < ends.max() <= 5


def test_each_step_of_the_thesis_fits_the_sine_better():
    (x, y), grid = sine(), np.linspace(0, 6.5, 200)[:, np.newaxis]
    truth = np.sin(grid[:, 0]) + 10
    plain, boosted, robust = (
        np.mean([1 - kind(random_state=seed).fit(x, y).score(grid, truth) for seed in range(5)])
        for kind in REGRESSORS
    )
    assert robust < boosted < plain < 0.1
    assert 2.4 * robust < plain


@pytest.mark.parametrize("kind", REGRESSORS)
def test_linear_cells_recover_a_linear_function(kind):
    x = np.random.default_rng(0).normal(size=(2000, 3))
    y = x @ [[1, 0], [2, -1], [0, 3]] + 5
    assert kind(depth=3, cells="linear").fit(x, y).score(x, y) > 0.999


def test_units_and_offsets_do_not_matter():
    x, y = sine()
    moved = RobustBRRFerns().fit(1e-6 * x + 1000, 1e5 * y + 1e9).predict(1e-6 * x + 1000)
    np.testing.assert_allclose(
        (moved - 1e9) / 1e5, RobustBRRFerns().fit(x, y).predict(x), atol=0.02
    )


def test_confidence_is_low_where_the_features_say_nothing():
    x, y = sine()
    y[x[:, 0] > 4] = np.random.default_rng(0).normal(10, 5, (x > 4).sum())
    sure, unsure = RobustBRRFerns().fit(x, y).confidence([[1.5], [5.5]])
    assert unsure < 0.5 < sure


@pytest.mark.parametrize("kind", REGRESSORS)
@pytest.mark.parametrize("count", [1, 20])
def test_constant_data_give_that_constant(kind, count):
    model = kind().fit(np.ones((count, 2)), np.full(count, 7))
    assert model.predict([[1, 1], [50, -3]]).tolist() == [7, 7]


def test_scikit_learn_can_search_it_and_it_pickles():
    x, y = sine()
    search = GridSearchCV(RobustBRRFerns(n_ferns=5), {"depth": [1, 8]}, cv=2).fit(x, y)
    assert search.best_params_ == {"depth": 8}
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(x), search.predict(x))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RobustBRRFerns().predict([[1]]), "call fit first"),
        (lambda: RobustBRRFerns().fit([1, 2], [1, 2]), "X must have the shape"),
        (lambda: RobustBRRFerns().fit([[1], [np.nan]], [1, 2]), "X must be finite"),
        (lambda: RobustBRRFerns().fit([[1], [2]], [1]), "y needs a row"),
        (lambda: RobustBRRFerns(depth=40).fit(*sine()), "depth must be"),
        (lambda: RobustBRRFerns().fit(*sine()).predict([[1, 2]]), "2 features, not 1"),
        (lambda: RobustBRRFerns().set_params(ferns=3), "known: n_ferns, depth"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_classifier_learns_a_rule_of_three_bits():
    random = np.random.default_rng(0)
    bits = random.integers(2, size=(1200, 12), dtype=np.uint8)
    positive = (bits[:, 3] & bits[:, 7] | bits[:, 0]).astype(bool)
    forest = BitForest.grow(bits[:1000], positive[:1000], 9, random)
    assert ((forest.probability(bits[1000:]) > 0.5) == positive[1000:]).mean() > 0.98
