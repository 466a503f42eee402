"""Delimited text, as spreadsheets save it and as they may safely open it."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..core.errors import InputError
from .atomic import PathLike, write_bytes
from .reading import is_number, read_text

Row = tuple[int, list[str]]
"""A line number and that line's cells."""

_DELIMITERS = "\t;,|"
# Text that a spreadsheet would run, with any apostrophes that already guard it.
_FORMULA = re.compile(r"'*(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])")


def read_rows(path: Path) -> list[Row]:
    """The rows of a table that hold anything, without padding."""
    text = read_text(path)
    rows = split_rows(re.sub(r"\Asep=.(?=\s)", "", text))
    return [(line, [_unguarded(cell) for cell in cells]) for line, cells in rows]


def split_rows(text: str) -> list[Row]:
    """Split text at the delimiter that gives the most numbers, or else the most cells."""

    def merit(delimiter: str) -> tuple[int, int]:
        rows = [cells for _, cells in _split(text[:20_000], delimiter) if len(cells) > 1]
        # Cutting "1,5;2,5" at its commas gives numbers too, but leaves the true delimiter inside.
        cells = [cell for row in rows for cell in row]
        return sum(any(map(is_number, row)) for row in rows), bool(cells) and len(rows)

    best = max(_DELIMITERS, key=merit)
    return _split(text, best if any(merit(best)) else " ")


def _split(text: str, delimiter: str) -> list[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append((reader.line_num, cells))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from error
    return rows


def column_key(heading: str) -> str:
    """A heading without regard to case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: object) -> str:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else str(value)
    return "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)


def format_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """UTF-8 CSV in which text cannot run as a formula. Pass numbers as numbers; None is empty."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode(errors="replace")


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Save `format_table`'s result."""
    write_bytes(path, format_table(header, rows))
