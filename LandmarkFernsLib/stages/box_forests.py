"""swRRF (Stern et al., 2016) and the five forests that it is compared with."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..core.checks import require
from ..core.parallel import ordered_map
from ..features.summed_area import TableStack
from ..learners.box_forest import BoxTree, Phase, box_tests
from ..learners.trees import Growth
from ..votes.modes import find_modes
from .base import Estimate
from .scan import Scan
from .training import TrainingSet
from .upright import HAND_RADIUS, Settings, UprightScan, as_points, require_geometry

# Every scan's table is in memory during training, so they share this many voxels.
_ALL_VOXELS, _SCAN_VOXELS = 2**27, 2**22
_JUDGED_SAMPLES, _MIN_LEAF = 100, 3
# Fewer or more cases than these share the samples of so many.
_CASES_WORTH = 4, 32
_CANDIDATE_PLACES = 4
# In voxels: how near a vote must be to support a peak of the accumulator.
_BANDWIDTH = {2: 7.0, 3: 2.5}


@dataclass(frozen=True)
class BoxForests:
    """One forest for each landmark, which all voxels of the scan may vote through.

    Attributes:
        radius: R, in voxels.
        votes: What happens to votes longer than R: "pruned", "kept" or "weighted".
    """

    forests: list[list[BoxTree]]
    dimension: int
    finest_spacing: float
    radius: float
    votes: str
    stride: int

    def __post_init__(self) -> None:
        require_geometry(self.dimension, self.finest_spacing, self.radius)
        require(all(self.forests), "a forest has no trees")
        widths = {tree.votes.shape[1] for forest in self.forests for tree in forest}
        require(widths == {self.dimension}, "the votes are of another dimension")
        require(self.votes in ("pruned", "kept", "weighted"), "unknown treatment of votes")
        require(1 <= self.stride <= 64, "the stride is out of range")

    @property
    def landmark_count(self) -> int:
        """The number of points that it returns."""
        return len(self.forests)

    @staticmethod
    def fit(training: TrainingSet) -> BoxForests:
        """Grow every tree on samples of its own."""
        settings, dimension = Settings(training, HAND_RADIUS), training.dimension
        spacing = settings.spacing("spacing", min(_SCAN_VOXELS, _ALL_VOXELS / len(training.cases)))
        radius = max(settings.length("radius") / spacing, 2.0)

        def reduce(_number: int, scan: Scan) -> UprightScan:
            return UprightScan.of(scan, spacing)

        scans = list(training.map_scans("Reducing the scans", reduce, spacing))
        stack = TableStack([scan.table for scan in scans])
        origins = np.array([scan.origin for scan in scans])
        del scans
        points = (training.points[..., :dimension] - origins[:, np.newaxis]) / spacing
        sizes, (first, second) = stack.sizes[:, :dimension], _phases(settings, spacing, radius)
        cases_worth = int(np.clip(len(points), *_CASES_WORTH))
        anywhere = settings.samples("image_samples") * cases_worth
        # Without a first stage, a forest that samples the whole image samples nothing else.
        near = settings.samples("samples") * cases_worth if first.depth or not anywhere else 0

        def grow(task: int) -> BoxTree:
            landmark, random = task // settings.count("trees"), training.random("box tree", task)
            cases = np.resize(np.flatnonzero(np.isfinite(points[:, landmark, 0])), near + anywhere)
            centres = points[cases, landmark]
            places = random.uniform(-0.5, sizes[cases] - 0.5)
            places[:near] = centres[:near] + radius * _in_ball(random, near, dimension)
            indices = np.rint(places).astype(int)
            respond = stack.differences(stack.describe(indices, cases))
            phases = [(np.arange(near), first), (np.arange(near, len(cases)), second)]
            return BoxTree.grow(respond, centres - indices, phases, random)

        count = settings.count("trees")
        trees = list(training.map("Growing the forests", grow, range(points.shape[1] * count)))
        forests = [trees[start : start + count] for start in range(0, len(trees), count)]
        # At least a few voters lie within R of any place.
        stride = int(np.clip(radius // 2, 1, settings.count("stride")))
        return BoxForests(forests, dimension, spacing, radius, settings["votes"], stride)

    def apply(self, scan: Scan, estimate: Estimate) -> Estimate:
        """Place each landmark at its accumulator's maximum, whatever the estimate was."""
        upright = UprightScan.of(scan, self.finest_spacing)
        stack, lattice = TableStack([upright.table]), upright.lattice(self.stride)
        described, bandwidth = stack.describe(lattice), _BANDWIDTH[self.dimension]
        middle = (upright.size - 1) / 2

        def locate(landmark: int) -> np.ndarray:
            forest = self.forests[landmark]
            votes = self._votes(forest, stack, lattice, described)
            if self.votes != "pruned":
                return _peaks(votes, middle, middle, 2 * bandwidth, 1)[0][0]
            places, support = _peaks(votes, middle, middle, bandwidth, _CANDIDATE_PLACES)
            if self.stride > 1:
                # Only voxels within R can vote for a place, so asking them all is the dense vote.
                for number, place in enumerate(places):
                    near = upright.ball(upright.positions(place), self.radius * upright.spacing)
                    votes = self._votes(forest, stack, near, stack.describe(near))
                    found = _peaks(votes, place, np.full(self.dimension, bandwidth), bandwidth, 1)
                    (places[number],), (support[number],) = found
            return np.asarray(places[support.argmax()])

        indices = np.array(list(ordered_map(locate, range(self.landmark_count), scan.threads)))
        return replace(estimate, points=as_points(upright.positions(indices)))

    def _votes(
        self, forest: list[BoxTree], stack: TableStack, indices: np.ndarray, described: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Where the voxels vote, and with what weight (section 2.2)."""
        voters, places, weights = indices.astype(np.float32), [], []
        for tree in forest:
            lengths = tree.lengths / self.radius
            heard = lengths <= (1 if self.votes == "pruned" else np.inf)
            leaves = tree.leaves(stack, described, heard)
            voting = np.flatnonzero(heard[leaves])
            leaves = leaves[voting]
            places.append(tree.votes.take(leaves, axis=0) + voters.take(voting, axis=0))
            weight = np.exp(-lengths) if self.votes == "weighted" else np.ones_like(lengths)
            weights.append(weight[leaves])
        return np.concatenate(places), np.concatenate(weights)


def _phases(settings: Settings, spacing: float, radius: float) -> tuple[Phase, Phase]:
    training, depth = settings.training, settings.count("depth")
    short = settings.length("first_size") / spacing, radius
    wide = settings.length("size") / spacing, settings.length("offset") / spacing
    searched = np.minimum(short, wide).tolist() if settings["feature_scale"] == "searched" else None
    growth = Growth(
        settings.count("candidates"), settings.count("thresholds"), _JUDGED_SAMPLES, _MIN_LEAF
    )
    random = training.random("box tests")
    first_depth = min(settings.count("first_depth"), depth)
    return (
        Phase(box_tests(random, training.dimension, short), first_depth, growth),
        Phase(box_tests(random, training.dimension, wide, searched), depth, growth),
    )


def _in_ball(random: np.random.Generator, count: int, dimension: int) -> np.ndarray:
    directions = random.standard_normal((count, dimension))
    lengths = random.random((count, 1)) ** (1 / dimension)
    return np.asarray(directions * lengths / np.linalg.norm(directions, axis=1, keepdims=True))


def _peaks(
    votes: tuple[np.ndarray, np.ndarray],
    centre: np.ndarray,
    half_width: np.ndarray,
    bandwidth: float,
    count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The accumulator's highest places within a box, and their support."""
    (places, weights), dimension = votes, len(centre)
    cloud = np.zeros((1, 4, len(places)), np.float32)
    cloud[0, :dimension], cloud[0, 3] = (places - centre).T, weights
    modes, support = find_modes(cloud, np.pad(half_width, (0, 3 - dimension)), bandwidth, count)
    return centre + modes[0, :, :dimension], support[0]
