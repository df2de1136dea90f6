"""Keeps a spreadsheet from running text as a formula or cutting it short, and undoes that on the way back."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

# Text that is escaped already matches too, so that escaping can always be undone.
_WOULD_BE_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?", re.ASCII)
_CONTINUATION_HEADER = re.compile(r"(?P<continued>.*) \(continued \d+\)", re.DOTALL)
# An XLSX cell's limit, in UTF-16 units. A character takes one or two.
_CELL_LIMIT = 32_767
_CHARACTERS_THAT_ALWAYS_FIT = _CELL_LIMIT // 2


def escape_formula(cell: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    if _WOULD_BE_FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def unescape_formula(cell: str) -> str:
    """Removes an apostrophe that `escape_formula` would have put there."""
    if cell.startswith("'") and escape_formula(cell[1:]) == cell:
        return cell[1:]
    return cell


def split_for_cells(text: str) -> Iterator[str]:
    """Splits text into pieces that each fit an XLSX cell."""
    while text:
        piece = text[:_CELL_LIMIT]
        if len(piece) > _CHARACTERS_THAT_ALWAYS_FIT and _utf16_length(piece) > _CELL_LIMIT:
            piece = piece[:_CHARACTERS_THAT_ALWAYS_FIT]
        # XlsxWriter takes a string of this shape for its own rich-text XML.
        if piece.startswith("<r>") and piece.endswith("</r>"):
            piece = piece[:-1]
        yield piece
        text = text[len(piece) :]


def may_need_several_cells(text: str) -> bool:
    """A quick test that is false only for text that `split_for_cells` leaves whole."""
    return len(text) > _CHARACTERS_THAT_ALWAYS_FIT or text.startswith("<r>")


def continuation_header(column: str, part: int) -> str:
    """The header of the column in which a long text goes on. Parts are counted from 1."""
    return f"{column} (continued {part})"


def continuation_columns(columns: Sequence[str]) -> dict[str, str]:
    """Maps each continuation column to the column that it continues."""
    continuations = {}
    for column in columns:
        match = _CONTINUATION_HEADER.fullmatch(column)
        if match and match["continued"] in columns:
            continuations[column] = match["continued"]
    return continuations


def join_continuations(cells: Mapping[str, Any], continuations: Mapping[str, str]) -> dict[str, Any]:
    """A row's cells, with the text of each continuation column moved to the end of the one that it continues."""
    joined = dict(cells)
    for column, continued in continuations.items():
        joined[continued] = joined.get(continued, "") + joined.pop(column, "")
    return joined


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
