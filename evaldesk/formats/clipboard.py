"""Converts between a range of cells and the tab-separated text that spreadsheets put on the clipboard."""

import re
from collections.abc import Iterable

from evaldesk.formats.spreadsheet_text import escape_formula, unescape_formula

_CELL = re.compile(
    r'(?P<written>"(?P<quoted>(?:[^"]|"")*+)"|[^\t\r\n]*)'  # In quotes, or bare
    r"(?P<separator>\t|\r\n?|\n|\Z)"
)
_NEEDS_QUOTES = re.compile(r'^"|[\t\r\n]')


def range_to_text(rows: Iterable[Iterable[str]]) -> str:
    """The text to copy for these cells. No cell of it is pasted as a formula."""
    return "".join("\t".join(_quoted(escape_formula(cell)) for cell in row) + "\n" for row in rows)


def text_to_range(text: str) -> list[list[str]]:
    """The cells of pasted text, row by row."""
    rows: list[list[str]] = []
    row: list[str] = []
    position = 0
    # A tab at the very end leaves a row open, with one empty cell to come.
    while position < len(text) or row:
        match = _CELL.match(text, position)
        assert match, "the pattern's bare alternative matches anywhere"
        cell, quoted, separator = match.groups()
        # Excel quotes only cells with a tab or a line break, so "Hello" keeps its quotes.
        if quoted is not None and (_NEEDS_QUOTES.search(quoted) or '""' in quoted):
            cell = quoted.replace('""', '"')
        row.append(unescape_formula(cell))
        position = match.end()
        if separator != "\t":
            rows.append(row)
            row = []
    return rows


def _quoted(cell: str) -> str:
    if _NEEDS_QUOTES.search(cell):
        return '"' + cell.replace('"', '""') + '"'
    return cell
