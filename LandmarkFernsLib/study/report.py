"""A self-contained web page of scans and their points. Users' text passes through `escape`."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from importlib import resources

import numpy as np

from ..core.errors import InputError
from ..core.image import ImageSource
from ..core.landmarks import Landmarks, Point, State, Status, as_array
from ..core.parallel import ordered_map
from ..core.progress import Progress, tracked
from .views import View, flat_view, projections, slices

REPORT_NAME = "report.html"

_FLAT_SIZE, _VOLUME_SIZE = 640, 200
# Shapes differ as well as colours. Each is an SVG path relative to the point.
_MARKS = {
    "ok": ("m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "ok"),
    "review": ("m0-6l5.5 9.5h-11z", "to review"),
    "not_found": ("m-4-4l8 8m0-8l-8 8", "not found, at the best guess"),
    "person": ("m-5 0h10m-5-5v10", "placed or accepted by a person"),
}


@dataclass(frozen=True)
class Card:
    """One scan in a report.

    Attributes:
        truth: A person's (n, 3) positions, to draw beside the points.
    """

    name: str
    image: ImageSource | None
    landmarks: Landmarks
    remarks: Sequence[str] = ()
    truth: np.ndarray | None = None


def page(title: str, sections: Iterable[str]) -> bytes:
    """A whole document that runs no script and loads nothing."""
    style = resources.files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            (
                '<meta http-equiv="Content-Security-Policy" '
                "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">"
            ),
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(title)}</title><style>{style}</style><h1>{escape(title)}</h1>",
            *sections,
        ]
    ).encode(errors="replace")


def listing(heading: str, items: Sequence[object]) -> str:
    """A list under a heading, or nothing if it is empty."""
    entries = "".join(f"<li>{escape(str(item))}</li>" for item in items)
    return entries and f"<h2>{escape(heading)}</h2><ul>{entries}</ul>"


def gallery(heading: str, cards: Sequence[Card], threads: int | None, progress: Progress) -> str:
    """The scans in the given order, under a key to the marks."""
    key = "".join(
        f'<span><svg viewBox="-10 -10 20 20">{_mark(kind, (0, 0), "")}</svg>{meaning}</span>'
        for kind, (_, meaning) in _MARKS.items()
    )
    drawn = tracked(ordered_map(_article, cards, threads), "Drawing", len(cards), progress)
    return (
        f'<h2>{escape(heading)}</h2><p class="key">{key}<span>Hover for labels.</span>'
        f'</p><div class="scans">{"".join(drawn)}</div>'
    )


def needs_review(point: Point) -> bool:
    """Whether the model doubts a point that no person has looked at."""
    return point.state is State.PREDICTED and point.status is not Status.OK


def _article(card: Card) -> str:
    remarks = list(card.remarks)
    for status, words in ((Status.REVIEW, "To review"), (Status.NOT_FOUND, "Not found")):
        labels = [p.label for p in card.landmarks if needs_review(p) and p.status is status]
        remarks += [f"{words}: {', '.join(labels)}"] if labels else []
    try:
        figures = _figures(card)
    except InputError as error:
        figures = f'<p class="problem">{escape(str(error))}</p>'
    paragraphs = "".join(f"<p>{escape(remark)}</p>" for remark in remarks)
    return f"<article><h3>{escape(card.name)}</h3>{paragraphs}{figures}</article>"


def _figures(card: Card) -> str:
    if card.image is None:
        raise InputError("Its image was not found.")
    points = card.landmarks.points
    shown = as_array(p.position or (p.predicted if needs_review(p) else None) for p in points)
    placed: list[int] = np.flatnonzero(np.isfinite(shown[:, 0])).tolist()
    span = np.ptp(shown[placed], axis=0).max() if placed else 0
    image = card.image.load(span / _FLAT_SIZE)
    if image.dimension == 2:
        return _figure([flat_view(image, _FLAT_SIZE)], card, shown, placed, "")
    figures = _figure(projections(image, shown, _VOLUME_SIZE), card, shown, placed, "")
    if placed:
        worst = max(placed, key=lambda n: (needs_review(points[n]), points[n].radius or 0))
        caption = f"Slices through {points[worst].label}, the least sure point"
        cuts = slices(image, shown, shown[worst], _VOLUME_SIZE)
        figures += _figure(cuts, card, shown, [worst], caption)
    return figures


def _figure(
    views: Sequence[View], card: Card, shown: np.ndarray, numbers: Iterable[int], caption: str
) -> str:
    drawings = []
    for view in views:
        jpeg = io.BytesIO()
        view.picture.save(jpeg, "JPEG", quality=80)
        width, height = view.picture.size
        parts = [
            f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{view.title or "scan"}">',
            f'<image href="data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"/>',
        ]
        for number in numbers:
            point, at = card.landmarks.points[number], view.locate(shown[number])
            if card.truth is not None and np.isfinite(card.truth[number]).all():
                true = view.locate(card.truth[number])
                parts.append(f'<path class="miss" d="M{_xy(at)}L{_xy(true)}"/>')
                parts.append(_mark("person", true, f"{point.label}: manual"))
            kind = (
                str(point.status or Status.REVIEW) if point.state is State.PREDICTED else "person"
            )
            radius = "" if point.radius is None else f", radius {point.radius:.3g}"
            verdict = point.state if kind == "person" else f"{kind}{radius}"
            parts.append(_mark(kind, at, f"{point.label}: {verdict}"))
        drawings.append(f"{''.join(parts)}</svg>")
    return (
        f'<figure><div class="views">{"".join(drawings)}</div>'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )


def _mark(kind: str, at: Iterable[float], hint: str) -> str:
    path = f"M{_xy(at)}{_MARKS[kind][0]}"
    return f'<path class="mark {kind}" d="{path}"><title>{escape(hint)}</title></path>'


def _xy(at: Iterable[float]) -> str:
    return " ".join(f"{value:.1f}" for value in at)
