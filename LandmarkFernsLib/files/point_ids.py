"""A point's state, status, radius and prediction, kept in its Slicer control point ID.

The ID is the one field that follows a point through Slicer's loading, moving, adding, deleting,
reordering and saving, in both .mrk.json and .fcsv. Files and scene nodes share this encoding:

    3|state=predicted|status=ok|radius=1.5|predicted=83.2_99.35_0.0|mm_per_unit=1.0

It has no comma or semicolon, because Slicer writes IDs into .fcsv without quotes.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..core.errors import InputError
from ..core.landmarks import Landmarks, Point, State, Status, as_array, as_position
from .reading import parse_length, parse_number

W = TypeVar("W", State, Status)

UNMOVED = (State.PREDICTED, State.CONFIRMED)
_ROUNDING = 1e-5  # Of the largest coordinate: six significant digits.


def encode_id(point: Point, number: int, mm_per_unit: float | None = None) -> str:
    """The ID of a list's `number`th point. A person's own uncalibrated point has just a number."""
    guess = point.predicted or (point.position if point.state in UNMOVED else None)
    values = {
        "state": None if point.state is State.MANUAL else point.state,
        "status": point.status,
        "radius": point.radius if point.radius is None or math.isfinite(point.radius) else None,
        "predicted": guess and "_".join(map(str, map(float, guess))),
        "mm_per_unit": mm_per_unit,
    }
    return "|".join([str(number), *[f"{k}={v!s}" for k, v in values.items() if v is not None]])


def encode_ids(landmarks: Landmarks) -> list[str]:
    """The IDs of all points."""
    return [encode_id(p, n, landmarks.mm_per_unit) for n, p in enumerate(landmarks, start=1)]


def decode_ids(points: Sequence[Point], ids: Sequence[str]) -> Landmarks:
    """Complete points that have only a label, description and LPS position from their IDs."""
    decoded, mm_per_unit = [], None
    for point, point_id in zip(points, ids, strict=True):
        values = dict(part.partition("=")[::2] for part in point_id.split("|")[1:])
        guess = values.get("predicted", "__").split("_")
        decoded.append(with_history(point, values, guess))
        mm_per_unit = mm_per_unit or parse_length(values.get("mm_per_unit", ""))
    return Landmarks(mark_corrections(decoded), mm_per_unit)


def with_history(point: Point, values: dict[str, str], guess: Sequence[str]) -> Point:
    """A point with the state, status and radius written in `values`, and the model's guess."""
    if len(guess) != 3:
        raise InputError(f"the predicted position of {point.label!r} is damaged")
    radius = parse_number(values.get("radius", ""))
    predicted = as_position([parse_number(value) for value in guess])
    status = _word(Status, values.get("status", ""))
    state = _word(State, values.get("state", ""))
    state = state or (State.PREDICTED if predicted or status else State.MANUAL)
    known = radius if radius >= 0 else None
    return Point(point.label, point.position, point.description, state, status, known, predicted)


def _word(kind: type[W], text: str) -> W | None:
    try:
        return kind(text.strip().lower()) if text.strip() else None
    except ValueError:
        known = ", ".join(word.value for word in kind)
        raise InputError(f"{text!r} is no {kind.__name__.lower()}; known: {known}") from None


def mark_corrections(points: Sequence[Point]) -> tuple[Point, ...]:
    """Mark the predictions that a person has moved, placed or unplaced as corrected."""
    carried = _carried_along([p for p in points if p.state in UNMOVED and has_moved(p)])

    def settled(point: Point) -> Point:
        if point.state not in UNMOVED or point.predicted is None:
            return point
        if carried and point in carried:
            return replace(point, predicted=point.position)
        if point.position is None:
            edited = point.state is State.PREDICTED and point.status in (Status.OK, Status.REVIEW)
        else:
            edited = has_moved(point)
        return replace(point, state=State.CORRECTED) if edited else point

    return tuple(map(settled, points))


def has_moved(point: Point) -> bool:
    """Whether it has left its prediction. Rounding, as by a spreadsheet or tpsDig, is no move."""
    if point.position is None or point.predicted is None or point.position == point.predicted:
        return False
    now, before = np.array(point.position), np.array(point.predicted)
    if np.abs(now - before).max() <= _ROUNDING * np.abs(before).max():
        return False
    return not any(np.abs(now - before.round(digits)).max() < 1e-9 for digits in range(6))


def _carried_along(moved: Sequence[Point]) -> set[Point]:
    """The points that moved as one, when the list was dragged or a transform was hardened.

    Nobody looked at those, and no hand moves several points by exactly one affine map.
    """
    if not moved:
        return set()
    before, now = as_array(p.predicted for p in moved), as_array(p.position for p in moved)
    if 1 < len(moved) <= 4:  # Any four points fit an affine map, but not a rigid one.
        first, second = (np.linalg.norm(xyz[:, np.newaxis] - xyz, axis=2) for xyz in (before, now))
        if np.allclose(first, second, rtol=1e-7, atol=0):
            return set(moved)
    source = np.column_stack([before, np.ones(len(moved))])
    kept = np.arange(len(moved))
    while len(kept) > max(2, len(moved) // 2):
        affine, _, rank, _ = np.linalg.lstsq(source[kept], now[kept], rcond=1e-9)
        misfit = np.abs(source[kept] @ affine - now[kept]).max(axis=1)
        if len(kept) > rank and misfit.max() <= 1e-7 * np.abs(now).max():
            return {moved[index] for index in kept.tolist()}
        kept = kept[np.argsort(misfit)[: len(kept) - 1 - len(kept) // 20]]
    return set()
