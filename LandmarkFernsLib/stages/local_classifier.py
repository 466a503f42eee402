"""Trapp's classification refinement (section 6.4.4): the densest landmark-like voxels."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from ..core.checks import require, require_array
from ..core.parallel import ordered_map
from ..features.binary_tests import Descriptor
from ..learners.bit_forest import BitForest
from .base import Estimate
from .fern_votes import robust_mean
from .neighbourhoods import Neighbourhoods
from .scan import Scan
from .training import TrainingSet
from .upright import Settings, UprightScan, as_points, require_geometry

_SEARCHED_WINDOWS = 3
_SEARCH_STEPS = {2: 32, 3: 10}
_DENSEST_SHARE = 0.1


@dataclass(frozen=True)
class LocalClassifier:
    """One forest for each landmark.

    Attributes:
        windows: For each landmark, how far off the estimate is expected to be.
    """

    descriptor: Descriptor
    forests: list[BitForest]
    windows: np.ndarray
    dimension: int
    finest_spacing: float
    positive_radius: float
    density_radius: float

    def __post_init__(self) -> None:
        require_array(self.windows, float, len(self.forests))
        lengths = self.finest_spacing, self.positive_radius, self.density_radius, *self.windows
        require_geometry(self.dimension, *lengths)
        require(
            {f.bit_count for f in self.forests} == {len(self.descriptor.pairs)}, "forests differ"
        )

    @property
    def landmark_count(self) -> int:
        """The number of points that it expects and returns."""
        return len(self.forests)

    @staticmethod
    def fit(training: TrainingSet, global_errors: np.ndarray) -> LocalClassifier:
        """Learn to tell the voxels at each landmark from those around it."""
        settings = Settings(training)
        radius = max(settings.length("positive_radius"), np.median(training.voxel_size))
        near = Neighbourhoods.sample(training, global_errors, close=radius)

        def learn(landmark: int) -> BitForest:
            bits, displacements = near.of(landmark)
            positive = np.linalg.norm(displacements, axis=1) < max(radius, near.spacing)
            random = training.random("classifier", landmark)
            return BitForest.grow(bits, positive, settings.count("trees"), random)

        return LocalClassifier(
            near.descriptor,
            list(training.map("Learning the classifiers", learn, range(len(global_errors)))),
            near.windows,
            training.dimension,
            near.spacing,
            float(radius),
            settings.length("density_radius"),
        )

    def apply(self, scan: Scan, estimate: Estimate) -> Estimate:
        """Move each point to the densest positive voxels near it, if there are any."""
        upright = UprightScan.of(scan, self.finest_spacing)

        def positives(landmark: int, centre: np.ndarray, radius: float) -> np.ndarray:
            stride = np.ceil(radius / self.finest_spacing / _SEARCH_STEPS[self.dimension])
            indices = upright.ball(centre, radius, int(stride))
            bits = self.descriptor.bits(upright.table, indices)
            return upright.positions(indices[self.forests[landmark].probability(bits) > 0.5])

        def refine(landmark: int) -> np.ndarray:
            point = estimate.points[landmark, : self.dimension]
            # The wide search is sparse, so a second, dense one goes over what it found.
            for radius in (_SEARCHED_WINDOWS * self.windows[landmark], 2 * self.positive_radius):
                found = positives(landmark, point, radius)
                if len(found):
                    point = densest_mean(found, self.density_radius)
            return np.asarray(point)

        points = ordered_map(refine, range(self.landmark_count), scan.threads)
        return replace(estimate, points=as_points(np.array(list(points))))


def densest_mean(points: np.ndarray, radius: float) -> np.ndarray:
    """The robust mean of the tenth of the points that have most others within `radius`."""
    density = KDTree(points).query_ball_point(points, radius, return_length=True)
    return robust_mean(points[density >= np.quantile(density, 1 - _DENSEST_SHARE)])
