"""What `auto` keeps of each training scan: jittered patches, so that a few cases look like many."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.similarity import random_distortions, scale_of
from ..features.descriptors import describe, descriptor_grid
from ..features.patches import Grid, resample, shade
from ..stages.alignment import Alignment
from ..stages.local_voter import batches, patch_grid
from ..stages.scan import Scan
from ..stages.training import TrainingSet

# Standard deviations of rotation (radians), log scale and shear. The coarsest pass must also cope
# with a pose that is still rough.
_ROUGH_JITTER, _JITTER = (0.14, 0.09, 0.04), (0.08, 0.05, 0.03)
# Those of a bias field, over the anatomy's length, and of the logarithm of a gamma-like curve.
_BIAS, _GAMMA = 0.06, 0.4
# In pixels, by dimension: the shifts over which a descriptor changes about linearly.
_LINEAR_RANGE = {2: 1.35, 3: 0.55}


class _Views(NamedTuple):
    """Where patches lie in a scan, and how they are shaded."""

    frames: np.ndarray
    centres: np.ndarray
    ramps: np.ndarray
    curves: np.ndarray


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
        shifts = examples.truths[chosen] = self._flatten(
            random.uniform(-0.5, 0.5, (len(chosen[0]), 3))
        )
        # Few cases show little of how anatomy varies, so they are bent more.
        jitter = np.array(_JITTER if number else _ROUGH_JITTER) * (
            1 + 0.7 / len(self.training.cases)
        )
        views = self._views(chosen[0], shifts * step, jitter, random)
        examples.values[chosen] = self._patches(views, patch_grid(self.training.dimension), step)

    def draw_descriptors(self, examples: Examples, step: float, expert: int) -> None:
        """Descriptors of places a little off each landmark."""
        random = self.training.random("descriptors", self.landmarks.start, self.case, expert)
        chosen = np.nonzero(examples.cases == self.case)
        dimension, grid = self.training.dimension, descriptor_grid(self.training.dimension)
        shifts = examples.truths[chosen] = self._flatten(
            random.normal(0, _LINEAR_RANGE[dimension], (len(chosen[0]), 3))
        )
        views = self._views(chosen[0], shifts * step, _JITTER, random)
        for run in batches(len(shifts), grid):
            patches = self._patches(_Views(*(values[run] for values in views)), grid, step)
            examples.values[chosen[0][run], chosen[1][run]] = describe(patches, dimension)

    def _flatten(self, vectors: np.ndarray) -> np.ndarray:
        vectors[:, self.training.dimension :] = 0
        return vectors

    def _views(
        self,
        rows: np.ndarray,
        shifts: np.ndarray,
        jitter: Iterable[float],
        random: np.random.Generator,
    ) -> _Views:
        distortions = random_distortions(random, len(rows), self.training.dimension, *jitter)
        frames = self.alignment.poses[self.case, :3, :3] @ distortions
        points = self.training.points[self.case, self.landmarks.start + rows]
        return _Views(
            frames,
            points - np.einsum("nij,nj->ni", frames, shifts),
            random.normal(0, _BIAS / self.alignment.length, (len(rows), 3)),
            np.exp(random.normal(0, _GAMMA, len(rows))),
        )

    def _patches(self, views: _Views, grid: Grid, step: float) -> np.ndarray:
        level = self.scan.pyramid.level(step * float(scale_of(self.alignment.poses[self.case])))
        patches = resample(level, grid, views.frames * step, views.centres)
        shade(patches, grid, views.ramps * step, views.curves)
        return patches
