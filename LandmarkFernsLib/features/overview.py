"""A whole image at a glance: coarse, and with planes that no rotation changes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core.image import Image
from ..kernels import kernel
from .patches import Grid, resample
from .planes import isotropic_planes
from .pyramid import Pyramid


@dataclass(frozen=True)
class Overview:
    """A whole image, coarse and along the working frame's axes, with a rim to look into.

    Attributes:
        edges: [rows, x], the edge strength of the pixels inside the rim.
        salience: The sum of their cubes, up to the end of each row.
    """

    grid: Grid
    inner: Grid
    centre: np.ndarray
    step: float
    planes: np.ndarray
    edges: np.ndarray
    salience: np.ndarray

    @staticmethod
    def of(pyramid: Pyramid, step: float, rim_width: int) -> Overview:
        """Resample at this pixel size."""
        image = pyramid.image
        inner = Overview.inner_grid(image, step)
        rim = np.array(Grid.cube(rim_width, image.dimension).half)
        grid = Grid(tuple((inner.half + rim).tolist()))
        centre = image.to_lps((image.size - 1) / 2)
        patch = resample(pyramid.level(step), inner, step * np.eye(3)[None], centre[None])
        patch = np.pad(patch.reshape(inner.size[::-1]), rim[::-1, np.newaxis], "edge")
        planes = isotropic_planes(patch.reshape(-1), grid)
        inside = tuple(slice(r, size - r) for r, size in zip(rim, grid.size, strict=True))
        edges = np.ascontiguousarray(planes[1].reshape(grid.size[::-1])[inside[::-1]])
        edges = edges.reshape(-1, edges.shape[2])
        return Overview(grid, inner, centre, step, planes.reshape(1, -1), edges, _sum_rows(edges))

    @staticmethod
    def inner_grid(image: Image, step: float) -> Grid:
        """The pixels that cover the image."""
        half = np.abs(image.index_to_lps[:3, :3]) @ (image.size - 1) / (2 * step)
        return Grid(tuple(np.ceil(np.minimum(half, 2**19)).astype(int).tolist()))

    def voters(self, shares: np.ndarray) -> np.ndarray:
        """The pixels at these shares of the image's total edge strength."""
        sums = (shares * self.salience[-1]).astype(np.int64)
        rows = np.searchsorted(self.salience[:-1], sums, "right")
        return self.inner.pixels(_find_in_rows(self.edges, rows, self.salience[rows] - sums))

    def offsets(self, tests: np.ndarray, turns: np.ndarray) -> np.ndarray:
        """The pool laid on the planes by each 3 x 3 matrix."""
        offsets = np.empty((len(turns), len(tests), 2), np.int32)
        places = np.ascontiguousarray(tests[:, 1:].reshape(-1, 3).T, np.float32)
        bases = np.repeat(tests[:, 0].astype(np.int32) * self.grid.count, 2)
        limit = np.float32(self.grid.half[0] - self.inner.half[0])
        strides = (self.grid.strides * (np.array(self.grid.half) > 0)).astype(np.int32)
        _turn_tests(
            places, bases, turns.astype(np.float32), strides, limit, offsets.reshape(len(turns), -1)
        )
        return offsets


@kernel
def _sum_rows(edges: np.ndarray) -> np.ndarray:
    sums, total = np.empty(len(edges), np.int64), np.int64(0)
    for row in range(len(edges)):
        for x in range(edges.shape[1]):
            edge = np.int64(edges[row, x])
            total += edge * edge * edge
        sums[row] = total
    return sums


@kernel
def _find_in_rows(edges: np.ndarray, rows: np.ndarray, rests: np.ndarray) -> np.ndarray:
    """In each row, the pixel from which on the cubes add up to the rest."""
    places = np.empty(len(rows), np.int64)
    for n in range(len(rows)):
        row, x, rest = edges[rows[n]], edges.shape[1], rests[n]
        while rest > 0 and x > 0:
            x -= 1
            rest -= np.int64(row[x]) ** 3
        places[n] = rows[n] * len(row) + min(x, len(row) - 1)
    return places


@kernel
def _turn_tests(
    places: np.ndarray,
    bases: np.ndarray,
    turns: np.ndarray,
    strides: np.ndarray,
    limit: np.float32,
    out: np.ndarray,
) -> None:
    xs, ys, zs = places[0], places[1], places[2]
    for number in range(len(turns)):
        target = out[number]
        for n in range(len(bases)):
            target[n] = bases[n]
        for axis in range(3):
            a, b, c = turns[number, axis, 0], turns[number, axis, 1], turns[number, axis, 2]
            stride = strides[axis]
            for n in range(len(bases)):
                along = a * xs[n] + b * ys[n] + c * zs[n]
                along = max(-limit, along)
                along = min(limit, along)
                target[n] += np.int32(np.rint(along)) * stride
