"""Learning the locating stages of `auto` from the streamed scans."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.similarity import angles_between, even_rotations, scale_of
from ..features.descriptors import descriptor_length, weighted
from ..features.planes import ISOTROPIC_PLANES, plane_count
from ..learners.ridge import cross_fitted_ridge
from ..learners.voting_forest import Voters, VotingForest
from ..stages import global_voter, local_voter
from ..stages.alignment import FOLDS, Alignment, learning_mask
from ..stages.global_voter import GlobalVoter, Overview
from ..stages.local_passes import LocalPasses
from ..stages.local_voter import LocalVoter, draw_tests, patch_grid
from ..stages.pose_search import ROTATIONS, PoseSearch
from ..stages.refinement import EXPERTS, SCALES, USUAL_SHARES, Expert, Refinement
from ..stages.scan import Scan
from ..stages.shape_model import ShapeModel
from ..stages.training import TrainingSet
from .auto_plan import Plan
from .auto_sampling import Examples, Sampler

# Landmarks are learned in groups whose examples fit in this much memory.
_EXAMPLE_BYTES = 2**30
_OVERVIEWS, _GLOBAL_VIEWS, _GLOBAL_SAMPLES, _GLOBAL_TREES = 120, 400, 80_000, 8
_RIDGE_PENALTY = 3e-4
_NEAR_USUAL = 0.45  # radians


@dataclass(frozen=True)
class _Learned:
    """All that is learned of one landmark."""

    forests: list[VotingForest]
    densities: list[float]
    experts: list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class AutoLearner:
    """Reads each scan once for every group of landmarks, and trains one landmark to a thread."""

    training: TrainingSet
    alignment: Alignment
    plan: Plan

    def learn(self) -> tuple[PoseSearch, LocalPasses, Refinement]:
        """The stages, in order. Every learner has parts that never saw each fold."""
        training, alignment, plan = self.training, self.alignment, self.plan
        dimension, count = training.dimension, training.points.shape[1]
        landmark_bytes = 2 * len(plan.steps) * plan.patches * patch_grid(dimension).count
        landmark_bytes += plan.descriptors * sum(self._expert_lengths)
        group = max(_EXAMPLE_BYTES // landmark_bytes, 1)
        overviews: dict[int, tuple[Voters, Overview]] = {}
        learned: list[_Learned] = []
        for start in range(0, count, group):
            learned += self._learn_group(range(start, min(start + group, count)), overviews)
        voters = [
            LocalVoter(
                dimension,
                step,
                self._tests[number],
                VotingForest.join([one.forests[number] for one in learned]),
                np.array([one.densities[number] for one in learned]),
            )
            for number, step in enumerate(plan.steps)
        ]
        search = PoseSearch(
            self._learn_global(overviews),
            voters[0],
            ShapeModel.fit(alignment, np.arange(len(training.cases)), dimension),
            self._usual_frames(),
            float(np.median(training.extent / scale_of(alignment.poses))),
            self.finest_spacing,
        )
        experts = []
        for fits in zip(*(one.experts for one in learned), strict=True):
            templates, weights = zip(*fits, strict=True)
            experts.append(Expert(np.array(templates), np.stack(weights, axis=1)))
        # From one case, a regression cannot tell a shift from a difference in anatomy.
        shares = USUAL_SHARES * (0.5 if len(training.cases) == 1 else 1)
        refinement = Refinement(dimension, plan.steps[-1], experts, shares)
        return search, LocalPasses(voters[1:], search.shape, plan.views), refinement

    @property
    def finest_spacing(self) -> float:
        """The largest voxels that the last pass loses nothing by."""
        return 1.2 * self.plan.steps[-1]

    @property
    def _expert_lengths(self) -> list[int]:
        return [len(SCALES[s]) * descriptor_length(self.training.dimension) for s in EXPERTS]

    @cached_property
    def _tests(self) -> list[np.ndarray]:
        random, dimension = self.training.random("tests"), self.training.dimension
        reach = local_voter.LOOK_RADIUS[dimension]
        return [
            draw_tests(random, dimension, plane_count(dimension), reach) for _ in self.plan.steps
        ]

    @cached_property
    def _global_tests(self) -> np.ndarray:
        dimension = self.training.dimension
        reach = global_voter.RESOLUTION[dimension]
        return draw_tests(
            self.training.random("global tests"), dimension, ISOTROPIC_PLANES, reach, ball=True
        )

    def _learn_group(
        self, landmarks: range, overviews: dict[int, tuple[Voters, Overview]]
    ) -> list[_Learned]:
        training, plan, dimension = self.training, self.plan, self.training.dimension
        patches = [
            Examples.planned(
                training,
                landmarks,
                plan.patches,
                patch_grid(dimension).count,
                np.uint16,
                f"pass {number}",
            )
            for number in range(len(plan.steps))
        ]
        descriptors = [
            Examples.planned(
                training, landmarks, plan.descriptors, length, np.uint8, f"expert {number}"
            )
            for number, length in enumerate(self._expert_lengths)
        ]
        overviewed = training.random("overviews").permutation(len(training.cases))[:_OVERVIEWS]

        def sample(case: int, scan: Scan) -> None:
            scan.require_detail(self.finest_spacing * float(scale_of(self.alignment.poses[case])))
            sampler = Sampler(training, self.alignment, landmarks, case, scan)
            for number, examples in enumerate(descriptors):
                sampler.draw_descriptors(examples, plan.steps[-1], number)
            for number in reversed(range(len(plan.steps))):
                sampler.draw_patches(patches[number], plan.steps[number], number)
            if case in overviewed and case not in overviews:
                overviews[case] = self._draw_overview(case, scan, len(overviewed))

        def learn(row: int) -> _Learned:
            passes = [
                local_voter.learn_landmark(
                    examples.values[row],
                    examples.truths[row],
                    self.alignment.folds[examples.cases[row]],
                    self._tests[number],
                    dimension,
                    plan.trees,
                    plan.samples,
                    plan.depth,
                    plan.growth,
                    training.random("trees", landmarks[row], number),
                )
                for number, examples in enumerate(patches)
            ]
            return _Learned(
                [forest for forest, _ in passes],
                [density for _, density in passes],
                [self._learn_ridge(examples, row) for examples in descriptors],
            )

        list(training.map_scans("Sampling the scans", sample, self.finest_spacing))
        return list(training.map("Learning the landmarks", learn, range(len(landmarks))))

    def _learn_ridge(self, examples: Examples, row: int) -> tuple[np.ndarray, np.ndarray]:
        dimension, values = self.training.dimension, examples.values[row]
        features = weighted(values.reshape(-1, descriptor_length(dimension)), dimension)
        features = features.reshape(values.shape)
        template = features.mean(axis=0)
        folds = self.alignment.folds
        fits = range(FOLDS if folds.max() >= 0 else 1)
        kept = [learning_mask(folds[examples.cases[row]], fold) for fold in fits]
        return template, cross_fitted_ridge(
            features - template, examples.truths[row], kept, _RIDGE_PENALTY
        )

    @property
    def _global_step(self) -> float:
        return self.alignment.length / global_voter.RESOLUTION[self.training.dimension]

    def _draw_overview(self, case: int, scan: Scan, scans: int) -> tuple[Voters, Overview]:
        pose, random = self.alignment.poses[case], self.training.random("overview", case)
        overview = Overview.of(scan.pyramid, self._global_step * float(scale_of(pose)))
        voters = global_voter.draw_voters(
            overview,
            pose,
            self._global_tests,
            _GLOBAL_VIEWS // scans,
            2 * _GLOBAL_SAMPLES // scans,
            random,
        )
        return voters, overview

    def _learn_global(self, overviews: dict[int, tuple[Voters, Overview]]) -> GlobalVoter:
        cases = sorted(overviews)
        voters = global_voter.join_voters([overviews[case][0] for case in cases])
        folds = np.repeat(self.alignment.folds[cases], len(voters.places) // len(cases))

        def grow(tree: int) -> VotingForest:
            random = self.training.random("global tree", tree)
            seen = np.flatnonzero(learning_mask(folds, tree % FOLDS))
            return global_voter.grow_global_tree(
                voters, random.permutation(seen)[:_GLOBAL_SAMPLES], random
            )

        forest = VotingForest.join(
            list(self.training.map("Learning the pose", grow, range(_GLOBAL_TREES)))
        )
        salience = max(float(np.median([overviews[case][1].salience[-1] for case in cases])), 1.0)
        voter = GlobalVoter(
            self.training.dimension, self._global_step, salience, self._global_tests, forest
        )
        poses, held_out = self.alignment.poses, self.alignment.folds
        densities = [
            voter.centres(
                overviews[case][1],
                poses[np.newaxis, case, :3, :3],
                global_voter.THOROUGH_VOTES,
                held_out[case] % FOLDS,
                1,
            )[1]
            for case in cases[:30]
        ]
        share = 1 if held_out.max() >= 0 else local_voter.UNSEEN_SHARE
        return replace(voter, usual_density=max(float(np.median(densities)) * share, 1e-6))

    def _usual_frames(self) -> np.ndarray:
        """The usual pose alone if nearly all scans lie near it; else every rotation."""
        poses, dimension = self.alignment.poses[~self.alignment.mirrored], self.training.dimension
        rotations = poses[:, :3, :3] / scale_of(poses)[:, np.newaxis, np.newaxis]
        upright = np.eye(3)[np.newaxis]
        if np.mean(angles_between(rotations, upright) < _NEAR_USUAL) >= 0.8:
            return upright
        return even_rotations(dimension, ROTATIONS[dimension])
