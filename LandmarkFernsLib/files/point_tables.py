"""Landmarks in CSV and TSV tables: one row a point, or one row an image."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from pathlib import Path

from ..core.errors import InputError
from ..core.landmarks import Landmarks, Point, Position, as_position
from .point_ids import mark_corrections, with_history
from .point_sets import Frame, PointSet, parse_frame
from .reading import (
    MM_PER_UNIT,
    NotPoints,
    check_landmark_count,
    is_missing,
    is_number,
    naming,
    parse_length,
    parse_number,
)
from .tables import Row, check_separators, column_key, format_table, possible_headers, read_rows

COLUMNS = (
    *("image", "label", "l", "p", "s", "state", "status", "radius", "mm_per_unit", "frame"),
    *("defined", "description", "predicted_l", "predicted_p", "predicted_s"),
)

_AXES = {"lps": Frame.LPS, "ras": Frame.RAS, "xyz": Frame.UNKNOWN, "xy": Frame.UNKNOWN}
_IMAGE_COLUMNS = ("image", "image_name", "file", "filename", "file_name", "specimen", "case")
_LABEL_COLUMNS = ("label", "name", "landmark", "point", "lm")
_AXIS_WITH_UNIT = re.compile(rf"([lpsraxyz])_({'|'.join(MM_PER_UNIT)}|px|pixels?)")
_WIDE = re.compile(r"(?i)([xyz])[\W_]*(\d+)|([xyz])[\W_]+(.+)|(.*\d)([xyz])|(.+?)[\W_]+([xyz])")
_TRUTH = {"": True, "1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def read_point_table(path: Path) -> list[PointSet]:
    """The table's points, one set for each image that it names."""
    rows = read_rows(path)
    for header, body in possible_headers(rows):
        for layout in (_one_row_a_point, _one_row_an_image):
            if (sets := layout(header, body)) is not None:
                check_separators(rows)
                return sets
    found = _bare_numbers(list(dropwhile(lambda row: len(row[1]) == 1, rows)))
    check_separators(rows)
    return [found]


def _records(header: list[str], rows: list[Row]) -> Iterator[Row]:
    """Rows as long as the header."""
    if rows and set(rows[0][1]) <= {"-", ""}:  # A rule, or a row for units that names none.
        rows = rows[1:]
    for line, cells in rows:
        if len(cells) > len(header):
            raise InputError(f"line {line} has {len(cells)} cells, but the header {len(header)}")
        yield line, cells + [""] * (len(header) - len(cells))


def _position(cells: Iterable[str], scale: float = 1.0) -> Position | None:
    return as_position([*(parse_number(cell) * scale for cell in cells), 0.0][:3])


def _one_row_a_point(header: list[str], rows: list[Row]) -> list[PointSet] | None:
    keys, scale = [column_key(heading) for heading in header], 1.0
    for column, key in enumerate(keys):
        if unit := _AXIS_WITH_UNIT.fullmatch(key):
            keys[column], scale = unit[1], MM_PER_UNIT.get(unit[2], 1.0)
    axes = next((axes for axes in _AXES if set(axes) <= set(keys)), None)
    if axes is None:
        return None
    if any(keys.count(axis) > 1 for axis in axes):
        raise InputError(f"it has several sets of {', '.join(axes)} columns")
    # ImageJ numbers its rows in a column without a heading; its "Label" is the image's title.
    imagej = axes == "xy" and {"X", "Y"} <= set(header) and (not keys[0] or len(keys) == 2)
    image_key = next((key for key in _IMAGE_COLUMNS if key in keys), None)
    label_key = next((key for key in (*_LABEL_COLUMNS, "", "id") if key in keys), None)
    if imagej:
        image_key, label_key = "label", ""
    images: dict[str, list[tuple[Point, dict[str, str]]]] = defaultdict(list)
    image, spellings = "", dict[str, str]()
    for line, cells in _records(header, rows):
        values = dict(zip(keys[::-1], cells[::-1], strict=True))
        image = values.get(image_key or "?") or image  # Merged cells name it once.
        with naming(f"line {line}"):
            label = "" if label_key is None else values.get(label_key, "")
            point = _point(label, values, axes, scale)
        image = image.partition(":")[0] if imagej else image
        image = spellings.setdefault(unicodedata.normalize("NFKC", image).casefold(), image)
        images[image].append((point, values))
        check_landmark_count(len(images[image]))
    frame = Frame.PIXELS_DOWN if imagej else _AXES[axes]
    if imagej and len(images) > 1:  # ImageJ numbers on from one image to the next.
        images = {k: [(Point("", p.position), v) for p, v in rows] for k, rows in images.items()}
    sets = [_point_set(image, entries, frame, len(axes)) for image, entries in images.items()]
    return sets or [PointSet(Landmarks(()), frame)]


def _point(label: str, values: dict[str, str], axes: str, scale: float) -> Point:
    defined = values.get("defined", "").lower().removesuffix(".0")
    if defined not in _TRUTH:
        raise InputError(f"defined is {defined!r}; use 1 or 0")
    position = _position((values[axis] for axis in axes), scale) if _TRUTH[defined] else None
    point = Point(label, position, values.get("description", ""))
    if "state" not in values or axes != "lps":
        return point
    return with_history(point, values, [values.get(f"predicted_{axis}", "") for axis in axes])


def _point_set(
    image: str, entries: list[tuple[Point, dict[str, str]]], frame: Frame, dimension: int
) -> PointSet:
    points, first = [point for point, _ in entries], entries[0][1]
    if len({values.get("slice") for _, values in entries}) > 1 and dimension == 2:
        raise InputError("its points lie on several slices; give them x, y and z columns")
    if first.get("frame") and "state" in first:
        frame = parse_frame(first["frame"])
        flat = frame is not Frame.LPS and not any(p.position and p.position[2] for p in points)
        dimension = 2 if flat else 3
    landmarks = Landmarks(mark_corrections(points), parse_length(first.get("mm_per_unit", "")))
    return PointSet(landmarks, frame, image, dimension=dimension)


def _one_row_an_image(header: list[str], rows: list[Row]) -> list[PointSet] | None:
    columns: dict[str, dict[str, int]] = defaultdict(dict)
    others = []
    for column, heading in enumerate(header):
        if name := _WIDE.fullmatch(heading):
            axis = (name[1] or name[3] or name[6] or name[8]).lower()
            columns[name[2] or name[4] or name[5] or name[7]][axis] = column
        else:
            others.append(column)
    layouts = {"".join(sorted(found)) for found in columns.values()}
    if not layouts & {"xy", "xyz"}:
        return None
    if len(layouts) > 1 or sum(map(len, columns.values())) + len(others) != len(header):
        raise InputError("its header must have x and y, or x, y and z, once for each landmark")
    check_landmark_count(len(columns))
    axes = layouts.pop()
    if all(label.isdecimal() for label in columns):
        columns = dict(sorted(columns.items(), key=lambda item: item[0].zfill(9)))
    keys = {column_key(header[column]): column for column in others}
    named = [keys[key] for key in (*_IMAGE_COLUMNS, "id", "name") if key in keys] or others
    sets = []
    for line, cells in _records(header, rows):
        with naming(f"line {line}"):
            points = tuple(
                Point(label, _wide_position([cells[found[axis]] for axis in axes]))
                for label, found in columns.items()
            )
        image = cells[named[0]] if named else ""
        sets.append(PointSet(Landmarks(points), Frame.UNKNOWN, image, dimension=len(axes)))
    return sets or [PointSet(Landmarks(()), Frame.UNKNOWN)]


def _wide_position(cells: list[str]) -> Position | None:
    """These tables are mostly made from TPS files, whose mark for a missing point they keep."""
    return None if all(parse_number(cell) == -1 for cell in cells) else _position(cells)


def _bare_numbers(rows: list[Row]) -> PointSet:
    """Two or three columns of numbers, perhaps with labels and a header that tells nothing."""
    if rows and not any(map(is_number, rows[0][1])):
        header, rows = rows[0][1], rows[1:]
        if not all(re.fullmatch(r"(?i)\W*(v|x|col|column)?\W*\d*", h) for h in header[-2:]):
            rows = []
    words = sum(not is_number(cells[0]) and not is_missing(cells[0]) for _, cells in rows)
    labelled = 2 * words > len(rows)
    width = max((len(cells) for _, cells in rows), default=0)
    counting = [cells[0] for _, cells in rows] == [str(n + 1) for n in range(len(rows))]
    labelled |= counting and (width == 4 or (width == 3 and len(rows) > 2))
    if width - labelled not in (2, 3):
        raise NotPoints("it has no coordinate columns: name them l,p,s or r,a,s or x,y or x,y,z")
    check_landmark_count(len(rows))
    points = []
    for line, cells in _records([""] * width, rows):
        with naming(f"line {line}"):
            points.append(Point(cells[0] if labelled else "", _position(cells[labelled:])))
    return PointSet(Landmarks(tuple(points)), Frame.UNKNOWN, dimension=width - labelled)


def format_point_table(point_sets: Iterable[PointSet]) -> bytes:
    """The table `landmarks.csv`, in which each set's `name` is its image."""
    nowhere = (None, None, None)
    rows = (
        (
            *(specimen.name, point.label, *(point.position or nowhere), point.state, point.status),
            *(point.radius, specimen.landmarks.mm_per_unit, specimen.frame.value),
            *(int(point.position is not None), point.description, *(point.predicted or nowhere)),
        )
        for specimen in point_sets
        for point in specimen.landmarks
    )
    return format_table(COLUMNS, rows)
