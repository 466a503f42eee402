"""Scans as the published methods see them: cubic voxels along the working frame's axes.

Spacing, origin, axis order and direction cosines end here. The anatomy's pose does not: both papers
assume that every scan lies the same way.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from ..core.checks import require
from ..core.errors import InputError
from ..features.patches import Grid, resample
from ..features.summed_area import SummedAreaTable
from .scan import Scan
from .training import TrainingSet

# The RMS radius in mm of the landmarks that each paper's lengths are taken to suit.
HEAD_RADIUS, HAND_RADIUS = 60.0, 70.0
_MAX_VOXELS = 2**28
_HIGH_EFFORT = 4


@dataclass(frozen=True)
class UprightScan:
    """The summed-area table of a resampled scan. Points and indices have 2 or 3 coordinates.

    Attributes:
        origin: The position of voxel 0.
    """

    table: SummedAreaTable
    origin: np.ndarray
    spacing: float

    @staticmethod
    def of(scan: Scan, spacing: float) -> UprightScan:
        """The scan at this spacing, built once for all stages."""
        return scan.derived((UprightScan, spacing), lambda: _resampled(scan, spacing))

    @property
    def size(self) -> np.ndarray:
        """Voxel counts along each axis."""
        return self.table.size[: len(self.origin)]

    def positions(self, indices: np.ndarray) -> np.ndarray:
        """Where voxels lie."""
        return np.asarray(self.origin + indices * self.spacing)

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """The voxel of the image that is nearest to each point."""
        return np.clip(np.rint((points - self.origin) / self.spacing), 0, self.size - 1).astype(int)

    def lattice(self, stride: int) -> np.ndarray:
        """Every `stride`-th voxel, centred in the image."""
        return _product([np.arange((n - 1) % stride // 2, n, stride) for n in self.size])

    def ball(self, centre: np.ndarray, radius: float, stride: int = 1) -> np.ndarray:
        """Every `stride`-th voxel within a distance of a point; at least the nearest one."""
        steps = int(min(radius / self.spacing, self.size.max()) // stride)
        offsets = _product([np.arange(-steps, steps + 1) * stride] * len(centre))
        indices = (
            self.nearest(centre) + offsets[(offsets**2).sum(1) <= (radius / self.spacing) ** 2]
        )
        return np.asarray(indices[((indices >= 0) & (indices < self.size)).all(axis=1)])

    def anywhere(self, random: np.random.Generator, count: int) -> np.ndarray:
        """Voxels drawn evenly from the whole image."""
        return random.integers(self.size, size=(count, len(self.size)))


@dataclass(frozen=True)
class Settings:
    """A published method's parameters, with its lengths in the training scans' unit."""

    training: TrainingSet
    published_radius: float = HEAD_RADIUS

    def __getitem__(self, name: str) -> str:
        return str(self.training.options.settings()[name])

    def count(self, name: str) -> int:
        """A whole-numbered parameter."""
        return int(self[name])

    def samples(self, name: str) -> int:
        """A number of training samples, which is what more effort raises."""
        return self.count(name) * (_HIGH_EFFORT if self.training.options.effort == "high" else 1)

    @property
    def scale(self) -> float:
        """Units to a published millimetre."""
        return float(self["scale"]) or anatomy_radius(self.training) / self.published_radius

    def length(self, name: str) -> float:
        """A length, scaled."""
        return float(self[name]) * self.scale

    def spacing(self, name: str, max_voxels: float) -> float:
        """A voxel size: no finer than the scans, nor than gives one of them `max_voxels`."""
        training = self.training
        affordable = training.extent.max() / max_voxels ** (1 / training.dimension)
        return float(max(self.length(name), np.median(training.voxel_size), affordable))


def anatomy_radius(training: TrainingSet) -> float:
    """The landmarks' RMS radius, held to the field of view: they may be few, or close together."""
    centred = training.points - np.nanmean(training.points, axis=1, keepdims=True)
    radius = np.sqrt(np.nanmean((centred**2).sum(axis=2)))
    extent = np.median(training.extent)
    return float(np.clip(radius, extent / 4, extent / 3))


def require_geometry(dimension: int, *lengths: float) -> None:
    """Refuse a stored dimension or length that no training gives."""
    require(dimension in (2, 3), "images are 2D or 3D")
    require(all(1e-12 < length < 1e12 for length in lengths), "a length is out of range")


def as_points(coordinates: np.ndarray) -> np.ndarray:
    """Rows of two or three coordinates as rows of three."""
    return np.pad(coordinates, ((0, 0), (0, 3 - coordinates.shape[1])))


def _product(axes: list[np.ndarray]) -> np.ndarray:
    return np.stack(np.meshgrid(*axes[::-1], indexing="ij")[::-1], axis=-1).reshape(-1, len(axes))


def _resampled(scan: Scan, spacing: float) -> UprightScan:
    image, axes = scan.image, slice(scan.image.dimension)
    corners = image.to_lps(np.array(list(itertools.product((0, 1), repeat=3))) * image.size - 0.5)
    centre, half = corners.mean(axis=0), np.zeros(3)
    # The margin keeps rounding from deciding the size when a side is a whole number of voxels.
    half[axes] = np.maximum(np.ptp(corners, axis=0)[axes] / (2 * spacing) - 1e-3, 1) // 1
    if (2 * half + 1).prod() > _MAX_VOXELS:
        raise InputError(
            "the image is far larger than the model's training scans; check its spacing"
        )
    x, y, z = half.astype(int).tolist()
    grid, level = Grid((x, y, z)), scan.pyramid.level(spacing)
    voxels = resample(level, grid, spacing * np.eye(3)[np.newaxis], centre[np.newaxis])
    # Ten bits are more than a box mean needs, and keep most tables within 32.
    table = SummedAreaTable(voxels.reshape(grid.size[::-1]) >> 6)
    return UprightScan(table, (centre - half * spacing)[axes], spacing)
