import itertools

import numpy as np
import pytest
from sklearn.covariance import MinCovDet

from LandmarkFernsLib.votes.c_steps import concentrate, squared_distances
from LandmarkFernsLib.votes.mcd import FastMCD, fast_mcd


def cloud(count, width=3, seed=0):
    """Correlated votes, of which the first third are far away."""
    random = np.random.default_rng(seed)
    points = random.normal(size=(count, width)) @ random.normal(size=(width, width))
    points[: count // 3] += random.normal(30, 5, (count // 3, width))
    return points


@pytest.mark.parametrize(("count", "width"), [(60, 1), (100, 2), (300, 3), (200, 6), (1600, 3)])
def test_it_agrees_with_scikit_learn(count, width):
    points = cloud(count, width)
    ours, theirs = FastMCD().fit(points), MinCovDet(random_state=0).fit(points)

    def determinant(fit):
        return np.linalg.det(np.atleast_2d(np.cov(points[fit.raw_support_].T)))

    assert ours.raw_support_.sum() == theirs.raw_support_.sum()
    assert determinant(ours) <= 1.01 * determinant(theirs)
    assert not ours.support_[: count // 3].any()
    assert (ours.support_ == theirs.support_).mean() >= 0.97
    assert theirs.mahalanobis([ours.location_])[0] < 0.02
    ratios = ours.mahalanobis(points) / theirs.mahalanobis(points)
    assert np.median(ratios) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_subset_that_trying_all_finds(seed):
    points = cloud(10, 2, seed)
    fit = fast_mcd(points)
    subsets = itertools.combinations(range(10), fit.raw_support.sum())
    best = min(subsets, key=lambda subset: np.linalg.det(np.cov(points[list(subset)].T)))
    assert tuple(np.flatnonzero(fit.raw_support)) == best


def test_a_c_step_equals_numpy():
    points = cloud(101)
    mean, covariance, columns = points.mean(axis=0), np.cov(points.T), points.T.copy()
    expected = np.einsum("na,ab,nb->n", points - mean, np.linalg.inv(covariance), points - mean)
    np.testing.assert_allclose(squared_distances(columns, mean, covariance), expected, rtol=1e-6)
    (determinant,) = concentrate(columns, mean[np.newaxis], covariance[np.newaxis], 60, 1)
    nearest = points[np.argsort(expected)[:60]]
    np.testing.assert_allclose(mean, nearest.mean(axis=0))
    np.testing.assert_allclose(covariance, np.cov(nearest.T, bias=True))
    assert determinant == pytest.approx(np.log(np.linalg.det(covariance)))


def test_a_case_worked_out_on_paper():
    fit = fast_mcd([[1], [2], [3], [4], [100], [-200]])
    assert fit.location.tolist() == [2.5]
    assert fit.inliers.tolist() == [True] * 4 + [False] * 2


def test_the_covariance_of_a_clean_gaussian_is_not_shrunk():
    fit = fast_mcd(np.random.default_rng(0).normal(size=(20_000, 3)))
    np.testing.assert_allclose(fit.covariance, np.eye(3), atol=0.04)
    np.testing.assert_allclose(fit.raw_covariance, np.eye(3), atol=0.15)


def test_it_follows_an_affine_change_of_any_scale():
    points, matrix = cloud(200), np.array([[1, 2, 0], [0, 1, 1], [3, 0, 1]]) * (1e-6, 1, 1e6)
    before, after = fast_mcd(points), fast_mcd(points @ matrix + 1000)
    np.testing.assert_array_equal(before.inliers, after.inliers)
    np.testing.assert_allclose(after.location, before.location @ matrix + 1000)


@pytest.mark.parametrize("count", [100, 2000])
@pytest.mark.parametrize("rank", [0, 1, 2])
def test_votes_on_a_point_line_or_plane_keep_it(rank, count):
    random = np.random.default_rng(rank)
    points = (5, 6, 7) + random.normal(size=(count, rank)) @ random.normal(size=(rank, 3))
    points[: count // 4] += random.normal(0, 1, (count // 4, 3))
    fit = fast_mcd(points)
    assert not fit.inliers[: count // 4].any()
    assert fit.inliers[count // 4 :].mean() > 0.9
    assert np.linalg.matrix_rank(fit.covariance, 1e-8) == rank
    np.testing.assert_allclose(fit.location, (5, 6, 7), atol=0.5 if rank else 1e-12)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_too_few_votes_to_judge_are_all_kept(count):
    points = np.random.default_rng(count).normal(size=(count, 3))
    np.testing.assert_allclose(fast_mcd(points).location, points.mean(axis=0))


def test_identical_votes_give_that_point():
    assert fast_mcd(np.tile([1.5, -2, 3], (50, 1))).location.tolist() == [1.5, -2, 3]


@pytest.mark.parametrize("points", [np.zeros(4), np.zeros((0, 3)), [[1, np.nan]]])
def test_unusable_points_are_refused(points):
    with pytest.raises(ValueError, match="points must be"):
        fast_mcd(points)
