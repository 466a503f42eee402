"""Learning the locating stages of `auto` from the streamed scans."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.similarity import angles_between, even_rotations, scale_of
from ..features.descriptors import descriptor_length, weighted
from ..features.planes import plane_count
from ..learners.ridge import cross_fitted_ridge
from ..learners.voting_forest import VotingForest
from ..stages import local_voter
from ..stages.alignment import FOLDS, Alignment
from ..stages.local_passes import LocalPasses
from ..stages.local_voter import LocalVoter, draw_tests, patch_grid
from ..stages.pose_search import ROTATIONS, PoseSearch
from ..stages.refinement import Expert, Refinement
from ..stages.scan import Scan
from ..stages.shape_model import ShapeModel
from ..stages.training import TrainingSet
from .auto_global import GlobalLearner
from .auto_plan import Plan
from .auto_sampling import Examples, Sampler
from .blending import usual_shares

# Landmarks are learned in groups whose examples fit in this much memory.
_EXAMPLE_BYTES = 2**30
_RIDGE_PENALTY = 1.5e-4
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
        landmark_bytes += len(plan.expert_steps) * plan.descriptors * descriptor_length(dimension)
        group = max(_EXAMPLE_BYTES // landmark_bytes, 1)
        global_learner = GlobalLearner(training, alignment)
        learned: list[_Learned] = []
        for start in range(0, count, group):
            landmarks = range(start, min(start + group, count))
            learned += self._learn_group(landmarks, None if start else global_learner)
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
            global_learner.learn(),
            voters[0],
            ShapeModel.fit(alignment, np.arange(len(training.cases)), dimension),
            self._usual_frames(),
            float(np.median(training.extent / scale_of(alignment.poses))),
            self.finest_spacing,
        )
        experts = []
        for number, step in enumerate(plan.expert_steps):
            templates, weights = zip(*(one.experts[number] for one in learned), strict=True)
            experts.append(Expert(step, np.array(templates), np.stack(weights, axis=1)))
        refinement = Refinement(
            dimension, experts, usual_shares(len(training.cases), count, len(experts), dimension)
        )
        return search, LocalPasses(voters[1:], search.shape, plan.views), refinement

    @property
    def finest_spacing(self) -> float:
        """The largest voxels that the last pass loses nothing by."""
        return 1.2 * self.plan.steps[-1]

    @cached_property
    def _tests(self) -> list[np.ndarray]:
        random, dimension = self.training.random("tests"), self.training.dimension
        reach = local_voter.LOOK_RADIUS[dimension]
        return [
            draw_tests(random, dimension, plane_count(dimension), reach) for _ in self.plan.steps
        ]

    def _learn_group(
        self, landmarks: range, global_learner: GlobalLearner | None
    ) -> list[_Learned]:
        training, plan, dimension = self.training, self.plan, self.training.dimension
        sampler = Sampler(training, self.alignment, landmarks)
        patches = [sampler.for_voters(plan.patches, step, n) for n, step in enumerate(plan.steps)]
        descriptors = [
            sampler.for_expert(plan.descriptors, step, n)
            for n, step in enumerate(plan.expert_steps)
        ]

        def sample(case: int, scan: Scan) -> None:
            scan.require_detail(self.finest_spacing * float(scale_of(self.alignment.poses[case])))
            for examples in descriptors:
                examples.keep_descriptors(case, scan)
            for examples in reversed(patches):
                examples.keep_patches(case, scan)
            if global_learner:
                global_learner.look(case, scan)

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
        dimension, folds = self.training.dimension, self.alignment.folds
        features = weighted(examples.values[row], dimension)
        template = features.mean(axis=0)
        return template, cross_fitted_ridge(
            features - template,
            examples.truths[row, :, :dimension],
            folds[examples.cases[row]],
            FOLDS if folds.max() >= 0 else 1,
            _RIDGE_PENALTY,
        )

    def _usual_frames(self) -> np.ndarray:
        """The usual pose alone if nearly all scans lie near it; else every rotation."""
        poses, dimension = self.alignment.poses[~self.alignment.mirrored], self.training.dimension
        rotations = poses[:, :3, :3] / scale_of(poses)[:, np.newaxis, np.newaxis]
        upright = np.eye(3)[np.newaxis]
        if np.mean(angles_between(rotations, upright) < _NEAR_USUAL) >= 0.8:
            return upright
        return even_rotations(dimension, ROTATIONS[dimension])
