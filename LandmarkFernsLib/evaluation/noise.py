"""How much a descriptor changes with the noise of CT and of MRI (Trapp, section 6.3.3)."""

from dataclasses import dataclass

import numpy as np

from ..features.binary_tests import Descriptor, Seed
from ..features.summed_area import SummedAreaTable


@dataclass(frozen=True)
class NoiseSensitivity:
    """The change at each voxel.

    Attributes:
        distance: The L1 distance between the feature vectors, as in the thesis. One flipped bit
            of a long code can move it by 2**31.
        flipped: The share of tests that changed, which compares across descriptors.
    """

    distance: np.ndarray
    flipped: np.ndarray


def poisson_noise(image: np.ndarray, counts_per_unit: float = 1.0, seed: Seed = 0) -> np.ndarray:
    """The image as photon counts, in its own unit. Fewer counts give more noise."""
    counts = np.random.default_rng(seed).poisson(np.asarray(image, float) * counts_per_unit)
    return np.asarray(counts / counts_per_unit)


def rice_noise(image: np.ndarray, sigma: float | np.ndarray, seed: Seed = 0) -> np.ndarray:
    """The magnitude of the image with complex Gaussian noise; `sigma` may vary by voxel."""
    real, imaginary = np.random.default_rng(seed).normal(0, sigma, (2, *np.shape(image)))
    return np.asarray(np.hypot(image + real, imaginary))


def noise_sensitivity(
    descriptor: Descriptor, clean: np.ndarray, noisy: np.ndarray, indices: np.ndarray
) -> NoiseSensitivity:
    """Compare the descriptor on two versions of an image, at rows of (i, j[, k])."""
    before, after = SummedAreaTable(clean), SummedAreaTable(noisy)
    change = descriptor.codes(before, indices) - descriptor.codes(after, indices)
    flipped = descriptor.bits(before, indices) != descriptor.bits(after, indices)
    return NoiseSensitivity(np.abs(change).sum(axis=1), flipped.mean(axis=1))
