"""One scan as stages see it."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np

from ..core.errors import InputError
from ..core.geometry import make_affine, transform_points
from ..core.image import Image, ImageSource
from ..features.pyramid import Pyramid

T = TypeVar("T")


def working_frame(image: Image) -> np.ndarray:
    """The rigid transform from the working frame to LPS, whatever order the axes are stored in."""
    if image.dimension == 3:
        return np.eye(4)
    normal = np.cross(image.index_to_lps[:3, 0], image.index_to_lps[:3, 1])
    normal /= np.linalg.norm(normal)
    nearest_axes = np.delete(np.eye(3), np.abs(normal).argmax(), axis=1)
    left, _, right = np.linalg.svd(nearest_axes - np.outer(normal, normal @ nearest_axes), False)
    depth = normal * (normal @ image.index_to_lps[:3, 3])
    return make_affine(np.column_stack([left @ right, normal]), depth)


class Scan:
    """An image in its working frame, and whatever stages derive from it.

    Attributes:
        threads: How many threads a stage may use for this scan.
    """

    def __init__(self, source: ImageSource, spacing: float = 0.0, threads: int | None = 1) -> None:
        """Read the image; `spacing` is the finest detail that stages expect to need."""
        self.source = source
        self.threads = threads
        self._load(spacing)

    def _load(self, spacing: float) -> None:
        image, self._spacing = self.source.load(spacing), spacing
        if image.voxels.dtype.kind not in "biuf":
            raise InputError(f"voxels of type {image.voxels.dtype} are not intensities")
        self.working_to_lps = working_frame(image)
        self._lps_to_working = np.linalg.inv(self.working_to_lps)
        affine = self._lps_to_working @ image.index_to_lps
        if image.dimension == 2:
            affine[2, :] = affine[:, 2] = (0, 0, 1, 0)
        self.image = replace(image, index_to_lps=affine)
        self._derived: dict[Hashable, Any] = {}

    def require_detail(self, spacing: float) -> None:
        """Read the image again if it was reduced to voxels much longer than this."""
        if self.image.reduction > 1 and self.image.spacing[:2].max() > 1.5 * spacing:
            self._load(spacing)

    @property
    def extent(self) -> float:
        """The geometric mean of the image's sides."""
        sides = (self.image.spacing * self.image.size)[: self.image.dimension]
        return float(sides.prod() ** (1 / len(sides)))

    @property
    def voxel_size(self) -> float:
        """The geometric mean of a voxel's sides in the file."""
        across = self.image.voxels.size ** (1 / self.image.dimension) * self.image.reduction
        return float(self.extent / across)

    @property
    def pyramid(self) -> Pyramid:
        """The image at every resolution."""
        return self.derived(Pyramid, lambda: Pyramid(self.image, self._spacing or np.inf))

    def derived(self, key: Hashable, build: Callable[[], T]) -> T:
        """Something computed from the image, such as a pyramid, built once for all stages."""
        if key not in self._derived:
            self._derived[key] = build()
        return cast("T", self._derived[key])

    def from_lps(self, points_lps: np.ndarray) -> np.ndarray:
        """Bring points into the working frame; in 2D, onto the image's plane."""
        points = transform_points(self._lps_to_working, points_lps)
        points[..., self.image.dimension :] *= 0
        return points

    def to_lps(self, points: np.ndarray) -> np.ndarray:
        """Bring points back from the working frame."""
        return transform_points(self.working_to_lps, points)
