"""Keeps text whole and inert on its way through a spreadsheet, and undoes that on the way back."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

_WOULD_BE_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?", re.A)
_CONTINUATION = re.compile(r"(.*) \(continued \d+\)", re.S)
_CELL_UNITS = 32_767


def guard(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    return "'" + cell if _WOULD_BE_FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and guard(cell[1:]) == cell else cell


def split_for_cells(text: str) -> Iterator[str]:
    """Pieces that fit an XLSX cell, whose limit counts UTF-16 units."""
    while text:
        piece = text[:_CELL_UNITS]
        if len(piece) * 2 > _CELL_UNITS and len(piece.encode("utf-16-le")) > _CELL_UNITS * 2:
            piece = piece[: _CELL_UNITS // 2]
        # XlsxWriter takes a string of this shape for its own rich-text XML.
        if piece.startswith("<r>") and piece.endswith("</r>"):
            piece = piece[:-1]
        yield piece
        text = text[len(piece) :]


def continuation_header(column: str, part: int) -> str:
    return f"{column} (continued {part})"


def continuations(columns: Sequence[str]) -> dict[str, str]:
    """Each continuation column, with the column that it continues."""
    matches = (_CONTINUATION.fullmatch(column) for column in columns)
    return {match[0]: match[1] for match in matches if match and match[1] in columns}


def rejoin(cells: Mapping[str, Any], continued: Mapping[str, str]) -> dict[str, Any]:
    joined = dict(cells)
    for column, first in continued.items():
        joined[first] = joined.get(first, "") + joined.pop(column, "")
    return joined
