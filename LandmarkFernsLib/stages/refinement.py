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

_MOST_EXPERTS = 16


@dataclass(frozen=True)
class Expert:
    """For each landmark, a ridge regression from the descriptor at one scale to the landmark.

    Attributes:
        step: The descriptor's pixel size in the mean shape's frame.
        templates: (landmarks, values), the mean training descriptors.
        weights: (fits, landmarks, dimension, values), giving pixels: a fit for each fold while
            training, then their mean.
    """

    step: float
    templates: np.ndarray
    weights: np.ndarray

    def __post_init__(self) -> None:
        require_length(self.step)
        require_array(self.templates, np.float32, None, None)
        landmarks, values = self.templates.shape
        require_array(self.weights, np.float32, None, landmarks, None, values)
        require_range(self.templates, 0, 16)
        require_range(self.weights, -1e3, 1e3)
        require(len(self.weights), "weights are missing")

    def advise(self, scan: Scan, estimate: Estimate) -> tuple[np.ndarray, np.ndarray]:
        """The step to each landmark in the mean's frame, and how unlike its template it looks."""
        dimension, centres = self.weights.shape[2], estimate.points
        axes = np.tile(estimate.pose[:3, :3] * self.step, (len(centres), 1, 1))
        grid, level = descriptor_grid(dimension), scan.pyramid.level(float(scale_of(axes[0])))
        seen = ordered_map(
            lambda run: describe(resample(level, grid, axes[run], centres[run]), dimension),
            batches(len(centres), grid),
            scan.threads,
        )
        difference = weighted(np.concatenate(list(seen)), dimension) - self.templates
        steps = np.einsum("ldv,lv->ld", self.weights[estimate.fold or 0], difference)
        return steps * self.step, np.sqrt(np.einsum("lv,lv->l", difference, difference))


@dataclass(frozen=True)
class Advice:
    """The experts' steps [landmarks, experts, dimension], and novelty [experts, landmarks]."""

    steps: np.ndarray
    novelty: np.ndarray


@dataclass(frozen=True)
class Refinement:
    """Moves each point by a blend of the experts' steps.

    Attributes:
        shares: (landmarks, experts, dimension, dimension), how much of each step to take. Which
            scale helps most depends on the landmark, and on the direction.
    """

    dimension: int
    experts: list[Expert]
    shares: np.ndarray

    def __post_init__(self) -> None:
        dimension = self.dimension
        require(0 < len(self.experts) <= _MOST_EXPERTS, "experts are missing or too many")
        require_array(self.shares, np.float64, None, len(self.experts), dimension, dimension)
        require_range(self.shares, -3, 3)
        shapes = {expert.weights.shape[1:] for expert in self.experts}
        expected = self.landmark_count, dimension, descriptor_length(dimension)
        require(shapes == {expected}, "experts differ")

    @property
    def landmark_count(self) -> int:
        """See `Stage`."""
        return len(self.shares)

    def averaged(self) -> Refinement:
        """For new scans, where no fold is held out."""
        experts = [replace(e, weights=e.weights.mean(axis=0, keepdims=True)) for e in self.experts]
        return replace(self, experts=experts)

    def apply(self, scan: Scan, estimate: Estimate) -> Estimate:
        """Ask the experts, and follow them."""
        return self.follow(self.advise(scan, estimate), estimate)

    def advise(self, scan: Scan, estimate: Estimate) -> Advice:
        """What each expert makes of the present points."""
        steps, novelty = zip(*(e.advise(scan, estimate) for e in self.experts), strict=True)
        return Advice(np.stack(steps, axis=1), np.array(novelty))

    def follow(self, advice: Advice, estimate: Estimate) -> Estimate:
        """Take the blended step."""
        moves = np.linalg.norm(advice.steps, axis=2).T
        cues = {f"move by expert {number}": move for number, move in enumerate(moves)}
        cues |= {f"novelty {number}": novelty for number, novelty in enumerate(advice.novelty)}
        steps = np.einsum("leij,lej->li", self.shares, advice.steps)
        points = estimate.points + steps @ estimate.pose[:3, : self.dimension].T
        return replace(estimate, points=points, cues={**estimate.cues, **cues})
