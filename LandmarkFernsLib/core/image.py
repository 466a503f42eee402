"""Grey voxels placed in LPS space."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from .errors import InputError
from .geometry import transform_points


@dataclass(frozen=True, eq=False)
class Image:
    """A grey image. A 2D image is one slice, whichever axis it was stored along.

    Attributes:
        voxels: Intensities, indexed [k, j, i].
        index_to_lps: 4 x 4 affine from a voxel's (i, j, k) to the position of its centre.
        mm_per_unit: Millimetres in one LPS unit, or None if the image is uncalibrated.
        reduction: How many of the file's own voxels lie along one of these, in the image plane.
    """

    voxels: np.ndarray
    index_to_lps: np.ndarray
    mm_per_unit: float | None = None
    reduction: int = 1

    def __post_init__(self) -> None:
        voxels = self.voxels[np.newaxis] if self.voxels.ndim == 2 else self.voxels
        affine = np.asarray(self.index_to_lps, dtype=float)
        if voxels.ndim != 3 or sum(size > 1 for size in voxels.shape) < 2 or not voxels.size:
            raise InputError(f"an image must be 2D or 3D, not of shape {self.voxels.shape}")
        if affine.shape != (4, 4) or not np.isfinite(affine).all() or not np.linalg.det(affine):
            raise InputError("the image's spacing, origin or direction is not valid")
        order = sorted(range(3), key=lambda axis: voxels.shape[axis] > 1)
        object.__setattr__(self, "voxels", voxels.transpose(order))
        object.__setattr__(self, "index_to_lps", affine[:, [*(2 - a for a in order[::-1]), 3]])

    @property
    def dimension(self) -> int:
        """2 or 3."""
        return 2 if len(self.voxels) == 1 else 3

    @cached_property
    def size(self) -> np.ndarray:
        """Voxel counts along (i, j, k)."""
        return np.array(self.voxels.shape[::-1])

    @cached_property
    def spacing(self) -> np.ndarray:
        """Voxel lengths along (i, j, k)."""
        return np.asarray(np.linalg.norm(self.index_to_lps[:3, :3], axis=0))

    @cached_property
    def lps_to_index(self) -> np.ndarray:
        """The inverse of `index_to_lps`."""
        return np.linalg.inv(self.index_to_lps)

    def to_lps(self, indices: np.ndarray) -> np.ndarray:
        """Positions of continuous (i, j, k) indices."""
        return transform_points(self.index_to_lps, indices)

    def to_index(self, points_lps: np.ndarray) -> np.ndarray:
        """Continuous (i, j, k) indices of positions."""
        return transform_points(self.lps_to_index, points_lps)

    def distance_outside(self, points_lps: np.ndarray) -> np.ndarray:
        """How far each point lies past the nearest border; negative inside. 2D ignores depth."""
        index = self.to_index(points_lps)
        past = np.maximum(-0.5 - index, index - self.size + 0.5) * self.spacing
        return np.asarray(past[..., : self.dimension].max(axis=-1))

    def load(self, spacing: float = 0.0) -> Image:
        """An image in memory is its own source."""
        return self


class ImageSource(Protocol):
    """A picklable way to get an image, so that scans are read only while they are needed."""

    def load(self, spacing: float = 0.0) -> Image:
        """Read the image.

        Where that is faster, as for a JPEG, it may come back reduced, in the same frame and with
        voxels no longer than `spacing`.
        """
