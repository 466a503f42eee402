"""Where the landmarks lie relative to each other: used to choose and to judge, never to smooth."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.checks import require, require_array, require_length, require_range
from ..core.similarity import fit_similarity
from ..learners.low_rank import left_out_residuals
from .alignment import Alignment, pose_hold

_RANK = 48
_SMOOTH_MODES = 16
# As shares of the anatomy's length: smooth deformations that a few cases cannot rule out, the
# distance over which they act, and how far a point strays by itself.
_SMOOTH_SPREAD, _SMOOTH_RANGE, _OWN_SPREAD = 0.04, 0.6, 0.025
_TAIL = 6.0
_EVIDENCE_POWER = 3.0
_NO_PEAK_SCORE = -7.0
_ROUNDS = 5


@dataclass(frozen=True)
class ShapeModel:
    """A low-rank Gaussian over the landmarks' departures from the mean shape.

    Attributes:
        modes: (landmarks, 3, rank), each scaled to one standard deviation.
        length: The anatomy's size, as in `Alignment`.
    """

    mean: np.ndarray
    modes: np.ndarray
    length: float

    def __post_init__(self) -> None:
        require_array(self.mean, np.float64, None, 3)
        require_array(self.modes, np.float32, len(self.mean), 3, None)
        require_length(self.length)
        require_range(self.mean, -1e3 * self.length, 1e3 * self.length)
        require_range(self.modes, -100 * self.length, 100 * self.length)
        require(self.modes.shape[2] <= _RANK, "a shape has too many modes")

    @staticmethod
    def fit(alignment: Alignment, cases: np.ndarray, dimension: int) -> ShapeModel:
        """From the chosen cases, widened so that one case is enough."""
        mean, length = alignment.mean, alignment.length
        departures = np.nan_to_num(alignment.shapes[cases] - mean)
        sizes = np.linalg.norm(departures, axis=2)
        departures[sizes > 4 * np.median(sizes, axis=0) + 0.1 * length] = 0  # Annotation slips.
        seen = departures.reshape(len(departures), -1).T / np.sqrt(len(departures))
        gaps = np.linalg.norm(mean[:, np.newaxis] - mean, axis=2) / (_SMOOTH_RANGE * length)
        variances, fields = np.linalg.eigh(np.exp(-0.5 * gaps**2) + 1 + mean @ mean.T / length**2)
        smooth = (fields * np.sqrt(np.maximum(variances, 0)))[:, -_SMOOTH_MODES:]
        # The mean of very few cases is itself off, and they show no spread to make up for that.
        spread = _SMOOTH_SPREAD * (1 + 1 / len(departures) ** 2)
        unseen = np.kron(smooth * spread * length, np.eye(3)[:, :dimension])
        directions, spreads, _ = np.linalg.svd(np.hstack([seen, unseen]), full_matrices=False)
        modes = (directions * spreads)[:, :_RANK].reshape(len(mean), 3, -1)
        return ShapeModel(mean, modes.astype(np.float32), length)

    @cached_property
    def _holds(self) -> dict[int, float]:
        least = 0.1 * self.length
        return {d: max(pose_hold(self.mean, self.length, d), least) for d in (2, 3)}

    def hold(self, dimension: int) -> float:
        """How firmly an earlier pose holds a fit to these landmarks; see `fit_similarity`."""
        return self._holds[dimension]

    def refit(self, pose: np.ndarray, points: np.ndarray, dimension: int) -> np.ndarray:
        """The pose that better points suggest."""
        weights = np.ones(len(points))
        return fit_similarity(
            self.mean, points, weights, pose[:3, :3], self.hold(dimension), dimension
        )

    def expect(self, points: np.ndarray, trust: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's position and 3 x 3 precision as the other, trusted points imply them."""
        own = _OWN_SPREAD * self.length
        residuals, precisions = left_out_residuals(self.modes, own, points - self.mean, trust)
        return points - residuals, precisions

    def choose(self, peaks: np.ndarray, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One of each landmark's peaks [landmarks, peaks, 3], judged jointly, and its evidence.

        A landmark with no plausible peak goes where the others expect it, with no evidence.
        """
        rows = np.arange(len(peaks))
        appeal = _EVIDENCE_POWER * np.log(np.minimum(evidence, 1.5) + 1e-9)
        points, trust, choice = self.mean, np.zeros(len(peaks)), None
        for _ in range(_ROUNDS):
            expected, precisions = self.expect(points, trust)
            surprise = squared_surprise(peaks - expected[:, np.newaxis], precisions)
            scores = appeal + (_TAIL + 3) / 2 * np.log(plausibility(surprise))
            best = scores.argmax(axis=1)
            found = scores[rows, best] > _NO_PEAK_SCORE
            points = np.where(found[:, np.newaxis], peaks[rows, best], expected)
            support = evidence[rows, best] * found
            trust = np.minimum(support, 1) ** 2 / (1 + (surprise[rows, best] / 12) ** 2)
            choice, previous = np.where(found, best, -1), choice
            if np.array_equal(choice, previous):
                break
        return points, support


def plausibility(surprise: np.ndarray) -> np.ndarray:
    """From 1 towards 0, and slowly, as in Student's t: anatomy has heavy tails."""
    return np.asarray(1 / (1 + surprise / _TAIL))


def squared_surprise(departures: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """Squared Mahalanobis lengths of departures[landmarks, n, 3]."""
    return np.asarray(((departures @ precisions) * departures).sum(axis=-1))
