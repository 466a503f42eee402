"""Every training case predicted by learners that never saw it, and the radii that this supports."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..core.image import Image
from ..core.similarity import scale_of
from ..stages.alignment import FOLDS, Alignment
from ..stages.base import Estimate
from ..stages.confidence import RadiusModel, Signs, urgency
from ..stages.local_passes import LocalPasses
from ..stages.pose_search import PoseSearch
from ..stages.refinement import Advice, Refinement
from ..stages.scan import Scan
from ..stages.shape_model import ShapeModel
from ..stages.training import TrainingSet
from .blending import fitted_shares

COVERAGE, _FEW_SCANS_MARGIN = 0.9, 0.25
_GROSS = 8.0  # times a landmark's median error
_REVIEWED_SHARE, _STRANGE_SHARE = 0.17, 0.01
_FEWEST_CASES, _FEWEST_POINTS = FOLDS, 20
# A landmark's own level of error is believed as if it had this many more cases like the average.
_PRIOR_CASES = 2.0


@dataclass(frozen=True)
class HeldOut:
    """Predictions for the training cases; every array is indexed by case, then landmark.

    Attributes:
        points: In each case's working frame.
        scales: From the mean shape's frame to each case's.
        errors: From the annotations, in the mean shape's frame; NaN where there is none.
        independent: Where the annotation is a person's own, and so can measure an error.
    """

    points: np.ndarray
    scales: np.ndarray
    cues: np.ndarray
    scan_evidence: np.ndarray
    novelty: np.ndarray
    errors: np.ndarray
    independent: np.ndarray

    @staticmethod
    def predict(
        training: TrainingSet,
        alignment: Alignment,
        search: PoseSearch,
        passes: LocalPasses,
        refinement: Refinement,
    ) -> tuple[HeldOut, Refinement]:
        """Run the stages on each case, and blend the refinement's experts to suit the misses."""
        shapes = [
            ShapeModel.fit(alignment, alignment.folds != fold, training.dimension)
            for fold in range(FOLDS)
        ]
        stages = [(replace(search, shape=shape), replace(passes, shape=shape)) for shape in shapes]

        def vote(case: int, scan: Scan) -> tuple[Estimate, Advice, Image]:
            fold = int(alignment.folds[case])
            estimate = Estimate(alignment.mean, fold=fold)
            for stage in stages[fold]:
                estimate = stage.apply(scan, estimate)
            outline = replace(scan.image, voxels=np.broadcast_to(0, scan.image.voxels.shape))
            return estimate, refinement.advise(scan, estimate), outline

        voted = list(training.map_scans("Measuring the error", vote, search.finest_spacing))
        poses = np.array([estimate.pose for estimate, _, _ in voted])
        misses = training.points - [estimate.points for estimate, _, _ in voted]
        steps = np.array([advice.steps for _, advice, _ in voted])
        misses = (misses @ np.linalg.inv(poses[:, :3, :3]).mT)[..., : training.dimension]
        # The blend is learned too, so each fold is measured with that of the others.
        *blends, refinement = (
            replace(refinement, shares=fitted_shares(steps[kept], misses[kept]))
            for kept in (alignment.folds != fold for fold in range(FOLDS + 1))
        )
        estimates = [
            blends[fold].follow(advice, estimate)
            for (estimate, advice, _), fold in zip(voted, alignment.folds, strict=True)
        ]
        signs = [
            Signs.of(outline, estimate, shapes[fold])
            for estimate, (_, _, outline), fold in zip(
                estimates, voted, alignment.folds, strict=True
            )
        ]
        points = np.array([estimate.points for estimate in estimates])
        errors = (
            np.linalg.norm(points - training.points, axis=2)
            / scale_of(alignment.poses)[:, np.newaxis]
        )
        by_hand = np.array([np.isfinite(case.true_positions[:, 0]) for case in training.cases])
        placed = np.isfinite(errors)
        # A landmark seen in one fold alone was learned from the very cases that would test it.
        folds_seen = sum(placed[alignment.folds == fold].any(axis=0) for fold in range(FOLDS))
        held_out = HeldOut(
            points,
            scale_of(poses),
            np.array([sign.cues for sign in signs]),
            np.array([sign.scan_evidence for sign in signs]),
            np.array([sign.novelty for sign in signs]),
            errors,
            by_hand & placed & (folds_seen > 1),
        )
        return held_out, refinement

    def ordinary(self) -> np.ndarray:
        """Where the error is not gross: mistakes must not widen the radii that expose them."""
        return np.asarray(self.errors <= _GROSS * np.nanmedian(self.errors, axis=0))

    def expected_error(self, usable: np.ndarray) -> np.ndarray:
        """Each landmark's mean error over the usable points; NaN if they are too few."""
        counts = usable.sum(axis=0)
        totals = np.where(usable, self.errors, 0).sum(axis=0)
        return np.where(counts >= _FEWEST_CASES, totals / np.maximum(counts, 1), np.nan)

    def fit_radii(self, usable: np.ndarray, folds: np.ndarray) -> RadiusModel | None:
        """Regress the errors on the cues, then scale by a quantile of what is left unexplained."""
        known = usable.sum(axis=0) >= _FEWEST_CASES
        if usable[:, known].sum() < _FEWEST_POINTS:
            return None
        floor = 0.5 * np.median(self.errors[usable]) + 1e-12
        targets = np.log(np.nan_to_num(self.errors) + floor)
        foreseen = np.zeros(targets.shape)
        for fold in range(FOLDS):
            others = usable & (folds != fold)[:, np.newaxis]
            slopes, intercepts = _regress(self.cues, targets, others if others.any() else usable)
            foreseen[folds == fold] = np.exp(self.cues[folds == fold] @ slopes + intercepts)
        ratios = (self.errors / foreseen)[usable]
        # The finite-sample rank of conformal prediction. One scan's points err together, so few
        # scans understate what the next may bring, however many points they have.
        level = COVERAGE + _FEW_SCANS_MARGIN / (usable.any(axis=1).sum() + 1)
        rank = min(int(np.ceil(level * (len(ratios) + 1))), len(ratios))
        factor = max(float(np.sort(ratios)[rank - 1]), 1e-6)
        slopes, intercepts = _regress(self.cues, targets, usable)
        radii = factor * np.exp(self.cues @ slopes + intercepts)
        usual_radius = np.median(radii, axis=0)
        review_radius = float(
            np.quantile(urgency(radii, usual_radius)[usable], 1 - _REVIEWED_SHARE)
        )
        usual_novelty = np.median(self.novelty, axis=0)
        strange = np.quantile((self.novelty - usual_novelty)[usable], 1 - _STRANGE_SHARE)
        return RadiusModel(
            slopes,
            intercepts + np.log(factor),
            known,
            review_radius,
            usual_radius,
            usual_novelty + max(strange, 0.15),
        )


def _regress(
    cues: np.ndarray, targets: np.ndarray, used: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Ridge slopes shared by all landmarks, and a shrunken intercept for each."""
    table = np.concatenate([cues, targets[..., np.newaxis]], axis=2)
    overall = table[used].mean(axis=0)
    sums = np.where(used[..., np.newaxis], table - overall, 0).sum(axis=0)
    own = sums / (used.sum(axis=0) + _PRIOR_CASES)[:, np.newaxis]
    rest = (table - overall - own)[used]
    moments = rest.T @ rest + _PRIOR_CASES * own.T @ own
    slopes = np.linalg.solve(moments[:-1, :-1] + np.eye(cues.shape[2]), moments[:-1, -1])
    levels = overall + own
    return slopes, levels[:, -1] - levels[:, :-1] @ slopes
