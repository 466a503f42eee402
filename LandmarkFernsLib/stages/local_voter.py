"""For each landmark, a forest that votes for it from a patch at one resolution."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ..core.checks import require, require_array, require_length, require_range
from ..core.parallel import ordered_map
from ..core.similarity import scale_of
from ..features.patches import Grid, resample
from ..features.planes import oriented_planes, plane_count
from ..learners.trees import Growth
from ..learners.voting_forest import POOL_SIZE, VotingForest, empty_table, some_rows, tabulate
from ..votes.modes import find_modes
from .alignment import FOLDS, learning_mask
from .scan import Scan

# In pixels, by dimension: how far voters lie from the landmark, and how far they look.
VOTER_RADIUS = {2: 9, 3: 4}
LOOK_RADIUS = {2: 16, 3: 6}
_BANDWIDTH = {2: 4.0, 3: 2.5}
_LEAF_BLUR, _WELL_SEEN = 0.15, 0.6  # Of the voters' radius.
_BATCH_PIXELS = 56_000
_DENSITY_PATCHES, _LEAST_DENSITY = 100, 1e-6
# With no case to hold out: how dense votes are on a new scan, relative to a training scan.
UNSEEN_SHARE = 0.35


@cache
def patch_grid(dimension: int) -> Grid:
    """The patch that holds every voter and all that it looks at."""
    return Grid.cube(VOTER_RADIUS[dimension] + LOOK_RADIUS[dimension], dimension)


def draw_tests(
    random: np.random.Generator, dimension: int, planes: int, reach: int, ball: bool = False
) -> np.ndarray:
    """A pool of int8[tests, 7]: a plane, then two places in it. Near places are likelier."""
    tests = np.zeros((POOL_SIZE, 7), np.int8)
    tests[:, 0] = random.integers(planes, size=POOL_SIZE)
    reaches = reach * random.uniform(0.25, 1, (POOL_SIZE, 1, 1))
    places = np.zeros((POOL_SIZE, 2, 3))
    places[..., :dimension] = random.uniform(-1, 1, (POOL_SIZE, 2, dimension)) * reaches
    if ball:
        places *= reach / np.maximum(np.linalg.norm(places, axis=2, keepdims=True), reach)
    tests[:, 1:] = np.rint(places).reshape(-1, 6)
    return tests


def require_tests(tests: np.ndarray, dimension: int, planes: int, reach: int) -> None:
    """Refuse a stored pool that looks outside its planes."""
    require_array(tests, np.int8, POOL_SIZE, 7)
    require_range(tests[:, 0], 0, planes - 1)
    require_range(tests[:, 1:], -reach, reach)
    require(dimension == 3 or not tests[:, [3, 6]].any(), "a 2D test looks out of its plane")


def flat_offsets(tests: np.ndarray, grid: Grid) -> np.ndarray:
    """The pool as int32[1, tests, 2] offsets into the planes of a patch."""
    offsets = tests[:, 1:].reshape(-1, 2, 3) @ grid.strides + tests[:, :1].astype(int) * grid.count
    return offsets[np.newaxis].astype(np.int32)


def trees_for(fold: int | None, count: int) -> np.ndarray:
    """All trees, or those that never saw this fold: tree t leaves out fold t modulo FOLDS."""
    return np.arange(count) if fold is None else np.arange(fold, count, FOLDS)


@dataclass(frozen=True)
class LocalVoter:
    """Votes for landmarks near given places.

    Attributes:
        step: A patch's pixel size in the mean shape's frame.
        forest: The trees of the first landmark, then those of the second, and so on.
        usual_density: For each landmark, that of its peak in scans that the trees had not seen.
    """

    dimension: int
    step: float
    tests: np.ndarray
    forest: VotingForest
    usual_density: np.ndarray

    def __post_init__(self) -> None:
        dimension = self.dimension
        require_tests(self.tests, dimension, plane_count(dimension), LOOK_RADIUS[dimension])
        require_array(self.usual_density, np.float64, None)
        require_range(self.usual_density, _LEAST_DENSITY, 1)
        require_length(self.step)
        trees, left_over = divmod(len(self.forest.sizes), self.landmark_count)
        require(trees >= FOLDS and not left_over, "trees are missing")

    @property
    def landmark_count(self) -> int:
        """The number of landmarks that it has trees for."""
        return len(self.usual_density)

    @property
    def reach(self) -> float:
        """How far from a patch's centre a landmark is still well seen, in the mean's frame."""
        return _WELL_SEEN * VOTER_RADIUS[self.dimension] * self.step

    @cached_property
    def _offsets(self) -> np.ndarray:
        return flat_offsets(self.tests, patch_grid(self.dimension))

    def peaks(
        self,
        scan: Scan,
        landmarks: np.ndarray,
        frames: np.ndarray,
        centres: np.ndarray,
        count: int,
        fold: int | None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Vote peaks [patches, count, 3] in patches with these 3 x 3 frames, and their evidence.

        Evidence is a peak's density over the landmark's usual one; a peak out of view has none.
        """
        grid, pyramid = patch_grid(self.dimension), scan.pyramid
        axes = np.broadcast_to(frames * self.step, (len(centres), 3, 3))
        spacings = scale_of(axes)
        tree_count = len(self.forest.sizes) // self.landmark_count
        trees = landmarks[:, np.newaxis] * tree_count + trees_for(fold, tree_count)

        def search(batch: slice) -> tuple[np.ndarray, np.ndarray]:
            level = pyramid.level(float(spacings[batch].mean()))
            planes = oriented_planes(resample(level, grid, axes[batch], centres[batch]), grid)
            return _peaks(self.forest, planes, self._offsets, trees[batch], self.dimension, count)

        found = list(ordered_map(search, batches(len(centres), grid), scan.threads))
        modes, densities = (np.concatenate(part) for part in zip(*found, strict=True))
        peaks = centres[:, np.newaxis] + modes @ axes.mT
        in_view = scan.image.distance_outside(peaks) < spacings[:, np.newaxis]
        return peaks, in_view * densities / self.usual_density[landmarks, np.newaxis]


@cache
def _voters(dimension: int) -> tuple[np.ndarray, np.ndarray]:
    pixels = Grid.cube(VOTER_RADIUS[dimension], dimension).ball()
    pixels = pixels[pixels.sum(axis=1) % 2 == 0]  # Neighbours tell much the same.
    return patch_grid(dimension).flat(pixels), np.ascontiguousarray(pixels.T, np.float32)


def _peaks(
    forest: VotingForest,
    planes: np.ndarray,
    offsets: np.ndarray,
    trees: np.ndarray,
    dimension: int,
    count: int,
) -> tuple[np.ndarray, np.ndarray]:
    flat = planes.reshape(len(planes), -1)
    votes = forest.vote(flat, offsets, *_voters(dimension), trees, np.eye(3)[np.newaxis])
    searched = np.array(Grid.cube(2 * VOTER_RADIUS[dimension], dimension).half)
    return find_modes(votes, searched, _BANDWIDTH[dimension], count)


def batches(count: int, grid: Grid) -> Sequence[slice]:
    """Runs of patches whose planes fit the processor's cache: one, or an even number of equals."""
    runs = -(-count // (_BATCH_PIXELS // grid.count))
    runs += runs % 2 if runs > 1 else 0
    return [slice(run * count // runs, (run + 1) * count // runs) for run in range(runs)]


def learn_landmark(
    patches: np.ndarray,
    truths: np.ndarray,
    folds: np.ndarray,
    tests: np.ndarray,
    dimension: int,
    trees: int,
    samples: int,
    depth: int,
    growth: Growth,
    random: np.random.Generator,
) -> tuple[VotingForest, float]:
    """One landmark's trees and usual density, from patches in which it lies at `truths`."""
    grid, radius = patch_grid(dimension), VOTER_RADIUS[dimension]
    ball, offsets = Grid.cube(radius, dimension).ball(), flat_offsets(tests, grid)
    # The trees share a table of twice as many voters as each of them learns from.
    each = min(2 * samples // len(patches), len(ball))
    pixels = ball[np.sort(random.random((len(patches), len(ball))).argsort()[:, :each])]
    table, places = empty_table(len(patches) * each), grid.flat(pixels)
    for run in batches(len(patches), grid):
        planes = oriented_planes(patches[run], grid)
        tabulate(planes.reshape(len(planes), -1), offsets, places[run], table, run.start * each)
    seen = (np.repeat(learning_mask(folds, tree % FOLDS), each) for tree in range(trees))
    forest = VotingForest.grow(
        table,
        (truths[:, np.newaxis] - pixels).reshape(-1, 3),
        (some_rows(mask, samples, random) for mask in seen),
        depth,
        growth,
        radius + 1.0,
        _LEAF_BLUR * radius,
        random,
    )
    tried = slice(_DENSITY_PATCHES)
    strangers = np.array([trees_for(fold % FOLDS, trees) for fold in folds[tried].tolist()])
    density = np.median(
        _peaks(forest, oriented_planes(patches[tried], grid), offsets, strangers, dimension, 1)[1]
    )
    if folds.min() == folds.max():
        density *= UNSEEN_SHARE
    return forest, max(float(density), _LEAST_DENSITY)
