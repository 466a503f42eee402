"""A study's protocol: its landmarks, what is measured from them, and its anatomical frame."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from .errors import InputError
from .limits import MAX_LANDMARKS

DIRECTIONS_LPS = {
    "left": (1, 0, 0),
    "right": (-1, 0, 0),
    "posterior": (0, 1, 0),
    "anterior": (0, -1, 0),
    "superior": (0, 0, 1),
    "inferior": (0, 0, -1),
}

_OPERAND_COUNTS = {
    "distance": (2,),
    "distance_to_line": (3,),
    "distance_to_plane": (4,),
    "angle": (3, 4),
    "midpoint": (2,),
    "difference": (2,),
}
_SIDED = ("distance_to_line", "distance_to_plane", "angle")
_SIDE_KEYS = ("positive_towards", "positive_away_from")


@dataclass(frozen=True)
class Measurement:
    """One number, or for a midpoint one more point.

    Attributes:
        of: Landmarks or earlier midpoints; for a difference, earlier measurements.
        positive_towards: A point on the side where values are positive. Taking the sign from the
            anatomy keeps it the same whichever way the patient faces.
        positive_away_from: A point on the side where values are negative.
        along: For a distance, two points whose direction it is projected on, with its sign.
    """

    name: str
    kind: str
    of: tuple[str, ...]
    positive_towards: str | None = None
    positive_away_from: str | None = None
    along: tuple[str, ...] = ()

    @property
    def inputs(self) -> tuple[str, ...]:
        """Everything that the value depends on."""
        side = self.positive_towards or self.positive_away_from
        return (*self.of, *self.along, *([side] if side else []))

    def to_json(self) -> dict[str, Any]:
        """As it stands in a template file."""
        values: dict[str, Any] = {"name": self.name, self.kind: list(self.of)}
        values |= {key: getattr(self, key) for key in _SIDE_KEYS if getattr(self, key)}
        if self.kind in _SIDED and not values.keys() & _SIDE_KEYS:
            values["signed"] = False
        return values | ({"along": list(self.along)} if self.along else {})

    @staticmethod
    def from_json(values: Any) -> Measurement:
        """The inverse of `to_json`."""
        _check_keys(values, "a measurement", ["name"], None)
        name = _text(values["name"], "a measurement's name")
        what = f"measurement {name!r}"
        kinds = [kind for kind in _OPERAND_COUNTS if kind in values]
        if len(kinds) != 1:
            raise InputError(f"{what} needs exactly one of {', '.join(_OPERAND_COUNTS)}")
        kind = kinds[0]
        optional = [*_SIDE_KEYS, "signed"] if kind in _SIDED else ["along"] * (kind == "distance")
        _check_keys(values, what, ["name", kind], optional)
        sides = {key: _text(values[key], what) for key in _SIDE_KEYS if key in values}
        if kind in _SIDED and len(sides) + (values.get("signed") is False) != 1:
            raise InputError(
                f'{what} needs one of "positive_towards" or "positive_away_from", with a landmark '
                'that is always well to one side, or "signed": false if it can never be negative'
            )
        of = _names(values[kind], what, _OPERAND_COUNTS[kind])
        if set(sides.values()) & set(of):
            raise InputError(f"{what} cannot take its sign from one of its own points")
        along = _names(values["along"], what, (2,)) if "along" in values else ()
        return Measurement(name, kind, of, along=along, **sides)


@dataclass(frozen=True)
class Axis:
    """The anatomical direction in which one point lies from another."""

    start: str
    end: str
    direction: str

    def to_json(self) -> dict[str, str]:
        """As it stands in a template file."""
        return {"from": self.start, "to": self.end, "direction": self.direction}

    @staticmethod
    def from_json(values: Any, what: str) -> Axis:
        """The inverse of `to_json`."""
        keys = ["from", "to", "direction"]
        _check_keys(values, what, keys, [])
        axis = Axis(*(_text(values[key], what) for key in keys))
        if axis.direction not in DIRECTIONS_LPS:
            raise InputError(f"the direction of {what} must be one of {', '.join(DIRECTIONS_LPS)}")
        return axis


@dataclass(frozen=True)
class Frame:
    """An anatomical frame, such as AC-PC or Frankfort.

    Attributes:
        axis: Points exactly along its direction.
        plane: Points as nearly along its direction as turning about `axis` allows.
    """

    origin: str
    axis: Axis
    plane: Axis | None = None

    @property
    def inputs(self) -> tuple[str, ...]:
        """The points that define the frame."""
        axes = filter(None, (self.axis, self.plane))
        return (self.origin, *(name for axis in axes for name in (axis.start, axis.end)))

    def to_json(self) -> dict[str, Any]:
        """As it stands in a template file."""
        plane = {"plane": self.plane.to_json()} if self.plane else {}
        return {"origin": self.origin, "axis": self.axis.to_json(), **plane}

    @staticmethod
    def from_json(values: Any) -> Frame:
        """The inverse of `to_json`."""
        _check_keys(values, "the frame", ["origin", "axis"], ["plane"])
        axis = Axis.from_json(values["axis"], "the frame's axis")
        plane = Axis.from_json(values["plane"], "the frame's plane") if "plane" in values else None
        if plane:
            first, second = DIRECTIONS_LPS[axis.direction], DIRECTIONS_LPS[plane.direction]
            if any(a and b for a, b in zip(first, second, strict=True)):
                raise InputError("the frame's axis and plane need perpendicular directions")
        return Frame(_text(values["origin"], "the frame's origin"), axis, plane)


@dataclass(frozen=True)
class Template:
    """Names, order and descriptions of the landmarks, with measurements and a frame.

    Attributes:
        descriptions: One for each label; left out, all are empty.
    """

    labels: tuple[str, ...]
    descriptions: tuple[str, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    frame: Frame | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "descriptions", self.descriptions or ("",) * len(self.labels))
        if not 0 < len(self.labels) <= MAX_LANDMARKS:
            raise InputError(f"a template needs from 1 to {MAX_LANDMARKS} landmarks")
        if len(self.descriptions) != len(self.labels):
            raise InputError("a template needs as many descriptions as labels")
        seen = set()
        for name in (*self.labels, *(measurement.name for measurement in self.measurements)):
            if name.casefold() in seen:
                raise InputError(f"the name {name!r} is used twice")
            seen.add(name.casefold())
        points = set(self.labels)
        is_angle: dict[str, bool] = {}
        for measurement in self.measurements:
            name, what = measurement.name, f"measurement {measurement.name!r}"
            if measurement.kind == "difference":
                _check_known(measurement.of, is_angle, what, "an earlier measurement")
                is_angle[name] = is_angle[measurement.of[0]]
                if is_angle[name] != is_angle[measurement.of[1]]:
                    raise InputError(f"{what} mixes an angle and a length")
                continue
            _check_known(measurement.inputs, points, what, "a landmark or an earlier midpoint")
            if measurement.kind == "midpoint":
                points.add(name)
            else:
                is_angle[name] = measurement.kind == "angle"
        if self.frame:
            _check_known(self.frame.inputs, points, "the frame", "a landmark or a midpoint")

    def to_json(self) -> dict[str, Any]:
        """The plain values that template files and models hold."""
        pairs = zip(self.labels, self.descriptions, strict=True)
        return {
            "landmarks": [{"label": label, "description": text} for label, text in pairs],
            "measurements": [measurement.to_json() for measurement in self.measurements],
            **({"frame": self.frame.to_json()} if self.frame else {}),
        }

    @staticmethod
    def from_json(values: Any) -> Template:
        """The inverse of `to_json`. A landmark may also be a bare label."""
        _check_keys(values, "a template", ["landmarks"], ["measurements", "frame"])
        landmarks, measurements = values["landmarks"], values.get("measurements", [])
        if not isinstance(landmarks, list) or not isinstance(measurements, list):
            raise InputError("a template's landmarks and measurements must be lists")
        landmarks = [{"label": entry} if isinstance(entry, str) else entry for entry in landmarks]
        for entry in landmarks:
            _check_keys(entry, "a landmark", ["label"], ["description"])
            if not isinstance(entry.get("description", ""), str):
                raise InputError(f"the description of {entry['label']!r} must be text")
        return Template(
            tuple(_text(entry["label"], "a label") for entry in landmarks),
            tuple(entry.get("description", "") for entry in landmarks),
            tuple(map(Measurement.from_json, measurements)),
            Frame.from_json(values["frame"]) if "frame" in values else None,
        )


def _check_keys(values: Any, what: str, required: list[str], optional: list[str] | None) -> None:
    if not isinstance(values, Mapping) or not values.keys() >= set(required):
        raise InputError(f"{what} must be a JSON object with {', '.join(map(repr, required))}")
    if optional is not None and (unknown := sorted(values.keys() - {*required, *optional})):
        known = ", ".join([*required, *optional])
        raise InputError(f"{what} has the unknown key {unknown[0]!r}; known: {known}")


def _check_known(names: tuple[str, ...], known: Collection[str], what: str, kind: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{what} uses {name!r}, which is not {kind}")


def _text(value: Any, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what}: expected a name in quotes, found {value!r}")
    return value.strip()


def _names(values: Any, what: str, counts: tuple[int, ...]) -> tuple[str, ...]:
    if not isinstance(values, list) or len(values) not in counts:
        raise InputError(f"{what} needs a list of {' or '.join(map(str, counts))} names")
    return tuple(_text(value, what) for value in values)
