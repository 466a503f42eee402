"""One look at each case before any learning: its geometry, and mistakes that need no model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.case import Case, Finding
from .scan import Scan

RAS_FLIP = np.array([-1, -1, 1])
RAS_MESSAGE = "the points fit the image only as RAS, but their file was read as LPS, or the reverse"

_THUMBNAIL_SIDES = {2: (1, 64, 64), 3: (16, 16, 16)}
_SAME_IMAGE = 0.9999


@dataclass(frozen=True)
class Surveyed:
    """One case.

    Attributes:
        points: In the working frame; NaN where unplaced or outside the image.
        thumbnail: A few voxels, scaled so that the product of two is their correlation.
    """

    points: np.ndarray
    working_to_lps: np.ndarray
    dimension: int
    voxel_size: float
    extent: float
    mm_per_unit: float | None
    thumbnail: np.ndarray
    findings: tuple[Finding, ...]

    @staticmethod
    def of(case: Case) -> Surveyed:
        """Read the image as cheaply as it can be read."""
        scan = Scan(case.image, np.inf)
        image, positions = scan.image, case.training_positions
        points, slack = scan.from_lps(positions), 2 * scan.voxel_size
        outside = image.distance_outside(points) > slack
        flipped_outside = image.distance_outside(scan.from_lps(positions * RAS_FLIP)) > slack
        labels = tuple(np.array(case.landmarks.labels, object)[outside])
        if outside.sum() > 0.5 * np.isfinite(points[:, 0]).sum():
            fits_flipped = flipped_outside.sum() <= 0.2 * outside.sum()
            message = RAS_MESSAGE if fits_flipped else "most points lie outside the image"
            findings = [Finding(case.name, (), f"{message}; the case was left out")]
            outside[:] = True
        else:
            findings = [
                Finding(case.name, (label,), "lies outside the image, and was left out")
                for label in labels
            ]
        points[outside] = np.nan
        sides = zip(image.voxels.shape, _THUMBNAIL_SIDES[image.dimension], strict=True)
        voxels = image.voxels[
            np.ix_(*((np.arange(n) * 2 + 1) * size // (2 * n) for size, n in sides))
        ]
        thumbnail = np.nan_to_num(voxels.ravel().astype(float), posinf=0, neginf=0)
        thumbnail -= thumbnail.mean()
        thumbnail /= np.linalg.norm(thumbnail) or 1
        return Surveyed(
            points,
            scan.working_to_lps,
            image.dimension,
            scan.voxel_size,
            scan.extent,
            image.mm_per_unit,
            thumbnail.astype(np.float32),
            tuple(findings),
        )


def duplicates(surveyed: Sequence[Surveyed]) -> Iterator[tuple[int, int, str]]:
    """Each case that repeats an earlier one, that one, and what they share."""
    thumbnails = np.array([one.thumbnail for one in surveyed])
    first_with_points: dict[bytes, int] = {}
    for number, one in enumerate(surveyed):
        same_points = first_with_points.setdefault(one.points.round(4).tobytes(), number)
        same_image = np.flatnonzero(thumbnails[:number] @ one.thumbnail > _SAME_IMAGE)
        if len(same_image):
            yield number, int(same_image[0]), "image"
        elif same_points != number:
            yield number, same_points, "points"
