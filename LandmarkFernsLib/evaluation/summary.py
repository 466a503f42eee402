"""An evaluation in words and tables, the same for the terminal and the report."""

from collections.abc import Sequence

import numpy as np

from ..core.table import Table, figure, percent
from ..files.images import ImageFile
from .metrics import ErrorSummary, Evaluation


def describe(evaluation: Evaluation) -> list[Table | str]:
    """Everything about one evaluation."""
    overall = evaluation.summary()
    rows = [
        [name, *_error_cells(evaluation.summary(label), overall.mean)]
        for name, label in [
            *zip(evaluation.labels, evaluation.labels, strict=True),
            ("overall", None),
        ]
    ]
    title = f"Error ({evaluation.unit}) on {len(evaluation.cases)} scans"
    parts: list[Table | str] = [Table(title, ["landmark", *_error_header(overall)], rows)]
    if evaluation.agreement:
        rows = [
            [a.name, a.unit, str(a.count)]
            + [figure(value, a.limits[1] - a.bias) for value in (a.bias, *a.limits)]
            for a in evaluation.agreement
        ]
        header = ["measurement", "unit", "scans", "bias", "lower limit", "upper limit"]
        parts.append(Table("Predicted minus manual, with 95% limits of agreement", header, rows))
    return [*parts, *_doubt_lines(evaluation), *_shape_lines(evaluation), *_caveats(evaluation)]


def describe_all(evaluations: Sequence[Evaluation]) -> list[Table | str]:
    """A row for each of several evaluations on the same cases; everything, if there is one."""
    first = evaluations[0]
    if len(evaluations) == 1:
        return describe(first)
    best = min(evaluations, key=lambda evaluation: evaluation.mean)
    rows = [
        [
            evaluation.name,
            *_error_cells(evaluation.summary(thresholds=first.thresholds), best.mean),
            figure(evaluation.train_seconds),
        ]
        for evaluation in evaluations
    ]
    header = ["method", *_error_header(first.summary()), "train (s)"]
    table = Table(f"Error ({first.unit}) on {len(first.cases)} scans", header, rows)
    verdict = f"Lowest mean error: {best.name}. The best of many tries flatters itself a little."
    return [table, verdict, *_caveats(best)]


def _error_header(summary: ErrorSummary) -> list[str]:
    return ["points", "mean", "median", "90th", *(f"<={limit:g}" for limit in summary.within)]


def _error_cells(summary: ErrorSummary, like: float) -> list[str]:
    lengths = (figure(x, like) for x in (summary.mean, summary.median, summary.percentile_90))
    return [str(summary.count), *lengths, *map(percent, summary.within.values())]


def _doubt_lines(evaluation: Evaluation) -> list[str]:
    doubt = evaluation.doubt
    return [
        f"The radius covers {percent(doubt.covered)} of the points; it aims at 90%."
        if np.isfinite(doubt.covered)
        else "This model gives no radius.",
        (
            f"{percent(doubt.review)} of the points are review and {percent(doubt.not_found)} "
            f"not_found; they include {percent(doubt.worst_flagged)} of the worst 5% of errors."
        ),
    ]


def _shape_lines(evaluation: Evaluation) -> list[str]:
    if (shape := evaluation.shape_variance) is None:
        return []
    return [
        (
            f"The predictions keep {shape.kept:.0%} of the manual shape variance, and reproduce "
            f"{max(shape.explained, 0):.0%} of it scan by scan ({shape.count} complete scans)."
        )
    ]


def _caveats(evaluation: Evaluation) -> list[str]:
    lines = []
    if evaluation.unit != "mm":
        lines.append("The images are uncalibrated, so lengths are in their own coordinates.")
        images = [case.image for case in evaluation.cases]
        headers = [i.header() if isinstance(i, ImageFile) else i.load() for i in images]
        pixels = evaluation.errors / [[header.spacing[0]] for header in headers]
        lines[0] += f" The mean error is {figure(np.nanmean(pixels))} pixels."
    return lines
