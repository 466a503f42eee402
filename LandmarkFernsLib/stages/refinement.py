"""A last, linear step from gradient histograms, whose errors are not those of the votes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..core.checks import require, require_array
from ..core.parallel import ordered_map
from ..core.similarity import scale_of
from ..features.descriptors import describe, descriptor_length, weighted
from .base import Estimate
from .local_voter import X, batches, patch_grid
from .scan import Scan


@dataclass(frozen=True)
class Refinement:
    """Per-landmark ridge regression from a descriptor to the landmark.

    Attributes:
        step: A descriptor's pixel size in the mean shape's frame.
        templates: (landmarks, values), the mean training descriptors.
        weights: (fits, landmarks, values, 3); one fit for each fold while training, then their mean.
    """

    dimension: int
    step: float
    templates: np.ndarray
    weights: np.ndarray

    def __post_init__(self) -> None:
        require_array(self.templates, np.float32, None, descriptor_length(self.dimension))
        require_array(self.weights, np.float32, None, *self.templates.shape, 3)
        require(0 < self.step < np.inf and len(self.weights), "a step is out of range")

    @property
    def landmark_count(self) -> int:
        """See `Stage`."""
        return len(self.templates)

    def averaged(self) -> Refinement:
        """For new scans, where no fold is held out."""
        return replace(self, weights=self.weights.mean(axis=0, keepdims=True))

    def apply(self, scan: Scan, estimate: Estimate) -> Estimate:
        """Move each point part of the way that the regression suggests."""
        axes = estimate.pose[:3, :3] * self.step
        spacing = float(scale_of(axes))

        def look(batch: slice) -> np.ndarray:
            centres = estimate.points[batch]
            return describe(scan.pyramid, np.tile(axes, (len(centres), 1, 1)), centres, spacing)

        runs = batches(self.landmark_count, patch_grid(self.dimension))
        seen = weighted(np.concatenate(list(ordered_map(look, runs, scan.threads))), self.dimension)
        novelty = seen - self.templates
        steps = (novelty[:, np.newaxis] @ self.weights[estimate.fold or 0])[:, 0]
        cues = {
            "move refined": np.linalg.norm(steps, axis=1) * self.step,
            "novelty": np.linalg.norm(novelty, axis=1),
        }
        points = estimate.points + X.get("share", 0.55) * steps @ axes.T
        return replace(estimate, points=points, cues={**estimate.cues, **cues})
