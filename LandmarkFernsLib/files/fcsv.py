"""Slicer's .fcsv, from Slicer 3 on."""

import csv
import io
import re
from pathlib import Path

from ..core.errors import InputError
from ..core.landmarks import Landmarks, Point, as_position
from .point_ids import decode_ids, encode_ids
from .point_sets import RAS_TO_LPS, PointSet, transformed
from .reading import check_landmark_count, naming, parse_number, read_text
from .tables import Row, split_rows, without_summary

_COLUMNS = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label,desc,associatedNodeID"
_LABEL, _DESCRIPTION, _STATUS = 11, 12, 14
_DEFINED, _UNDEFINED = "2", ("0", "1", "3")
_IS_RAS = {"0": True, "ras": True, "1": False, "lps": False}
_SETTING = re.compile(r'^[ \t"]*#([^=\n]*)=[ \t"]*([^,;\s"]*)', re.MULTILINE)
_COMMENT = re.compile(r'^[ \t"]*#.*', re.MULTILINE)


def read_fcsv(path: Path) -> list[PointSet]:
    """The file's points."""
    text = read_text(path)
    # Some converters leave a carriage return in the middle of each row.
    text = re.sub(r"\r\n?", "\n", re.sub(r"\r+(?=[,\n])", "", text))
    settings = {name.strip().lower(): value.lower() for name, value in _SETTING.findall(text)}
    rows = without_summary(split_rows(_COMMENT.sub("", text)))
    if rows and [cell.lower() for cell in rows[0][1][1:4]] == ["x", "y", "z"]:
        del rows[0]
    check_landmark_count(len(rows))
    versioned = "markups fiducial file version" in settings
    modern = versioned or any(len(cells) > _LABEL for _, cells in rows)
    if not rows and not settings:
        raise InputError("it is empty")
    if modern and not versioned and "coordinatesystem" not in settings:
        raise InputError('its header is lost; put back "# CoordinateSystem = LPS" (or RAS)')
    system = settings.get("coordinatesystem", "lps" if versioned else "ras")
    if system not in _IS_RAS:
        raise InputError(f"its CoordinateSystem is {system!r}; use LPS or RAS")
    # The status column has no heading, and people keep their own numbers there.
    has_status = all(_status(cells) in ("", _DEFINED, *_UNDEFINED) for _, cells in rows)
    written = Landmarks(tuple(_point(row, modern, has_status) for row in rows))
    points = transformed(written, RAS_TO_LPS) if _IS_RAS[system] else written
    return [PointSet(decode_ids(points.points, [cells[0] if modern else "" for _, cells in rows]))]


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _status(cells: list[str]) -> str:
    return re.sub(r"[.,]0+$", "", _cell(cells, _STATUS))


def _point(row: Row, modern: bool, has_status: bool) -> Point:
    line, cells = row
    with naming(f"line {line}"):
        if len(cells) < (_LABEL if modern else 4):
            raise InputError("the row is too short for a Slicer point")
        position = as_position([parse_number(cell) for cell in cells[1:4]])
    if not modern:
        return Point(cells[0], position)
    if _status(cells) in _UNDEFINED and (has_status or position == (0, 0, 0)):
        position = None
    return Point(_cell(cells, _LABEL), position, _cell(cells, _DESCRIPTION))


def format_fcsv(landmarks: Landmarks) -> bytes:
    """A point list as Slicer 5 writes it. Slicer reads by lines, so line breaks become spaces."""
    text = io.StringIO()
    text.write("# Markups fiducial file version = 5.10\n# CoordinateSystem = LPS\n")
    text.write(f"# columns = {_COLUMNS}\n")
    writer = csv.writer(text, lineterminator="\n")
    for point, point_id in zip(landmarks, encode_ids(landmarks), strict=True):
        words = (" ".join(words.splitlines()) for words in (point.label, point.description))
        position, status = (point.position, _DEFINED) if point.position else ((0, 0, 0), "0")
        writer.writerow([point_id, *position, 0, 0, 0, 1, 1, 1, 0, *words, "", status, 0])
    return text.getvalue().encode()
