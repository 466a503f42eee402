import numpy as np
import pytest
from scipy.stats import rice

from LandmarkFernsLib.evaluation.feature_quality import maximum_density, mdvv
from LandmarkFernsLib.evaluation.losses import lad, rss
from LandmarkFernsLib.evaluation.noise import noise_sensitivity, poisson_noise, rice_noise
from LandmarkFernsLib.features.binary_tests import BRIEF, cuboidalBRIEF


def test_losses_worked_out_on_paper():
    true, predicted = [[0, 0, 0], [np.nan] * 3, [1, 1, 1]], [[3, -4, 0], [9, 9, 9], [1, 1, 2]]
    assert (lad(true, predicted), rss(true, predicted)) == (8, 26)
    assert rss(true, predicted, axis=-1).tolist() == [25, 0, 1]


def test_a_missing_prediction_is_not_a_perfect_one():
    assert np.isnan(lad([1, 2], [1, np.nan]))


def test_mdvv_is_the_largest_variance_of_each_repeated_vector():
    features = np.array([[0, 1], [2, 2], [0, 1], [5, 5], [2, 2]])
    displacements = np.array([[0, 0], [1, 1], [2, 6], [9, 9], [1, 1]])
    assert mdvv(features, displacements).tolist() == [18]


def test_maximum_density_is_the_peak_of_the_narrowest_output():
    displacements = np.random.default_rng(0).normal(0, (2, 10), (5000, 2))
    (peak,) = maximum_density(np.zeros((5000, 1)), displacements)
    assert peak == pytest.approx(1 / (2 * np.sqrt(2 * np.pi)), rel=0.06)


def test_noise_has_the_moments_of_its_distribution():
    even = np.full((200, 200), 6)
    counted, magnitude = poisson_noise(even, counts_per_unit=2), rice_noise(even, 3)
    np.testing.assert_allclose((counted.mean(), counted.var()), (6, 3), rtol=0.03)
    np.testing.assert_allclose((magnitude.mean(), magnitude.var()), rice.stats(2, scale=3), 0.03)


def test_cuboids_flip_less_than_single_voxels():
    clean = 20 + np.add.outer(np.arange(80), np.arange(80))
    indices = np.random.default_rng(0).integers(20, 60, (200, 2))
    single, boxes = (
        noise_sensitivity(draw((1, 1)), clean, poisson_noise(clean), indices).flipped.mean()
        for draw in (BRIEF, cuboidalBRIEF)
    )
    assert 0 < boxes < 0.6 * single
    assert not noise_sensitivity(BRIEF((1, 1)), clean, clean, indices).distance.any()
