"""The global pass: edges anywhere in the image vote for the anatomy's centre, in a supposed pose.

The image is resampled once. A pose is tried by turning the forest's tests instead of the image.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core.checks import require, require_length
from ..core.parallel import ordered_map
from ..features.overview import Overview
from ..features.patches import Grid
from ..features.planes import ISOTROPIC_PLANES
from ..learners.voting_forest import VotingForest
from ..votes.modes import find_modes
from .alignment import FOLDS
from .local_voter import require_tests, trees_for
from .scan import Scan

# By dimension: pixels to the anatomy's length, which is also how far a test looks.
RESOLUTION = {2: 10, 3: 6}
_MOST_STRETCH = 1.45
_MOST_PIXELS = 8_000_000
_BANDWIDTH = 0.4  # lengths
# Votes for each pose, when few are tried and when many are.
THOROUGH_VOTES, QUICK_VOTES = 3200, 1200
_FEWEST_VOTERS = 400
_POSES_IN_A_BATCH = 24


def overview_of(scan: Scan, step: float) -> Overview:
    """At this pixel size, unless that is absurdly fine, with a rim that every test stays in."""
    while Overview.inner_grid(scan.image, step).count > _MOST_PIXELS:
        step *= 1.26
    rim = int(RESOLUTION[scan.image.dimension] * _MOST_STRETCH + 1)
    return scan.derived(("overview", step), lambda: Overview.of(scan.pyramid, step, rim))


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
        count: int = 1,
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each 3 x 3 frame, its best centres in turn, and their densities over the usual."""
        trees = trees_for(fold, len(self.forest.sizes))[: max(votes // _FEWEST_VOTERS, 2)]
        # More to look at takes more voters, so that the anatomy keeps its share of them.
        clutter = np.clip(overview.salience[-1] / self.usual_salience, 1, 6)
        voter_count = int(clutter * votes / len(trees))
        voters = overview.voters((np.arange(voter_count) + 0.5) / voter_count)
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
            return find_modes(cast, searched, _BANDWIDTH * resolution, count)

        found = list(ordered_map(search, range(0, len(frames), _POSES_IN_A_BATCH), threads))
        modes, densities = (np.concatenate(part) for part in zip(*found, strict=True))
        centres = overview.centre + modes.reshape(-1, 3) * overview.step
        return centres, densities.ravel() * clutter / self.usual_density
