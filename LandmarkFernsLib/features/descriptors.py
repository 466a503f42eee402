"""Histograms of gradient direction around a point, at two scales."""

from functools import cache

import numpy as np

from .patches import Grid, resample
from .planes import FIRST_GRADIENT, SMOOTH_INTENSITY, oriented_planes, plane_count
from .pyramid import Pyramid
from ..stages.local_voter import X

SCALES = (1.0, 2.2)
# In pixels, by dimension: the farthest cell, the cells' spacing, and the rim that filters spoil.
_CELLS = {2: (14, 4, 3), 3: (6, 3, 2)}


@cache
def _layout(dimension: int) -> tuple[Grid, np.ndarray, np.ndarray]:
    half, spacing, rim = _CELLS[dimension]
    grid, cells = Grid.cube(half + rim, dimension), Grid.cube(half, dimension).lattice(spacing)
    planes = np.array(
        [SMOOTH_INTENSITY, *range(FIRST_GRADIENT + dimension, plane_count(dimension))]
    )
    places = (planes[:, np.newaxis] * grid.count + grid.flat(cells)).ravel()
    # What lies near a landmark moves with it.
    nearness = np.exp(-0.5 * (cells**2).sum(axis=1) / (X.get("win", 0.7) * half) ** 2)
    return grid, places, np.tile(nearness, len(planes) * len(SCALES)).astype(np.float32)


def descriptor_length(dimension: int) -> int:
    """The number of values that describe a point."""
    return len(_layout(dimension)[2])


def describe(pyramid: Pyramid, axes: np.ndarray, centres: np.ndarray, spacing: float) -> np.ndarray:
    """uint8[points, values] from patches placed as in `resample`, with pixels of about `spacing`."""
    grid, places, _ = _layout(pyramid.image.dimension)
    parts = []
    for scale in SCALES:
        patches = resample(pyramid.level(spacing * scale), grid, axes * scale, centres)
        parts.append(oriented_planes(patches, grid).reshape(len(centres), -1).take(places, axis=1))
    return np.concatenate(parts, axis=1)


def weighted(descriptors: np.ndarray, dimension: int) -> np.ndarray:
    """Descriptors as a linear model should see them: strong edges and far cells count for less."""
    return np.asarray(np.sqrt(descriptors, dtype=np.float32) * _layout(dimension)[2])
