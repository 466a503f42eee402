"""The files that `evaluate` and `crossval` write."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from ..core.progress import Progress, silent
from ..core.table import Table, figure
from ..files.tables import format_table
from ..study.output_folder import IN_THE_WAY, OutputFolder
from ..study.predicting import Failure
from ..study.report import REPORT_NAME, Card, gallery, listing, page
from .metrics import Evaluation
from .summary import describe, describe_all

_WORST_CASES = 10
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")


def write_results(
    evaluations: Sequence[Evaluation],
    folder: OutputFolder,
    threads: int | None = None,
    progress: Progress = silent,
) -> list[Failure]:
    """Write `errors.csv`, `summary.csv` and the report, with the best evaluation's scans.

    Returns the files that were not written because a person's file was in the way.
    """
    header = ["method", "image", "label", "error", "unit", "status"]
    folder.write("errors.csv", format_table(header, _error_rows(evaluations)))
    thresholds = evaluations[0].thresholds
    header = ["method", "label", "points", "unit", "mean", "median", "percentile_90"]
    header += [f"within_{limit:g}" for limit in thresholds]
    folder.write("summary.csv", format_table(header, _summary_rows(evaluations, thresholds)))
    folder.write(REPORT_NAME, _report(evaluations, threads, progress))
    return [Failure(path.name, IN_THE_WAY) for path in folder.kept]


def _error_rows(evaluations: Sequence[Evaluation]) -> Iterator[tuple[object, ...]]:
    for each in evaluations:
        for case, found, errors in zip(each.cases, each.predictions, each.errors, strict=True):
            for point, error in zip(found, errors.tolist(), strict=True):
                yield each.name, case.name, point.label, error, each.unit, point.status


def _summary_rows(
    evaluations: Sequence[Evaluation], thresholds: Sequence[float]
) -> Iterator[tuple[object, ...]]:
    for each in evaluations:
        for label in (None, *each.labels):
            found = each.summary(label, thresholds)
            lengths = found.mean, found.median, found.percentile_90
            yield each.name, label, found.count, each.unit, *lengths, *found.within.values()


def _report(evaluations: Sequence[Evaluation], threads: int | None, progress: Progress) -> bytes:
    best = min(evaluations, key=lambda evaluation: evaluation.mean)
    sections = [f"<h2>Cumulative error</h2>{_curves(evaluations)}"]
    if len(evaluations) > 1:
        sections += map(_html, describe_all(evaluations)[:2])
        sections.append(f"<p>The rest of this page is about {escape(best.name)}.</p>")
    sections += map(_html, describe(best))
    means, maxima = np.nanmean(best.errors, axis=1), np.nanmax(best.errors, axis=1)
    worst_labels = [best.labels[number] for number in np.nanargmax(best.errors, axis=1)]
    rows = [
        [
            best.cases[n].name,
            figure(means[n], best.mean),
            figure(maxima[n], best.mean),
            worst_labels[n],
        ]
        for n in np.argsort(-means)[:_WORST_CASES]
    ]
    sections.append(
        _html(Table(f"Worst cases ({best.unit})", ["scan", "mean", "largest", "at"], rows))
    )
    sections += [listing("Failed", best.failures), listing("Notes", best.notes)]
    cards = []
    for n in np.argsort([-found.doubt for found in best.predictions], kind="stable"):
        case, found = best.cases[n], best.predictions[n]
        remark = (
            f"Mean error {figure(means[n])} {best.unit}; "
            f"largest {figure(maxima[n])}, at {worst_labels[n]}"
        )
        cards.append(
            Card(case.name, case.image, found, (remark, *found.notes), case.true_positions)
        )
    sections.append(gallery("Scans, least sure first", cards, threads, progress))
    return page("Cross-validation" if best.options else "Evaluation", sections)


def _html(part: Table | str) -> str:
    if isinstance(part, str):
        return f"<p>{escape(part)}</p>"
    rows = "".join(
        f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>"
        for tag, row in [("th", part.header), *(("td", row) for row in part.rows)]
    )
    return f'<h2>{escape(part.title)}</h2><div class="scrolls"><table>{rows}</table></div>'


def _curves(evaluations: Sequence[Evaluation]) -> str:
    """The share of points within each distance, as SVG."""
    left, top, width, height = 55, 10, 640, 280
    reach = 1.5 * max(evaluation.summary().percentile_90 for evaluation in evaluations) or 1
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(reach / 8))
    step = steps[steps >= reach / 8][0]
    ticks = step * np.arange(np.ceil(reach / step) + 1)
    bottom, right = top + height, left + width
    parts = [f'<svg class="chart" viewBox="0 0 720 {bottom + 50 + 20 * len(evaluations)}">']
    for tick in ticks:
        x = left + width * tick / ticks[-1]
        parts.append(f'<line x1="{x}" x2="{x}" y1="{top}" y2="{bottom}"/>')
        parts.append(f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{tick:g}</text>')
    for share in np.linspace(0, 1, 6):
        y = bottom - height * share
        parts.append(f'<line x1="{left}" x2="{right}" y1="{y}" y2="{y}"/>')
        parts.append(f'<text x="{left - 8}" y="{y + 4}" text-anchor="end">{share:.0%}</text>')
    parts.append(
        f'<text x="{left + width / 2}" y="{bottom + 38}" text-anchor="middle">'
        f"Points found within this distance ({evaluations[0].unit})</text>"
    )
    along = np.linspace(0, 1, 200)
    for number, evaluation in enumerate(evaluations):
        errors = np.sort(evaluation.found_errors[np.isfinite(evaluation.errors)])
        shares = np.searchsorted(errors, along * ticks[-1], side="right") / len(errors)
        corners = np.column_stack([left + width * along, bottom - height * shares])
        lap, colour = divmod(number, len(_COLOURS))
        pen = f'stroke="{_COLOURS[colour]}" stroke-dasharray="6 {3 * lap}"'
        row = bottom + 56 + 20 * number
        parts += [
            f'<polyline {pen} points="{" ".join(f"{v:.1f}" for v in corners.flat)}"/>',
            f'<polyline {pen} points="{left} {row} {left + 30} {row}"/>',
            f'<text x="{left + 38}" y="{row + 4}">{escape(evaluation.name)}</text>',
        ]
    return f"{''.join(parts)}</svg>"
