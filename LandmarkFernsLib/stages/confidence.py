"""How sure each point is, and whether the scan looks like the training images at all."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..core.checks import require, require_array, require_range
from ..core.geometry import transform_points
from ..core.image import Image
from ..core.landmarks import UNRECOGNISED, Status
from ..core.similarity import scale_of
from .base import Estimate
from .evidence import cues_named, point_evidence, scan_evidence
from .scan import Scan
from .shape_model import ShapeModel, squared_surprise

# Evidence is 1 for an ordinary scan. In cross-validation other anatomy stayed under 0.3, and noisy
# or cropped scans over 0.6.
_FOREIGN, _UNFAMILIAR = 0.34, 0.6
_FAINT_POINT = 0.4
_BORDER, _USELESS_RADIUS = 0.03, 0.25  # lengths


@dataclass(frozen=True)
class Signs:
    """What one estimate shows of its own errors.

    Attributes:
        cues: (landmarks, cues), on scales where the logarithm of the error is about linear in them.
        evidence: For each landmark, that of all passes.
        scan_evidence: The same for the scan, over the landmarks in view.
        novelty: How unlike its template each place looks.
        expected: Where the other landmarks put each one.
    """

    cues: np.ndarray
    evidence: np.ndarray
    scan_evidence: float
    novelty: np.ndarray
    expected: np.ndarray

    @staticmethod
    def of(image: Image, estimate: Estimate, shape: ShapeModel) -> Signs:
        """Gather the stages' cues, and judge the points against each other."""
        evidence, overall = point_evidence(estimate), scan_evidence(image, estimate)
        points = transform_points(np.linalg.inv(estimate.pose), estimate.points)
        expected, precisions = shape.expect(points, np.minimum(evidence, 1) ** 2)
        surprise = squared_surprise((points - expected)[:, np.newaxis], precisions)[:, 0]
        novelties = np.log1p(cues_named(estimate, "novelty"), dtype=float)
        cues = [
            *np.log(cues_named(estimate, "evidence") + 0.1),
            *np.log(cues_named(estimate, "move") / shape.length + 0.005),
            *novelties,
            np.log1p(surprise),
            np.full(len(points), np.log(overall + 0.1)),
        ]
        expected = transform_points(estimate.pose, expected)
        return Signs(np.array(cues).T, evidence, overall, novelties.mean(axis=0), expected)


@dataclass(frozen=True)
class RadiusModel:
    """The 90% radius as a log-linear function of the cues, in the mean shape's frame.

    Attributes:
        known: Which landmarks had enough held-out cases for their radius to mean something.
        review_radius: A larger `urgency` needs review.
        usual_radius: For each landmark, the median on held-out cases.
        review_novelty: A place that looks stranger than this needs review, whatever its radius.
    """

    slopes: np.ndarray
    intercepts: np.ndarray
    known: np.ndarray
    review_radius: float
    usual_radius: np.ndarray
    review_novelty: np.ndarray

    def __post_init__(self) -> None:
        require_array(self.slopes, np.float64, None)
        require_array(self.intercepts, np.float64, None)
        require_array(self.known, bool, len(self.intercepts))
        require_array(self.review_novelty, np.float64, len(self.intercepts))
        require_array(self.usual_radius, np.float64, len(self.intercepts))
        require_range(self.usual_radius, 1e-30, 1e30)

    def radius(self, cues: np.ndarray) -> np.ndarray:
        """For cues[..., landmarks, cues]."""
        return np.asarray(np.exp(np.clip(cues @ self.slopes + self.intercepts, -50, 50)))


def urgency(radii: np.ndarray, usual_radius: np.ndarray) -> np.ndarray:
    """Radii [..., landmarks] as review sees them.

    A clear scan earns no discount: its least sure points remain the likeliest to be wrong, and the
    finished model finds every scan a little clearer than its held-out parts did.
    """
    clarity = np.exp(np.log(radii / usual_radius).mean(axis=-1, keepdims=True))
    return np.asarray(radii / np.minimum(clarity, 1))


@dataclass(frozen=True)
class Confidence:
    """Gives each point its radius and status. Without a radius model, all need review."""

    dimension: int
    shape: ShapeModel
    radii: RadiusModel | None

    def __post_init__(self) -> None:
        require(not self.radii or len(self.radii.known) == self.landmark_count, "radii are missing")

    @property
    def landmark_count(self) -> int:
        """See `Stage`."""
        return len(self.shape.mean)

    def apply(self, scan: Scan, estimate: Estimate) -> Estimate:
        """Judge the scan, then each point."""
        signs, scale = Signs.of(scan.image, estimate, self.shape), float(scale_of(estimate.pose))
        if signs.scan_evidence < _FOREIGN:
            return replace(
                estimate,
                status=(Status.NOT_FOUND,) * self.landmark_count,
                notes=(UNRECOGNISED,),
                recognised=False,
                doubt=100.0,
            )
        border = _BORDER * self.shape.length * scale
        expected_outside = scan.image.distance_outside(signs.expected)
        faint = signs.evidence < _FAINT_POINT
        absent = (expected_outside > border) & (signs.evidence < _UNFAMILIAR)
        points = np.where(absent[:, np.newaxis], signs.expected, estimate.points)
        absent |= scan.image.distance_outside(points) > border
        doubtful = faint | (expected_outside > 0) | (scan.image.distance_outside(points) > 0)
        notes, radius, doubt = estimate.notes, None, 1 / signs.scan_evidence
        if signs.scan_evidence < _UNFAMILIAR:
            notes += ("the scan looks unlike the training scans, so its radii may be too small",)
            doubtful[:] = True
        if self.radii is None:
            notes += (
                "too few cases were annotated to know the error, so every point needs review",
            )
            doubtful[:] = True
        else:
            radius = self.radii.radius(signs.cues)
            doubtful |= ~self.radii.known | (radius > _USELESS_RADIUS * self.shape.length)
            doubtful |= urgency(radius, self.radii.usual_radius) > self.radii.review_radius
            doubtful |= signs.novelty > self.radii.review_novelty
            doubt *= float(np.sqrt(np.mean(np.minimum(radius / self.radii.usual_radius, 10) ** 2)))
            radius = np.where(self.radii.known & ~absent, radius * scale, np.nan)
        status = tuple(
            Status.NOT_FOUND if gone else Status.REVIEW if unsure else Status.OK
            for gone, unsure in zip(absent, doubtful, strict=True)
        )
        return replace(
            estimate, points=points, radius=radius, status=status, notes=notes, doubt=doubt
        )
