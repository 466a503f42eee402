"""Trapp's regression refinement (section 5.2): voxels near an estimate vote for a better one."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..core.checks import require, require_array
from ..core.parallel import ordered_map
from ..features.binary_tests import Descriptor
from ..learners.ferns import Ferns, grow_ferns
from .base import Estimate
from .fern_votes import agreed_points, fern_recipe
from .neighbourhoods import Neighbourhoods
from .scan import Scan
from .training import TrainingSet
from .upright import Settings, UprightScan, as_points, require_geometry

_MOST_ITERATIONS = 12
_SETTLED_VOXELS = 0.1


@dataclass(frozen=True)
class LocalFerns:
    """One ensemble for each landmark.

    Attributes:
        windows: For each landmark, how far from the estimate its voters lie along each axis.
        iterations: How often to refine; 0 is until the point settles.
    """

    descriptor: Descriptor
    ferns: list[Ferns]
    windows: np.ndarray
    dimension: int
    finest_spacing: float
    voters: int
    iterations: int
    confidence: float

    def __post_init__(self) -> None:
        require_array(self.windows, float, len(self.ferns))
        require_geometry(self.dimension, self.finest_spacing, *self.windows)
        expected = len(self.descriptor.pairs), self.dimension
        require(all(f.shape == expected and f.slopes is None for f in self.ferns), "ferns differ")
        require(
            1 <= self.voters <= 100_000 and 0 <= self.iterations <= 100 and self.confidence <= 1,
            "a setting is out of range",
        )

    @property
    def landmark_count(self) -> int:
        """The number of points that it expects and returns."""
        return len(self.ferns)

    @staticmethod
    def fit(training: TrainingSet, global_errors: np.ndarray) -> LocalFerns:
        """Learn from the neighbourhoods in which the global pass leaves its estimates."""
        settings, near = Settings(training), Neighbourhoods.sample(training, global_errors)
        recipe = fern_recipe(settings, "local_")

        def learn(landmark: int) -> Ferns:
            return grow_ferns(*near.of(landmark), recipe, training.random("local ferns", landmark))

        return LocalFerns(
            near.descriptor,
            list(training.map("Learning the refinement", learn, range(len(global_errors)))),
            near.windows,
            training.dimension,
            near.spacing,
            settings.count("voters"),
            settings.count("iterations"),
            float(settings["confidence"]),
        )

    def apply(self, scan: Scan, estimate: Estimate) -> Estimate:
        """Move each point to where the voxels around it agree, again and again."""
        upright = UprightScan.of(scan, self.finest_spacing)
        # The same voters every time, or a point would never come to rest.
        pattern = np.random.default_rng(0).uniform(-1, 1, (self.voters, self.dimension))

        def refine(landmark: int) -> np.ndarray:
            ferns, point = self.ferns[landmark], estimate.points[landmark, : self.dimension]
            for _ in range(self.iterations or _MOST_ITERATIONS):
                indices = upright.nearest(point + self.windows[landmark] * pattern)
                rows = ferns.locate(self.descriptor.bits(upright.table, indices))
                before = point
                (point,) = agreed_points(ferns, rows, upright.positions(indices), self.confidence)
                step = np.linalg.norm(point - before) / self.finest_spacing
                if not self.iterations and step < _SETTLED_VOXELS:
                    break
            return np.asarray(point)

        points = ordered_map(refine, range(self.landmark_count), scan.threads)
        return replace(estimate, points=as_points(np.array(list(points))))
