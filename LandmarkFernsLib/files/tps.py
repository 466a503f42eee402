"""tpsDig's .tps: many specimens in one file.

The format has no labels or states, so ours go into a COMMENT= line that other programs pass over.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

from ..core.errors import InputError
from ..core.landmarks import Landmarks, Point, Position, State, as_position
from .point_ids import decode_ids, encode_ids
from .point_sets import Frame, PointSet
from .reading import check_landmark_count, naming, parse_length, parse_number, read_text

_OURS = "LandmarkFerns "
_KEYWORD = re.compile(r"([A-Za-z]\w*)\s*=(.*)")
_COUNT = re.compile(r"(\d{1,12})(?:\s+(.*))?")
_OUTLINES = ("POINTS", "CURVES", "OUTLINES", "CHAIN", "RADII", "RADIIXY")


@dataclass
class _Record:
    line: int
    count: int
    values: dict[str, str]
    rows: list[list[float]] = field(default_factory=list)
    has_curves: bool = False


def read_tps(path: Path) -> list[PointSet]:
    """Every specimen, with its coordinates as written."""
    records: list[_Record] = []
    # tpsDig writes in the Windows code page, which matters only in an image's name.
    for number, line in enumerate(re.split(r"\r\n|\r|\n", read_text(path, "replace")), start=1):
        if text := line.strip(" \t\x1a\xa0"):
            try:
                _read_line(text, number, records)
            except InputError as error:
                raise InputError(f"line {number}: {error}") from error
    if not records:
        raise InputError("it is not a TPS file: it has no LM= line")
    return [_point_set(record) for record in records]


def _read_line(text: str, number: int, records: list[_Record]) -> None:
    keyword = _KEYWORD.match(text)
    name, value = (keyword[1].upper(), keyword[2].strip()) if keyword else ("", "")
    if name in ("LM", "LM3"):
        if not (count := _COUNT.fullmatch(value)):
            raise InputError(f"{name}= needs the number of landmarks")
        check_landmark_count(int(count[1]))
        records.append(_Record(number, int(count[1]), {"ID": count[2] or "", name: ""}))
    elif not records:
        raise InputError("a TPS file starts with LM=")
    elif name == "IMAGE" and "\N{REPLACEMENT CHARACTER}" in PureWindowsPath(value).name:
        raise InputError("the image's name is not UTF-8; save the file as UTF-8, as Notepad can")
    elif name in _OUTLINES:
        records[-1].has_curves |= value != "0"
    elif name:
        if name != "COMMENT" or value.startswith(_OURS):
            records[-1].values[name] = value
    elif not records[-1].has_curves:
        records[-1].rows.append([parse_number(word) for word in text.replace(", ", " ").split()])


def _point_set(record: _Record) -> PointSet:
    values, rows = record.values, record.rows
    with naming(f"the specimen at line {record.line}"):
        if len(rows) != record.count:
            raise InputError(f"it promises {record.count} landmarks but has {len(rows)}")
        dimension = 3 if "LM3" in values or (rows and len(rows[0]) == 3) else 2
        if any(len(row) != dimension for row in rows):
            raise InputError(f"each of its landmarks needs {dimension} coordinates")
        scale = values.get("SCALE", "")
        # Programs write 0 or 1 for a specimen that has no scale.
        mm_per_unit = None if parse_number(scale) in (0, 1) else parse_length(scale)
        points = [Point("", _position(row)) for row in rows]
        frame = Frame.PIXELS_UP if dimension == 2 else Frame.UNKNOWN
        landmarks = Landmarks(tuple(points))
        if "COMMENT" in values:
            landmarks, frame = _with_comment(points, values["COMMENT"], frame)
    notes = ("its curves were passed over",) if record.has_curves else ()
    landmarks = Landmarks(
        landmarks.points, mm_per_unit or landmarks.mm_per_unit, landmarks.notes + notes
    )
    return PointSet(landmarks, frame, values.get("IMAGE", ""), values["ID"], dimension)


def _position(row: list[float]) -> Position | None:
    return None if all(value == -1 for value in row) else as_position([*row, 0.0][:3])


def _with_comment(points: list[Point], comment: str, frame: Frame) -> tuple[Landmarks, Frame]:
    try:
        stored = json.loads(comment.removeprefix(_OURS))
        named = [
            replace(point, label=str(label), description=str(description))
            for point, (label, description, _) in zip(points, stored["points"], strict=True)
        ]
        return decode_ids(named, [str(row[2]) for row in stored["points"]]), Frame(stored["frame"])
    except (ValueError, LookupError, TypeError, RecursionError):
        if '"predictions":false' in comment:
            return Landmarks(tuple(points), notes=("its labels no longer fit its points",)), frame
        note = "its COMMENT= no longer fits its points, so all of them count as predictions"
        doubted = tuple(replace(point, state=State.PREDICTED) for point in points)
        return Landmarks(doubted, notes=(note,)), frame


def format_tps(point_sets: Iterable[PointSet]) -> bytes:
    """Specimens in their own frames, with -1 -1 for an unplaced point, or NA in 3D."""
    lines = []
    for specimen in point_sets:
        landmarks, dimension = specimen.landmarks, specimen.dimension
        lines.append(f"{'LM3' if dimension == 3 else 'LM'}={len(landmarks)}")
        for point in landmarks:
            row = [f"{value:.10g}" for value in (point.position or (-1, -1, -1))[:dimension]]
            if point.position and set(row) == {"-1"}:
                row[0] = "-1.000000001"
            elif not point.position and dimension == 3:
                row = ["NA"] * 3  # geomorph cannot tell -1 from a volume's real negatives.
            lines.append(" ".join(row))
        values = {
            "IMAGE": specimen.image,
            "ID": specimen.name,
            "SCALE": landmarks.mm_per_unit and f"{landmarks.mm_per_unit:.12g}",
            "COMMENT": _comment(specimen),
        }
        lines += (f"{key}={' '.join(text.splitlines())}" for key, text in values.items() if text)
    return "".join(f"{line}\r\n" for line in lines).encode(errors="replace")


def _comment(specimen: PointSet) -> str:
    landmarks = specimen.landmarks
    usual = Frame.PIXELS_UP if specimen.dimension == 2 else Frame.UNKNOWN
    if specimen.frame is usual and all(p == Point("", p.position) for p in landmarks):
        return ""
    pairs = zip(landmarks, encode_ids(landmarks), strict=True)
    stored = {
        "predictions": any(point.state is not State.MANUAL for point in landmarks),
        "frame": specimen.frame.value,
        "points": [(p.label, p.description, i) for p, i in pairs],
    }
    # Readers such as geomorph's look for "LM=" and "ID=" anywhere in a line.
    return _OURS + json.dumps(stored, separators=(",", ":")).replace("=", "\\u003d")
