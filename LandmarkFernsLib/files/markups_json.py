"""Slicer's .mrk.json."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.landmarks import Landmarks, Point, as_position
from .point_ids import decode_ids, encode_ids
from .point_sets import RAS_TO_LPS, PointSet, transformed
from .reading import MM_PER_UNIT, NotPoints, check_landmark_count, parse_number, read_json

SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/"
    "Resources/Schema/markups-schema-v1.0.3.json#"
)

_ONE_LINE = json.JSONEncoder(ensure_ascii=False)
_POSITION_STATUSES = ("defined", "undefined", "preview", "missing")


def read_markups_json(path: Path) -> list[PointSet]:
    """The points of all the file's point lists, as one set."""
    document = read_json(path)
    if not isinstance(document, dict) or "markups" not in document:
        raise NotPoints('it is not a Slicer markups file: it has no "markups"')
    markups = _objects(document, "markups")
    lists = [markup for markup in markups if markup.get("type", "Fiducial") == "Fiducial"]
    if markups and not lists:
        raise NotPoints(f"it holds a Slicer {markups[0]['type']!r}, not a point list")
    check_landmark_count(sum(len(_objects(markup, "controlPoints")) for markup in lists))
    points: list[Point] = []
    ids: list[str] = []
    for markup in lists:
        entries = _objects(markup, "controlPoints")
        written = Landmarks(tuple(_point(entry, n) for n, entry in enumerate(entries, start=1)))
        to_lps = _to_lps(markup)
        points += written if (to_lps.diagonal() == 1).all() else transformed(written, to_lps)
        ids += (str(entry.get("id", "")) for entry in entries)
    micrometres = bool(points) and all(_scale(markup) == 1e-3 for markup in lists)
    return [PointSet(decode_ids(points, ids), micrometres=micrometres)]


def _objects(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = parent.get(key, [])
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f'its "{key}" is not a list of objects')
    return items


def _scale(markup: dict[str, Any]) -> float:
    units = markup.get("coordinateUnits") or "mm"
    name = str(units[0] if isinstance(units, list) else units).casefold()
    if name not in MM_PER_UNIT:
        raise InputError(f"its coordinateUnits are {name!r}; use mm or um")
    return MM_PER_UNIT[name]


def _to_lps(markup: dict[str, Any]) -> np.ndarray:
    system = str(markup.get("coordinateSystem") or "LPS").strip().upper()
    if system not in ("LPS", "RAS"):
        raise InputError(f"its coordinateSystem is {system!r}; use LPS or RAS")
    scaling = np.diag([_scale(markup)] * 3 + [1.0])
    return scaling @ RAS_TO_LPS if system == "RAS" else scaling


def _point(entry: dict[str, Any], number: int) -> Point:
    status = entry.get("positionStatus", "defined")
    if status not in _POSITION_STATUSES:
        raise InputError(f"point {number} has the unknown positionStatus {status!r}")
    position = None
    if status == "defined" and (values := entry.get("position")):
        if not isinstance(values, list) or len(values) != 3:
            raise InputError(f"the position of point {number} is not three numbers")
        position = as_position([parse_number(str(value)) for value in values])
    label, description = (entry.get(key) for key in ("label", "description"))
    return Point(_text(label), position, _text(description))


def _text(value: Any) -> str:
    """JSON can escape half of a surrogate pair, which no file could then hold."""
    return "" if value is None else str(value).encode(errors="replace").decode()


def format_markups_json(landmarks: Landmarks) -> bytes:
    """A point list in LPS. An unplaced point has no position, which the schema asks for."""
    entries = [
        {
            "id": point_id,
            "label": point.label,
            "description": point.description,
            **({"position": list(map(float, point.position))} if point.position else {}),
            "positionStatus": "defined" if point.position else "undefined",
        }
        for point, point_id in zip(landmarks, encode_ids(landmarks), strict=True)
    ]
    markup = {
        "type": "Fiducial",
        "coordinateSystem": "LPS",
        "coordinateUnits": "mm",
        "lastUsedControlPointNumber": len(entries),
        "controlPoints": [],
    }
    # A point a line, since json is several times slower when it indents.
    start, end = _ONE_LINE.encode({"@schema": SCHEMA, "markups": [markup]}).split("[]")
    lines = ",\n".join(map(_ONE_LINE.encode, entries))
    return f"{start}[\n{lines}\n]{end}\n".encode()
