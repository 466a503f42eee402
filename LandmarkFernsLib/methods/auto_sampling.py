"""What `auto` keeps of each training scan: jittered patches, so that a few cases look like many."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..core.similarity import random_distortions, scale_of
from ..features.descriptors import describe, descriptor_grid, descriptor_length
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


@dataclass(frozen=True)
class Examples:
    """Views of some landmarks, planned at once and filled in as the scans stream by.

    Attributes:
        cases: (landmarks, examples), the case that each is drawn from. The arrays below have these
            two axes first.
        truths: Where the landmark lies in the view, in pixels.
        axes: A pixel's steps in the scan, which with `centres` place the view.
        ramps: With `curves`, how it is shaded.
        values: Its patch, or that patch's descriptor.
        spacings: For each case, a pixel's size in its scan.
    """

    grid: Grid
    cases: np.ndarray
    truths: np.ndarray
    axes: np.ndarray
    centres: np.ndarray
    ramps: np.ndarray
    curves: np.ndarray
    values: np.ndarray
    spacings: np.ndarray

    def _patches_of(self, case: int, scan: Scan) -> Iterator[tuple[tuple, np.ndarray]]:
        """The patches that are drawn from one scan, a few at a time, with their index."""
        rows, columns = np.nonzero(self.cases == case)
        level = scan.pyramid.level(float(self.spacings[case]))
        for run in batches(len(rows), self.grid):
            index = rows[run], columns[run]
            patches = resample(level, self.grid, self.axes[index], self.centres[index])
            shade(patches, self.grid, self.ramps[index], self.curves[index])
            yield index, patches

    def keep_patches(self, case: int, scan: Scan) -> None:
        """Fill in one case's patches."""
        for index, patches in self._patches_of(case, scan):
            self.values[index] = patches

    def keep_descriptors(self, case: int, scan: Scan) -> None:
        """Fill in one case's descriptors."""
        for index, patches in self._patches_of(case, scan):
            self.values[index] = describe(patches, self.grid.dimension)


@dataclass(frozen=True)
class Sampler:
    """Plans the examples of some landmarks."""

    training: TrainingSet
    alignment: Alignment
    landmarks: range

    def for_voters(self, count: int, step: float, number: int) -> Examples:
        """Patches for the voters of one pass."""
        random = self.training.random("patches", self.landmarks.start, number)
        grid, shape = patch_grid(self.training.dimension), (len(self.landmarks), count)
        # Few cases show little of how anatomy varies, so they are bent more.
        boldness = 1 + 0.7 / len(self.training.cases)
        jitter = boldness * np.array(_JITTER if number else _ROUGH_JITTER)
        truths = random.uniform(-0.5, 0.5, (*shape, 3))
        values = np.empty((*shape, grid.count), np.uint16)
        return self._plan(grid, step, truths, jitter, values, random)

    def for_expert(self, count: int, step: float, number: int) -> Examples:
        """Descriptors of places a little off each landmark."""
        random = self.training.random("descriptors", self.landmarks.start, number)
        dimension, shape = self.training.dimension, (len(self.landmarks), count)
        truths = random.normal(0, _LINEAR_RANGE[dimension], (*shape, 3))
        values = np.empty((*shape, descriptor_length(dimension)), np.uint8)
        return self._plan(descriptor_grid(dimension), step, truths, _JITTER, values, random)

    def _plan(
        self,
        grid: Grid,
        step: float,
        truths: np.ndarray,
        jitter: Iterable[float],
        values: np.ndarray,
        random: np.random.Generator,
    ) -> Examples:
        points, poses = self.training.points[:, self.landmarks], self.alignment.poses
        # A landmark's examples are dealt evenly to the cases that have it.
        having = (np.flatnonzero(placed) for placed in np.isfinite(points[..., 0]).T)
        cases = np.array([np.resize(random.permutation(some), values.shape[1]) for some in having])
        truths[..., grid.dimension :] = 0
        distortions = random_distortions(random, cases.size, grid.dimension, *jitter)
        axes = poses[cases, :3, :3] @ distortions.reshape(*cases.shape, 3, 3) * step
        targets = points[cases, np.arange(len(cases))[:, np.newaxis]]
        return Examples(
            grid,
            cases,
            truths,
            axes,
            targets - np.einsum("lnij,lnj->lni", axes, truths),
            random.normal(0, _BIAS * step / self.alignment.length, truths.shape),
            np.exp(random.normal(0, _GAMMA, cases.shape)),
            values,
            step * scale_of(poses),
        )
