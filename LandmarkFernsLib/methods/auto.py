"""The default method: pose search, local passes in the pose's frame, a linear step, confidence."""

import numpy as np
from threadpoolctl import threadpool_limits

from ..core.case import Finding
from ..stages.alignment import Alignment
from ..stages.base import Stage
from ..stages.confidence import Confidence
from ..stages.training import TrainingSet
from .auto_learning import AutoLearner
from .auto_plan import Plan
from .calibration import HeldOut
from .suspects import find_suspects
from .trained import Trained

# From this severity on a suspect is no error of the model's, so it must not widen the radii.
_SURE_MISTAKE = 8.0


def train(training: TrainingSet) -> Trained:
    """Learn the stages, then measure them on the cases that each fold left out."""
    radii, expected_error, findings = None, None, []
    # BLAS threads would fight ours for the cores, and their number changes its sums.
    with threadpool_limits(1):
        alignment = Alignment.of(training)
        plan = Plan.of(alignment, training.dimension, training.options.effort)
        search, passes, refinement = AutoLearner(training, alignment, plan).learn()
        if alignment.folds.max() >= 0:
            held_out, refinement = HeldOut.predict(training, alignment, search, passes, refinement)
            rough = held_out.fit_radii(held_out.ordinary(), alignment.folds)
            suspects = find_suspects(training, held_out, rough) if rough else []
            findings = [suspect.finding for suspect in suspects]
            usable = held_out.independent.copy()
            for suspect in suspects:
                usable[suspect.case, suspect.landmarks] &= suspect.severity < _SURE_MISTAKE
            radii = held_out.fit_radii(usable, alignment.folds)
            expected_error = held_out.expected_error(usable) if radii else None
    confidence = Confidence(training.dimension, search.shape, radii)
    remark = "is mirrored with respect to the others, and was learned as such"
    findings += [
        Finding(training.cases[case].name, (), remark, mistake=False)
        for case in np.flatnonzero(alignment.mirrored).tolist()
    ]
    stages: list[Stage] = [search, passes, refinement.averaged(), confidence]
    return Trained(stages, alignment.mean, expected_error, findings)
