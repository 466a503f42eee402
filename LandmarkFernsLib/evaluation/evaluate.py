"""Testing one model on annotated cases."""

from collections.abc import Sequence

import numpy as np

from ..core.case import Case
from ..core.errors import InputError
from ..core.landmarks import UNRECOGNISED, Prediction
from ..core.progress import Progress, silent
from ..core.stored import StoredModel
from ..core.template import Template
from ..study.predicting import Failure, PredictOptions, predict_each
from ..study.protocol import template_of
from .metrics import Evaluation


def evaluate(
    model: StoredModel, cases: Sequence[Case], options: PredictOptions, progress: Progress = silent
) -> Evaluation:
    """Predict every case that has a true point. The cases have the model's labels."""
    cases = with_truth(cases)
    answers = predict_each(model, [(case.name, case.image) for case in cases], options, progress)
    return compare(model.info.method, cases, list(answers), template_of(model.info))


def with_truth(cases: Sequence[Case]) -> list[Case]:
    """The cases in which a person placed or moved at least one point."""
    cases = [case for case in cases if np.isfinite(case.true_positions).any()]
    if not cases:
        raise InputError(
            "no case has a point placed or corrected by a person; "
            "predicted and confirmed points are no measure of a model's error"
        )
    return cases


def compare(
    name: str,
    cases: Sequence[Case],
    answers: Sequence[Prediction | Failure],
    template: Template | None,
) -> Evaluation:
    """Set each case's answer beside it."""
    failures = [answer for answer in answers if isinstance(answer, Failure)]
    pairs = [(c, a) for c, a in zip(cases, answers, strict=True) if isinstance(a, Prediction)]
    if not pairs:
        raise InputError(f"no scan could be predicted; {failures[0]}")
    failures += [Failure(case.name, UNRECOGNISED) for case, found in pairs if not found.recognised]
    tested, predictions = zip(*pairs, strict=True)
    return Evaluation(name, tested, predictions, failures, template)
