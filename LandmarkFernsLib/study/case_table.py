"""The case table: one row a scan, naming its image and points."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.errors import InputError
from ..files.images import ImageFile, ImageOptions
from ..files.reading import is_missing, naming, parse_length
from ..files.tables import column_key, possible_headers, read_rows
from .labels import label_key
from .pairing import named_path

_COLUMNS = ("image", "landmarks", "pixel_size", "subject", "side", "series")
_SYNONYMS = {"pixel_size_mm": "pixel_size", "pixelsize": "pixel_size", "images": "image"}
_IS_LEFT = {"": False, "r": False, "right": False, "l": True, "left": True}


@dataclass(frozen=True)
class CaseRow:
    """A row, with paths resolved from the table's folder."""

    image: ImageFile
    landmarks: Path | None
    subject: str | None


def read_case_table(path: Path, options: ImageOptions) -> list[CaseRow] | None:
    """The rows of a case table, or None if the file is something else."""
    if path.suffix.lower() not in (".csv", ".tsv"):
        return None
    with naming(path):
        for header, body in possible_headers(read_rows(path)):
            keys = [_SYNONYMS.get(key, key) for key in map(column_key, header)]
            if _is_header(set(keys)):
                return [_row(path.parent, line, keys, cells, options) for line, cells in body]
    return None


def _is_header(keys: set[str]) -> bool:
    """A table of points has an image column too, but coordinates beside it."""
    coordinates = any(re.fullmatch(r"[lry](_.+|\d+)?|.*[_\d]y", key) for key in keys)
    listing = keys == {"image"} or (len(keys & set(_COLUMNS)) > 1 and not coordinates)
    return "image" in keys and ("landmarks" in keys or listing)


def _row(
    folder: Path, line: int, keys: list[str], cells: list[str], options: ImageOptions
) -> CaseRow:
    values = dict.fromkeys(_COLUMNS, "") | dict(zip(keys, cells, strict=False))
    with naming(f"line {line}"):
        if len(cells) > len(keys):
            raise InputError(f"it has {len(cells)} cells, but the header {len(keys)}")
        if not values["image"]:
            raise InputError("it names no image")
        if (side := values["side"].lower()) not in _IS_LEFT:
            raise InputError(f"the side must be left or right, not {values['side']!r}")
        options = replace(
            options,
            pixel_size=parse_length(values["pixel_size"].removesuffix("mm")) or options.pixel_size,
            series=values["series"] or options.series,
        )
    return CaseRow(
        ImageFile(named_path(folder, values["image"]), options, mirrored=_IS_LEFT[side]),
        named_path(folder, values["landmarks"]) if values["landmarks"] else None,
        None if is_missing(values["subject"]) else label_key(values["subject"]),
    )
