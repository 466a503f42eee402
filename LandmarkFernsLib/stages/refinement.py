"""A last, linear step from gradient histograms, whose errors are not those of the votes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..core.checks import require, require_array, require_length, require_range
from ..core.parallel import ordered_map
from ..core.similarity import scale_of
from ..features.descriptors import describe, descriptor_grid, descriptor_length, weighted
from ..features.patches import resample
from .base import Estimate
from .local_voter import batches
from .scan import Scan

SCALES: tuple[float, ...] = (0.5, 1.0, 2.0)
"""The descriptors' pixel sizes, in steps of the finest pass."""

EXPERTS: tuple[slice[int, int, None], ...] = (slice(0, 2), slice(1, 3), slice(2, 3))
"""The scales that each regression reads. Which of them helps most depends on the anatomy."""

USUAL_SHARES = np.array([0.4, 0.3, 0.15])


@dataclass(frozen=True)
class Expert:
    """For each landmark, a ridge regression from descriptors to the landmark.

    Attributes:
        templates: (landmarks, values), the mean training descriptors.
        weights: (fits, landmarks, values, 3): a fit for each fold while training, then their mean.
    """

    templates: np.ndarray
    weights: np.ndarray

    def __post_init__(self) -> None:
        require_array(self.templates, np.float32, None, None)
        require_array(self.weights, np.float32, None, *self.templates.shape, 3)
        require_range(self.templates, 0, 16)
        require_range(self.weights, -1e3, 1e3)
        require(len(self.weights), "weights are missing")


@dataclass(frozen=True)
class Advice:
    """The experts' steps [landmarks, experts, 3] in the mean's frame, and how odd places look."""

    steps: np.ndarray
    novelty: np.ndarray


@dataclass(frozen=True)
class Refinement:
    """Moves each point by a blend of the experts' steps.

    Attributes:
        step: The finest pass's pixel size in the mean shape's frame.
        shares: How much of each expert's step to take.
    """

    dimension: int
    step: float
    experts: list[Expert]
    shares: np.ndarray

    def __post_init__(self) -> None:
        for expert, scales in zip(self.experts, EXPERTS, strict=True):
            length = len(SCALES[scales]) * descriptor_length(self.dimension)
            require(expert.templates.shape == (self.landmark_count, length), "experts differ")
        require_array(self.shares, np.float64, len(EXPERTS))
        require_range(self.shares, 0, 3)
        require_length(self.step)

    @property
    def landmark_count(self) -> int:
        """See `Stage`."""
        return len(self.experts[0].templates)

    def averaged(self) -> Refinement:
        """For new scans, where no fold is held out."""
        experts = [replace(e, weights=e.weights.mean(axis=0, keepdims=True)) for e in self.experts]
        return replace(self, experts=experts)

    def apply(self, scan: Scan, estimate: Estimate) -> Estimate:
        """Ask the experts, and follow them."""
        return self.follow(self.advise(scan, estimate), estimate)

    def advise(self, scan: Scan, estimate: Estimate) -> Advice:
        """What each expert makes of the present points."""
        axes, pyramid = estimate.pose[:3, :3] * self.step, scan.pyramid
        grid = descriptor_grid(self.dimension)

        def look(batch: slice) -> np.ndarray:
            centres, parts = estimate.points[batch], []
            for scale in SCALES:
                level = pyramid.level(float(scale_of(axes)) * scale)
                patches = resample(
                    level, grid, np.tile(axes * scale, (len(centres), 1, 1)), centres
                )
                parts.append(describe(patches, self.dimension))
            return np.stack(parts, axis=1)

        runs = batches(self.landmark_count, grid)
        seen = weighted(np.concatenate(list(ordered_map(look, runs, scan.threads))), self.dimension)
        steps, novelty = [], []
        for expert, scales in zip(self.experts, EXPERTS, strict=True):
            difference = seen[:, scales].reshape(len(seen), -1) - expert.templates
            steps.append(difference[:, np.newaxis] @ expert.weights[estimate.fold or 0])
            novelty.append(np.linalg.norm(difference, axis=1))
        return Advice(np.concatenate(steps, axis=1) * self.step, np.array(novelty))

    def follow(self, advice: Advice, estimate: Estimate) -> Estimate:
        """Take the blended step."""
        moves = np.linalg.norm(advice.steps, axis=2).T
        cues = {f"move by expert {number}": move for number, move in enumerate(moves)}
        cues |= {f"novelty {number}": novelty for number, novelty in enumerate(advice.novelty)}
        points = estimate.points + self.shares @ advice.steps @ estimate.pose[:3, :3].T
        return replace(estimate, points=points, cues={**estimate.cues, **cues})
