"""The global pass: edges anywhere in the image vote for the anatomy's centre, in a supposed pose.

The image is resampled once. A pose is tried by turning the forest's tests instead of the image.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.checks import require, require_length
from ..core.image import Image
from ..core.parallel import ordered_map
from ..core.similarity import random_distortions, scale_of
from ..features.patches import Grid, resample
from ..features.planes import ISOTROPIC_PLANES, isotropic_planes
from ..features.pyramid import Pyramid
from ..kernels import kernel
from ..learners.trees import Growth
from ..learners.voting_forest import Voters, VotingForest
from ..votes.modes import find_modes
from .alignment import FOLDS
from .local_voter import require_tests, trees_for

# By dimension: pixels to the anatomy's length, which is also how far a test looks.
RESOLUTION = {2: 10, 3: 6}
_MOST_STRETCH = 1.45
MOST_PIXELS = 8_000_000
_FARTHEST_VOTER, _NEIGHBOURHOOD, _BANDWIDTH = 4, 1.5, 0.4  # lengths
# Rotation, scale and shear that the trees must tolerate: about the gaps between searched poses.
_POSE_ERROR = (0.125, 0.08, 0.03)
# Votes for each pose, when few are tried and when many are.
THOROUGH_VOTES, QUICK_VOTES = 3200, 1200
_FEWEST_VOTERS = 400
_POSES_IN_A_BATCH = 24


@dataclass(frozen=True)
class Overview:
    """A whole image, coarse and along the working frame's axes, with a rim to look into."""

    grid: Grid
    inner: Grid
    centre: np.ndarray
    step: float
    planes: np.ndarray
    salience: np.ndarray

    @staticmethod
    def of(pyramid: Pyramid, step: float) -> Overview:
        """Resample at this pixel size."""
        image = pyramid.image
        inner = Overview.inner_grid(image, step)
        rim = np.array(Grid.cube(_rim(image.dimension), image.dimension).half)
        grid = Grid(tuple((inner.half + rim).tolist()))
        centre = image.to_lps((image.size - 1) / 2)
        patch = resample(pyramid.level(step), grid, step * np.eye(3)[None], centre[None])[0]
        planes = isotropic_planes(patch, grid)
        inside = tuple(slice(r, size - r) for r, size in zip(rim, grid.size, strict=True))
        edges = planes[1].reshape(grid.size[::-1])[inside[::-1]].astype(np.float32)
        salience = np.cumsum((edges * edges * edges).ravel(), dtype=float)
        return Overview(grid, inner, centre, step, planes.reshape(1, -1), salience)

    @staticmethod
    def inner_grid(image: Image, step: float) -> Grid:
        """The pixels that cover the image."""
        half = np.abs(image.index_to_lps[:3, :3]) @ (image.size - 1) / (2 * step)
        return Grid(tuple(np.ceil(np.minimum(half, 2**19)).astype(int).tolist()))

    def voters(self, shares: np.ndarray) -> np.ndarray:
        """The pixels at these shares of the image's total edge strength."""
        return self.inner.pixels(np.searchsorted(self.salience, shares * self.salience[-1]))

    def offsets(self, tests: np.ndarray, turns: np.ndarray) -> np.ndarray:
        """The pool laid on the planes by each 3 x 3 matrix."""
        offsets = np.empty((len(turns), len(tests), 2), np.int32)
        places = np.ascontiguousarray(tests[:, 1:].reshape(-1, 3).T, np.float32)
        bases = np.repeat(tests[:, 0].astype(np.int32) * self.grid.count, 2)
        limit = np.float32(_rim(self.grid.dimension))
        strides = (self.grid.strides * (np.array(self.grid.half) > 0)).astype(np.int32)
        _turn_tests(
            places, bases, turns.astype(np.float32), strides, limit, offsets.reshape(len(turns), -1)
        )
        return offsets


def _rim(dimension: int) -> int:
    return int(RESOLUTION[dimension] * _MOST_STRETCH + 1)


@kernel
def _turn_tests(
    places: np.ndarray,
    bases: np.ndarray,
    turns: np.ndarray,
    strides: np.ndarray,
    limit: np.float32,
    out: np.ndarray,
) -> None:
    xs, ys, zs = places[0], places[1], places[2]
    for number in range(len(turns)):
        target = out[number]
        for n in range(len(bases)):
            target[n] = bases[n]
        for axis in range(3):
            a, b, c = turns[number, axis, 0], turns[number, axis, 1], turns[number, axis, 2]
            stride = strides[axis]
            for n in range(len(bases)):
                along = a * xs[n] + b * ys[n] + c * zs[n]
                along = max(-limit, along)
                along = min(limit, along)
                target[n] += np.int32(np.rint(along)) * stride


@dataclass(frozen=True)
class GlobalVoter:
    """Finds the anatomy's centre for each supposed rotation and size.

    Attributes:
        step: An overview's pixel size in the mean shape's frame.
        usual_salience: The training overviews' total edge strength.
        usual_density: That of the centre's peak in scans that the trees had not seen.
    """

    dimension: int
    step: float
    usual_salience: float
    tests: np.ndarray
    forest: VotingForest
    usual_density: float = 1.0

    def __post_init__(self) -> None:
        require_tests(self.tests, self.dimension, ISOTROPIC_PLANES, RESOLUTION[self.dimension])
        require_length(self.step, self.usual_salience / 1e6, self.usual_density)
        require(len(self.forest.sizes) >= FOLDS, "trees are missing")

    def centres(
        self,
        overview: Overview,
        frames: np.ndarray,
        votes: int,
        fold: int | None,
        threads: int | None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each 3 x 3 frame, the best centre, and its vote density over the usual one."""
        trees = trees_for(fold, len(self.forest.sizes))[: max(votes // _FEWEST_VOTERS, 2)]
        # More to look at takes more voters, so that the anatomy keeps its share of them.
        clutter = np.clip(overview.salience[-1] / self.usual_salience, 1, 6)
        count = int(clutter * votes / len(trees))
        voters = overview.voters((np.arange(count) + 0.5) / count)
        places, pixels = overview.grid.flat(voters), np.ascontiguousarray(voters.T, np.float32)
        resolution = RESOLUTION[self.dimension]
        searched = np.array(overview.inner.half) + np.array(
            Grid.cube(resolution // 2, self.dimension).half
        )

        def search(start: int) -> tuple[np.ndarray, np.ndarray]:
            turns = frames[start : start + _POSES_IN_A_BATCH] * (self.step / overview.step)
            offsets = overview.offsets(self.tests, turns)
            chosen = np.tile(trees, (len(turns), 1))
            cast = self.forest.vote(overview.planes, offsets, places, pixels, chosen, turns)
            return find_modes(cast, searched, _BANDWIDTH * resolution)

        found = list(ordered_map(search, range(0, len(frames), _POSES_IN_A_BATCH), threads))
        modes, densities = (np.concatenate(part) for part in zip(*found, strict=True))
        return overview.centre + modes[:, 0] * overview.step, densities[
            :, 0
        ] * clutter / self.usual_density


def draw_voters(
    overview: Overview,
    pose: np.ndarray,
    tests: np.ndarray,
    views: int,
    count: int,
    random: np.random.Generator,
) -> Voters:
    """Training pixels of one scan, each seen in one of several slightly wrong poses."""
    dimension = overview.grid.dimension
    resolution = RESOLUTION[dimension]
    wrong = random_distortions(random, views, dimension, *_POSE_ERROR)
    turns = pose[:3, :3] / scale_of(pose) @ wrong
    pixels = overview.voters(random.random(4 * count))
    steps = (pose[:3, 3] - overview.centre) / overview.step - pixels
    # Prefer the neighbourhood of the landmarks: what lies far off moves independently of them.
    remoteness = (steps**2).sum(axis=1) / (_NEIGHBOURHOOD * resolution) ** 2
    near = np.argsort(random.exponential(size=len(pixels)) * (1 + remoteness**2))[:count]
    view = random.integers(views, size=count, dtype=np.int32)
    targets = np.einsum("nij,nj->ni", np.linalg.inv(turns)[view], steps[near])[:, :dimension]
    offsets = overview.offsets(tests, turns)
    return Voters(
        overview.planes[0],
        offsets,
        overview.grid.flat(pixels[near]),
        view,
        targets.astype(np.float32),
    )


def join_voters(parts: Sequence[Voters]) -> Voters:
    """The pixels of several scans as one set."""
    starts = np.cumsum([0, *(len(part.planes) for part in parts)])
    first_views = np.cumsum([0, *(len(part.offsets) for part in parts)], dtype=np.int32)
    return Voters(
        np.concatenate([part.planes for part in parts]),
        np.concatenate([part.offsets for part in parts]),
        np.concatenate([part.places + start for part, start in zip(parts, starts, strict=False)]),
        np.concatenate(
            [part.views + first for part, first in zip(parts, first_views, strict=False)]
        ),
        np.concatenate([part.targets for part in parts]),
    )


def grow_global_tree(
    voters: Voters, samples: np.ndarray, random: np.random.Generator
) -> VotingForest:
    """One tree of the global forest."""
    resolution = RESOLUTION[voters.targets.shape[1]]
    growth = Growth(candidates=16, thresholds=2, judged_samples=128, min_leaf=6)
    return VotingForest.grow(
        voters, samples, 14, growth, _FARTHEST_VOTER * resolution, 0.25 * resolution, random
    )
