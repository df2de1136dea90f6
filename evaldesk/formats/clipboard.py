"""A range of cells as the tab-separated text that spreadsheets put on the clipboard."""

import re
from collections.abc import Iterable

from evaldesk.formats.spreadsheet_text import guard, unguard

_CELL = re.compile(r'(?:"((?:[^"]|"")*+)"|([^\t\r\n]*))(\t|\r\n?|\n|\Z)')
_NEEDS_QUOTES = re.compile(r'^"|[\t\r\n]')


def range_to_text(rows: Iterable[Iterable[str]]) -> str:
    return "".join("\t".join(_quoted(guard(cell)) for cell in row) + "\n" for row in rows)


def text_to_range(text: str) -> list[list[str]]:
    rows: list[list[str]] = []
    row: list[str] = []
    position = 0
    while position < len(text) or row:
        match = _CELL.match(text, position)
        assert match, "the pattern's bare alternative matches anywhere"
        # Excel quotes only cells with a tab or a line break, so "Hello" keeps its quotes.
        if match[1] is not None and (_NEEDS_QUOTES.search(match[1]) or '""' in match[1]):
            cell = match[1].replace('""', '"')
        else:
            cell = text[position : match.start(3)]
        row.append(unguard(cell))
        position = match.end()
        if match[3] != "\t":
            rows.append(row)
            row = []
    return rows


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
