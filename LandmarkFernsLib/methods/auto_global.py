"""Learning the global pass of `auto` from the streamed scans."""

from dataclasses import replace

import numpy as np

from ..core.similarity import random_distortions, scale_of
from ..features.overview import Overview
from ..features.planes import ISOTROPIC_PLANES
from ..learners.trees import Growth
from ..learners.voting_forest import VotingForest, empty_table, some_rows, tabulate
from ..stages.alignment import FOLDS, Alignment, learning_mask
from ..stages.global_voter import RESOLUTION, THOROUGH_VOTES, GlobalVoter, overview_of
from ..stages.local_voter import UNSEEN_SHARE, draw_tests
from ..stages.scan import Scan
from ..stages.training import TrainingSet

_SCANS, _DENSITY_SCANS, _VIEWS, _ROWS = 120, 30, 400, 128_000
_TREES, _SAMPLES, _DEPTH = 8, 80_000, 14
_GROWTH = Growth(candidates=64, thresholds=1, judged_samples=128, min_leaf=6)
_FARTHEST_VOTER, _NEIGHBOURHOOD, _LEAF_BLUR = 4, 1.5, 0.25  # lengths
# Rotation, scale and shear that the trees must tolerate: about the gaps between searched poses.
_POSE_ERROR = (0.125, 0.08, 0.03)


class GlobalLearner:
    """Is shown each scan, from any thread, and then learns."""

    def __init__(self, training: TrainingSet, alignment: Alignment) -> None:
        self._training, self._alignment = training, alignment
        self._resolution = RESOLUTION[training.dimension]
        self._step = alignment.length / self._resolution
        self._tests = draw_tests(
            training.random("global tests"),
            training.dimension,
            ISOTROPIC_PLANES,
            self._resolution,
            ball=True,
        )
        self._cases = (
            training.random("overviews").permutation(len(training.cases))[:_SCANS].tolist()
        )
        views = _VIEWS // len(self._cases)
        self._targets = np.empty((len(self._cases), views, _ROWS // (len(self._cases) * views), 3))
        self._table = empty_table(self._targets[..., 0].size)
        self._salience = np.empty(len(self._cases))
        self._overviews: dict[int, Overview] = {}

    def look(self, case: int, scan: Scan) -> None:
        """Draw pixels of one scan, each seen in one of several slightly wrong poses."""
        if case not in self._cases:
            return
        number, pose = self._cases.index(case), self._alignment.poses[case]
        random, (views, each, _) = self._training.random("overview", case), self._targets[0].shape
        overview = overview_of(scan, self._step * float(scale_of(pose)))
        wrong = random_distortions(random, views, self._training.dimension, *_POSE_ERROR)
        turns = pose[:3, :3] / scale_of(pose) @ wrong
        pixels = overview.voters(random.random(4 * views * each))
        steps = (pose[:3, 3] - overview.centre) / overview.step - pixels
        # Prefer the neighbourhood of the landmarks: what lies far off moves independently of them.
        remoteness = (steps**2).sum(axis=1) / (_NEIGHBOURHOOD * self._resolution) ** 2
        near = np.argsort(random.exponential(size=len(pixels)) * (1 + remoteness**2))
        near = random.permutation(near[: views * each]).reshape(views, each)
        offsets, places = overview.offsets(self._tests, turns), overview.grid.flat(pixels[near])
        tabulate(overview.planes, offsets, places, self._table, number * views * each)
        self._targets[number] = steps[near] @ np.linalg.inv(turns).mT
        self._salience[number] = overview.salience[-1]
        if number < _DENSITY_SCANS:
            self._overviews[case] = overview

    def learn(self) -> GlobalVoter:
        """The voter. Tree t never sees fold t modulo FOLDS."""
        training, poses, folds = self._training, self._alignment.poses, self._alignment.folds
        row_folds = np.repeat(folds[self._cases], self._targets[0, ..., 0].size)

        def grow(tree: int) -> VotingForest:
            random = training.random("global tree", tree)
            return VotingForest.grow(
                self._table,
                self._targets.reshape(-1, 3),
                [some_rows(learning_mask(row_folds, tree % FOLDS), _SAMPLES, random)],
                _DEPTH,
                _GROWTH,
                _FARTHEST_VOTER * self._resolution,
                _LEAF_BLUR * self._resolution,
                random,
            )

        forest = VotingForest.join(list(training.map("Learning the pose", grow, range(_TREES))))
        salience = max(float(np.median(self._salience)), 1.0)
        voter = GlobalVoter(training.dimension, self._step, salience, self._tests, forest)
        densities = [
            voter.centres(
                overview, poses[np.newaxis, case, :3, :3], THOROUGH_VOTES, folds[case] % FOLDS, 1
            )[1]
            for case, overview in self._overviews.items()
        ]
        share = 1 if folds.max() >= 0 else UNSEEN_SHARE
        return replace(voter, usual_density=max(float(np.median(densities)) * share, 1e-6))
