"""What `auto` keeps of each training scan: jittered patches, so that a few cases look like many."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core.similarity import random_distortions, scale_of
from ..features.patches import resample
from ..stages.alignment import Alignment
from ..stages.local_voter import X, batches, patch_grid
from ..stages.refinement import EXPERTS, SCALES, descriptors_at
from ..stages.scan import Scan
from ..stages.training import TrainingSet

# Standard deviations of rotation (radians), log scale and shear. The coarsest pass must also cope
# with a pose that is still rough.
_ROUGH_JITTER, _JITTER = (0.14, 0.09, 0.04), (X.get("ang", 0.08), 0.05, 0.03)
# In pixels, by dimension: the shifts over which a descriptor changes about linearly.
_LINEAR_RANGE = {2: X.get("sig", 1.35), 3: X.get("sig", 0.55)}


@dataclass(frozen=True)
class Examples:
    """Views of some landmarks, filled in as the scans stream by.

    Attributes:
        cases: (landmarks, examples), the case that each is drawn from.
        values: (landmarks, examples, values), a patch or a descriptor.
        truths: (landmarks, examples, 3), where the landmark lies in it, in pixels.
    """

    cases: np.ndarray
    values: np.ndarray
    truths: np.ndarray

    @staticmethod
    def planned(
        training: TrainingSet, landmarks: range, count: int, length: int, dtype: type, purpose: str
    ) -> Examples:
        """Room for `count` examples of each landmark, dealt evenly to the cases that have it."""
        placed = np.isfinite(training.points[..., 0])
        cases = [
            np.resize(
                training.random(purpose, landmark).permutation(np.flatnonzero(placed[:, landmark])),
                count,
            )
            for landmark in landmarks
        ]
        shape = (len(landmarks), count)
        return Examples(np.array(cases), np.empty((*shape, length), dtype), np.empty((*shape, 3)))


@dataclass(frozen=True)
class Sampler:
    """Draws the examples of some landmarks from one scan."""

    training: TrainingSet
    alignment: Alignment
    landmarks: range
    case: int
    scan: Scan

    def draw_patches(self, examples: Examples, step: float, number: int) -> None:
        """Patches for the voters of one pass."""
        random = self.training.random("patches", self.landmarks.start, self.case, number)
        chosen = np.nonzero(examples.cases == self.case)
        shifts = random.uniform(-0.5, 0.5, (len(chosen[0]), 3))
        axes, centres = self._place(
            examples, chosen, shifts, step, _JITTER if number else _ROUGH_JITTER, random
        )
        level = self.scan.pyramid.level(step * self._scale)
        examples.values[chosen] = resample(
            level, patch_grid(self.training.dimension), axes, centres
        )

    def draw_descriptors(self, examples: Examples, step: float, expert: int) -> None:
        """Descriptors of places a little off each landmark."""
        random = self.training.random("descriptors", self.landmarks.start, self.case, expert)
        chosen = np.nonzero(examples.cases == self.case)
        scales = SCALES[EXPERTS[expert]]
        spread = _LINEAR_RANGE[self.training.dimension] * scales[0]
        shifts = random.normal(0, spread, (len(chosen[0]), 3))
        axes, centres = self._place(examples, chosen, shifts, step, _JITTER, random)
        for run in batches(len(centres), patch_grid(self.training.dimension)):
            found = descriptors_at(self.scan.pyramid, axes[run], centres[run], scales)
            examples.values[chosen[0][run], chosen[1][run]] = found.reshape(len(found), -1)

    @property
    def _scale(self) -> float:
        return float(scale_of(self.alignment.poses[self.case]))

    def _place(
        self,
        examples: Examples,
        chosen: tuple[np.ndarray, ...],
        shifts: np.ndarray,
        step: float,
        jitter: tuple[float, float, float],
        random: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        dimension = self.training.dimension
        shifts[:, dimension:] = 0
        examples.truths[chosen] = shifts
        distortions = random_distortions(random, len(shifts), dimension, *jitter)
        axes = step * self.alignment.poses[self.case, :3, :3] @ distortions
        points = self.training.points[self.case, self.landmarks.start + chosen[0]]
        return axes, points - np.einsum("nij,nj->ni", axes, shifts)
