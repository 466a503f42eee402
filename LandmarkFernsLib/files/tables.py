"""Delimited text, as spreadsheets save it and as they may safely open it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from operator import contains
from pathlib import Path

from ..core.errors import InputError
from .reading import is_number, read_text

Row = tuple[int, list[str]]
"""A line number and that line's cells."""

_DELIMITERS = "\t;,|"
_TITLE_ROWS = 10
_REMARK = re.compile(r"#|[`=~_*]{3}|---")
_SUMMARIES = (("total",), ("sum",), ("average",), ("mean", "sd", "min", "max"))  # Last: ImageJ's.
_DIGITS = re.compile(r"-?\d[\d.,]*")
_HUNDREDS = re.compile(r"-?\d{3}")
_THOUSANDS = re.compile(r"-?[1-9]\d?[.,]\d{3}")
# Text that a spreadsheet would run, with any apostrophes that already guard it.
_FORMULA = re.compile(r"'*(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])")


def read_rows(path: Path) -> list[Row]:
    """The rows of a table, without padding, comments, rules or a closing summary."""
    rows = split_rows(read_text(path))
    rows = [(line, cells) for line, cells in rows if len(cells) > 2 or not _REMARK.match(cells[0])]
    return [(line, list(map(_unguarded, cells))) for line, cells in without_summary(rows)]


def without_summary(rows: list[Row]) -> list[Row]:
    """The rows above a closing total or average."""
    for words in _SUMMARIES:
        closing = [{cell.lower() for cell in cells[:2]} for _, cells in rows[1:][-len(words) :]]
        if len(closing) == len(words) and all(map(contains, closing, words)):
            rows = rows[: -len(words)]
    return rows


def possible_headers(rows: list[Row]) -> Iterator[tuple[list[str], list[Row]]]:
    """Each of the first rows, some of which may be titles, with the rows below it."""
    for start, (_, header) in enumerate(rows[:_TITLE_ROWS]):
        yield header, [(line, cells) for line, cells in rows[start + 1 :] if cells != header]


def check_separators(rows: Sequence[Row]) -> None:
    """Refuse a number such as 1,283 where the other cells suggest that it is over a thousand."""
    cells = [
        (n, c, text) for n, row in rows for c, text in enumerate(row) if _DIGITS.fullmatch(text)
    ]
    hundreds = [column for _, column, text in cells if _HUNDREDS.fullmatch(text)]
    for mark, other in (",.", ".,"):
        marked = [cell for cell in cells if mark in cell[2] and other not in cell[2]]
        if not marked or not all(_THOUSANDS.fullmatch(text) for *_, text in marked):
            continue
        # Three decimals after a point are common, so a column of specimen numbers proves nothing.
        columns = {column for _, column, _ in (cells if mark == "," else marked)}
        whole = sum(column in columns for column in hundreds)
        if 2 * whole >= len(marked) or any(other in text for *_, text in cells):
            line, _, text = marked[0]
            raise InputError(
                f"line {line}: in {text!r} the {mark!r} may mark decimals or thousands; "
                "save the table without thousands separators"
            )


def split_rows(text: str) -> list[Row]:
    """Split text at the delimiter that gives the most numbers, or else splits the most rows."""

    def merit(delimiter: str) -> tuple[int, int]:
        rows = [cells for _, cells in _split(text[:20_000], delimiter) if len(cells) > 1]
        return sum(is_number(cell) for row in rows for cell in row), len(rows)

    text = re.sub(r"\Asep=.(?=\s)", "", text)  # A hint for Excel.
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


@lru_cache(maxsize=4096)  # Names and states repeat on every row.
def _guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else str(text)


def _cells(row: Iterable[object]) -> list[object]:
    # Only NaN differs from itself. The writer leaves None empty.
    return [_guarded(v) if isinstance(v, str) else v if v == v else None for v in row]


def format_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """UTF-8 CSV in which text cannot run as a formula. Pass numbers as numbers; None is empty."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_cells(header))
    writer.writerows(map(_cells, rows))
    return text.getvalue().encode(errors="replace")
