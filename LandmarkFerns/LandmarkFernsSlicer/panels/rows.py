"""Tables of text, and the words that go in them."""

import math
from collections.abc import Sequence
from typing import Any

import qt


def line_height(widget: Any) -> int:
    """The pixels of one line of a widget's text."""
    return int(qt.QFontMetrics(widget.font).height())


class Rows:
    """Fills a QTableWidget. Only cells that differ are touched, so a thousand rows stay quick."""

    def __init__(self, table: Any) -> None:
        self._table = table
        self._rows: list[Sequence[str]] = []
        table.verticalHeader().defaultSectionSize = line_height(table) + 6
        header = table.horizontalHeader()
        header.stretchLastSection = False
        header.setSectionResizeMode(0, qt.QHeaderView.Stretch)

    def show(self, rows: Sequence[Sequence[str]], current: int | None = None) -> None:
        """Display these rows, with one of them selected."""
        table, before, self._rows = self._table, self._rows, list(rows)
        if rows != before:
            table.rowCount = len(rows)
            for number, row in enumerate(rows):
                for column, text in enumerate(row):
                    if number >= len(before) or before[number][column] != text:
                        table.setItem(number, column, qt.QTableWidgetItem(text))
            for column in range(1, table.columnCount):
                table.setColumnHidden(column, bool(rows) and not any(row[column] for row in rows))
                table.resizeColumnToContents(column)
                table.setColumnWidth(column, table.columnWidth(column) + 12)
        was_blocked = table.blockSignals(True)
        if current is None:
            table.setCurrentCell(-1, -1)
        elif current != table.currentRow():
            table.setCurrentCell(current, 0)
        table.blockSignals(was_blocked)


def amount_text(value: float | None, unit: str) -> str:
    """A value to two or three digits, with its unit; nothing if it is unknown."""
    if value is None or not math.isfinite(value):
        return ""
    digits = max(0, 1 - math.floor(math.log10(value))) if value > 0 else 0
    return f"{value:.{digits}f} {unit}"
