"""Every training case predicted by learners that never saw it, and the radii that this supports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.similarity import scale_of
from ..stages.alignment import FOLDS, Alignment
from ..stages.base import Estimate, Stage
from ..stages.confidence import RadiusModel, Signs
from ..stages.local_voter import X
from ..stages.pose_search import PoseSearch
from ..stages.scan import Scan
from ..stages.shape_model import ShapeModel
from ..stages.training import TrainingSet

COVERAGE = 0.9
_REVIEWED_SHARE = 0.2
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
    errors: np.ndarray
    independent: np.ndarray

    @staticmethod
    def predict(
        training: TrainingSet, alignment: Alignment, search: PoseSearch, later: Sequence[Stage]
    ) -> HeldOut:
        """Run the stages on each case, from the search for its pose onwards."""
        searches = [
            replace(
                search, shape=ShapeModel.fit(alignment, alignment.folds != fold, training.dimension)
            )
            for fold in range(FOLDS)
        ]

        def predict_case(case: int, scan: Scan) -> tuple[np.ndarray, float, np.ndarray, float]:
            fold = int(alignment.folds[case])
            estimate = Estimate(alignment.mean, fold=fold)
            for stage in (searches[fold], *later):
                estimate = stage.apply(scan, estimate)
            signs = Signs.of(scan, estimate, searches[fold].shape)
            return estimate.points, float(scale_of(estimate.pose)), signs.cues, signs.scan_evidence

        results = training.map_scans("Measuring the error", predict_case, search.finest_spacing)
        points, scales, cues, evidence = map(np.array, zip(*results, strict=True))
        errors = (
            np.linalg.norm(points - training.points, axis=2)
            / scale_of(alignment.poses)[:, np.newaxis]
        )
        by_hand = np.array([np.isfinite(case.true_positions[:, 0]) for case in training.cases])
        placed = np.isfinite(errors)
        # A landmark seen in one fold alone was learned from the very cases that would test it.
        folds_seen = sum(placed[alignment.folds == fold].any(axis=0) for fold in range(FOLDS))
        return HeldOut(points, scales, cues, evidence, errors, by_hand & placed & (folds_seen > 1))

    def expected_error(self, usable: np.ndarray) -> np.ndarray:
        """Each landmark's mean error over the usable points; NaN if they are too few."""
        counts = usable.sum(axis=0)
        totals = np.where(usable, self.errors, 0).sum(axis=0)
        return np.where(counts >= _FEWEST_CASES, totals / np.maximum(counts, 1), np.nan)

    def fit_radii(self, usable: np.ndarray, folds: np.ndarray) -> RadiusModel | None:
        """Regress the errors on the cues, then scale by a quantile of what that leaves unexplained."""
        known = usable.sum(axis=0) >= _FEWEST_CASES
        if usable[:, known].sum() < _FEWEST_POINTS:
            return None
        floor = X.get("floor", 0.5) * np.median(self.errors[usable]) + 1e-12
        targets = np.log(np.nan_to_num(self.errors) + floor)
        foreseen = np.zeros(targets.shape)
        for fold in range(FOLDS):
            others = usable & (folds != fold)[:, np.newaxis]
            slopes, intercepts = _regress(self.cues, targets, others if others.any() else usable)
            foreseen[folds == fold] = np.exp(self.cues[folds == fold] @ slopes + intercepts)
        ratios = (self.errors / foreseen)[usable]
        # The finite-sample rank of conformal prediction.
        rank = min(int(np.ceil(COVERAGE * (len(ratios) + 1))), len(ratios))
        factor = max(float(np.sort(ratios)[rank - 1]), 1e-6)
        slopes, intercepts = _regress(self.cues, targets, usable)
        radii = factor * np.exp(self.cues @ slopes + intercepts)
        review_radius = float(np.quantile(radii[usable], 1 - X.get("rev", _REVIEWED_SHARE)))
        return RadiusModel(
            slopes, intercepts + np.log(factor), known, review_radius, np.median(radii, axis=0)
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
