"""Histograms of gradient direction around a point."""

from functools import cache

import numpy as np

from ..core.image import Image
from .patches import Grid, resample
from .planes import FIRST_GRADIENT, SMOOTH_INTENSITY, oriented_planes, plane_count

# In pixels, by dimension: the farthest cell, the cells' spacing, and the rim that filters spoil.
_CELLS = {2: (14, 4, 3), 3: (6, 3, 2)}
_NEAR = 0.65


@cache
def _layout(dimension: int) -> tuple[Grid, np.ndarray, np.ndarray]:
    half, spacing, rim = _CELLS[dimension]
    grid, cells = Grid.cube(half + rim, dimension), Grid.cube(half, dimension).lattice(spacing)
    pooled = range(FIRST_GRADIENT + dimension, plane_count(dimension))
    planes = np.array([SMOOTH_INTENSITY, *pooled])
    places = (planes[:, np.newaxis] * grid.count + grid.flat(cells)).ravel()
    # What lies near a landmark moves with it.
    nearness = np.exp(-0.5 * (cells**2).sum(axis=1) / (_NEAR * half) ** 2)
    return grid, places, np.tile(nearness, len(planes)).astype(np.float32)


def descriptor_length(dimension: int) -> int:
    """The number of values that describe a point."""
    return len(_layout(dimension)[2])


def describe(level: Image, axes: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """uint8[points, values] from patches placed as in `resample`."""
    grid, places, _ = _layout(level.dimension)
    planes = oriented_planes(resample(level, grid, axes, centres), grid)
    return planes.reshape(len(centres), -1).take(places, axis=1)


def weighted(descriptors: np.ndarray, dimension: int) -> np.ndarray:
    """Descriptors as a linear model should see them: strong edges and far cells count for less."""
    return np.asarray(np.sqrt(descriptors, dtype=np.float32) * _layout(dimension)[2])
