"""Histograms of gradient direction around a point."""

from functools import cache

import numpy as np

from .patches import Grid
from .planes import FIRST_GRADIENT, SMOOTH_INTENSITY, oriented_planes, plane_count

# In pixels, by dimension: the farthest cell, the cells' spacing, and the rim that filters spoil.
_CELLS = {2: (14, 4, 3), 3: (6, 3, 2)}
_NEAR = 0.8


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


def descriptor_grid(dimension: int) -> Grid:
    """The patch that a descriptor is made from."""
    return _layout(dimension)[0]


def describe(patches: np.ndarray, dimension: int) -> np.ndarray:
    """uint8[patches, values]."""
    grid, places, _ = _layout(dimension)
    return oriented_planes(patches, grid).reshape(len(patches), -1).take(places, axis=1)


def weighted(descriptors: np.ndarray, dimension: int) -> np.ndarray:
    """Descriptors as a linear model should see them: strong edges and far cells count for less."""
    return np.asarray(np.sqrt(descriptors, dtype=np.float32) * _layout(dimension)[2])
