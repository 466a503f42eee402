"""What all readers share: one-line errors that name the file, text, and numbers."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.limits import MAX_LANDMARKS

MAX_TEXT_BYTES = 256 * 1024**2
DEFLATE_RATIO = 1032  # The most that deflate can achieve.
MOST_VOXELS_PER_BYTE = 8 * DEFLATE_RATIO  # A blank picture of one bit a pixel.
MM_PER_UNIT = {
    "nm": 1e-6,
    **dict.fromkeys(("um", "\N{GREEK SMALL LETTER MU}m", "micron", "microns"), 1e-3),
    **dict.fromkeys(("mm", "millimeter", "millimeters", "millimetre", "millimetres"), 1.0),
    "cm": 10.0,
    "m": 1e3,
}

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "."}
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?\d{1,3}(?:(,)\d{3}(?:,\d{3})*\.\d+|(\.)\d{3}(?:\.\d{3})*,\d+)")
_GROUP_SPACE = re.compile(r"(?<=\d)[\xa0\u202f\u2009'](?=\d{3}(?!\d))")
_ITK_NOISE = re.compile(r"\n\s*Reason:.*|(sitk::|ITK )ERROR: (\w+\(\w+\): )?")
_LARGEST_NUMBER = 1e15


class NotPoints(InputError):
    """A table or JSON file holds something other than landmarks."""


@contextmanager
def naming(subject: object, *expected: type[Exception]) -> Iterator[None]:
    """Turn bad input, and the `expected` errors of a library, into a line about `subject`."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{subject}: "):
            raise
        raise type(error)(f"{subject}: {error}") from error
    except MemoryError as error:
        raise InputError(f"{subject}: there is not enough memory to read it") from error
    except Exception as error:
        if not isinstance(error, (OSError, *expected)):
            raise
        raise InputError(f"{subject}: cannot be read: {cause_of(error)}") from error


def cause_of(error: Exception) -> str:
    """The one line of a library's error that says what happened."""
    text = getattr(error, "strerror", None) or _ITK_NOISE.sub("", str(error)).strip()
    return (text or type(error).__name__).splitlines()[-1]


def read_text(path: Path, errors: str = "strict") -> str:
    """A Unicode file's text, with its line ends as they are. A code page would be a guess."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_TEXT_BYTES >> 20} MB")
    data = path.read_bytes()
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        raise InputError(
            'its encoding is not UTF-8; save it as UTF-8 (in Excel: Save As, "CSV UTF-8")'
        ) from error


def read_json(path: Path) -> Any:
    """The values in a JSON file."""
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON: {error}") from error


def is_missing(text: str) -> bool:
    """Whether a cell is one of the ways to write "no value"."""
    return text.strip().lower() in _MISSING


def is_number(text: str) -> bool:
    """Whether a cell is a number, with a decimal point or comma."""
    return bool(_NUMBER.fullmatch(_plain(text)))


def _plain(text: str) -> str:
    """Without a spreadsheet's typography, and without separators that can only be of thousands."""
    text = _GROUP_SPACE.sub("", text.strip().replace("\N{MINUS SIGN}", "-"))
    grouped = _GROUPED.fullmatch(text)
    return text.replace(grouped[1] or grouped[2], "") if grouped else text


def parse_number(text: str) -> float:
    """A number with a decimal point or comma; NaN if it is missing."""
    number = _NUMBER.fullmatch(text)
    if not number and is_missing(text):
        return math.nan
    if number := number or _NUMBER.fullmatch(_plain(text)):
        value = float(number[0].replace(",", "."))
        if abs(value) < _LARGEST_NUMBER:
            return value
    raise InputError(f"{text.strip()[:40]!r} is not a usable number")


def parse_length(text: str) -> float | None:
    """A positive number; None if it is missing."""
    value = parse_number(text)
    if value <= 0:
        raise InputError(f"{text.strip()!r} is not a positive length")
    return None if math.isnan(value) else value


def check_landmark_count(count: int) -> None:
    """Refuse more landmarks than the limit."""
    if count > MAX_LANDMARKS:
        raise InputError(f"{count:,} landmarks are more than the limit of {MAX_LANDMARKS:,}")
