"""The values of a template's measurements."""

from dataclasses import dataclass

import numpy as np

from ..core.landmarks import Landmarks, Point, State, Status
from ..core.template import Measurement, Template

DEGREES = "degrees"

_STATUSES = (Status.OK, Status.REVIEW, Status.NOT_FOUND)
_STATES = (State.MANUAL, State.CORRECTED, State.CONFIRMED, State.PREDICTED)


@dataclass(frozen=True)
class Measured:
    """One value. A midpoint gives three, named `<name>.l`, `.p` and `.s`.

    Attributes:
        value: None if one of its points is unplaced, or they define no line or plane.
        unit: "mm", "degrees", or "units" for a length on an uncalibrated image.
        status: That of its worst point. A point that a person placed or accepted is `ok`.
        state: That of its least reviewed point.
    """

    name: str
    value: float | None
    unit: str
    status: Status
    state: State


def length_unit(mm_per_unit: float | None) -> str:
    """What lengths are called once `mm_per_unit` has been applied."""
    return "units" if mm_per_unit is None else "mm"


def named_positions(template: Template, landmarks: Landmarks) -> dict[str, np.ndarray]:
    """The LPS position of each of the template's landmarks and midpoints; NaN if unplaced."""
    positions = dict.fromkeys(template.labels, np.full(3, np.nan))
    positions.update(zip(landmarks.labels, landmarks.positions, strict=True))
    for measurement in template.measurements:
        if measurement.kind == "midpoint":
            positions[measurement.name] = np.mean([positions[p] for p in measurement.of], axis=0)
    return positions


def measure(template: Template, landmarks: Landmarks) -> list[Measured]:
    """Every measurement of the template, in its order."""
    positions = named_positions(template, landmarks)
    sources = {label: [Point(label)] for label in template.labels}
    sources |= {point.label: [point] for point in landmarks}
    values: dict[str, tuple[float, str]] = {}
    results = []
    for measurement in template.measurements:
        name, unit = measurement.name, length_unit(landmarks.mm_per_unit)
        if measurement.kind == "midpoint":
            parts = {f"{name}.{a}": x for a, x in zip("lps", positions[name], strict=True)}
            unit = length_unit(1.0 if landmarks.mm_per_unit == 1 else None)
        elif measurement.kind == "difference":
            (first, unit), (second, _) = (values[operand] for operand in measurement.of)
            parts = {name: first - second}
        elif measurement.kind == "angle":
            parts, unit = {name: _value(measurement, positions)}, DEGREES
        else:
            parts = {name: _value(measurement, positions) * (landmarks.mm_per_unit or 1)}
        sources[name] = [point for operand in measurement.inputs for point in sources[operand]]
        sources[name] = list(dict.fromkeys(sources[name]))
        status = max(map(_standing, sources[name]), key=_STATUSES.index)
        state = max((point.state for point in sources[name]), key=_STATES.index)
        for part, value in parts.items():
            values[part] = value, unit
            if np.isfinite(value):
                results.append(Measured(part, float(value), unit, status, state))
            else:
                results.append(Measured(part, None, unit, Status.NOT_FOUND, state))
    return results


def _standing(point: Point) -> Status:
    if point.position is None:
        return Status.NOT_FOUND
    return (point.status or Status.REVIEW) if point.state is State.PREDICTED else Status.OK


@np.errstate(invalid="ignore", divide="ignore")
def _value(measurement: Measurement, positions: dict[str, np.ndarray]) -> float:
    points = [positions[name] for name in measurement.of]
    if measurement.kind == "distance":
        if not measurement.along:
            return float(np.linalg.norm(points[1] - points[0]))
        start, end = (positions[name] for name in measurement.along)
        return float((points[1] - points[0]) @ _unit(end - start))

    # Each remaining kind is a vector's departure from a line or plane through `base`.
    if measurement.kind == "angle":
        base, tip, start, end = points if len(points) == 4 else (points[n] for n in (1, 0, 1, 2))
        arm = _unit(tip - base)
        departure = _across(_unit(end - start), arm)
        size = np.degrees(np.arctan2(np.linalg.norm(departure), _unit(end - start) @ arm))
    elif measurement.kind == "distance_to_line":
        point, base, tip = points
        departure = _across(point - base, _unit(tip - base))
        size = np.linalg.norm(departure)
    else:
        point, base, second, third = points
        normal = _unit(np.cross(second - base, third - base))
        departure = normal * (normal @ (point - base))
        size = np.linalg.norm(departure)

    side = measurement.positive_towards or measurement.positive_away_from
    if side is None:
        return float(size)
    towards = np.sign(departure @ (positions[side] - base)) or 1.0
    return float(size * (towards if measurement.positive_towards else -towards))


def _unit(vector: np.ndarray) -> np.ndarray:
    return np.asarray(vector / np.linalg.norm(vector))


def _across(vector: np.ndarray, direction: np.ndarray) -> np.ndarray:
    return np.asarray(vector - direction * (vector @ direction))
