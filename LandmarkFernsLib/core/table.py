"""Results as rows of text, for a terminal or a page to lay out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    """A titled table whose first column holds names and the others numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        rows = [self.header, *self.rows]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]
        return "\n".join([self.title, *(f"  {line.rstrip()}" for line in lines)])


def figure(value: float | None, like: float | None = None) -> str:
    """A number with the decimals that give `like`, or itself, three significant digits."""
    if value is None or not math.isfinite(value):
        return "-"
    size = abs(like if like and math.isfinite(like) else value) or 1
    decimals = min(9, max(0, 2 - math.floor(math.log10(size))))
    return f"{round(value, decimals) or 0:.{decimals}f}"


def percent(share: float) -> str:
    """A share as a percentage."""
    return f"{share:.1%}" if math.isfinite(share) else "-"
