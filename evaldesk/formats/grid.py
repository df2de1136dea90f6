"""Turns a grid of cells into a table: finds the header, and drops what surrounds the data."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.text.normalization import composed, one_line
from evaldesk.formats.mapping import header_key, is_known_header, is_question_header
from evaldesk.formats.table import ReadOptions, Row, Table, check_width

HEAD_ROWS = 30
"""How many rows are looked at to find the header and the delimiter. Together they are called the head."""
MAX_TITLE_ROWS = 10
"""A table that is known only by its shape must start within this many rows."""
OWN_EXPORT_COLUMNS = ("input", "expected_output")
"""The columns that every export of cases starts with."""

# A title can itself be "Questions", so one known name does not prove that a row is the header.
_KNOWN_NAMES_OF_SURE_HEADER = 2
_TITLE_EXCERPT_LIMIT = 60
# A cell of a horizontal line, as under the header of a Markdown table.
_RULE_CELL = re.compile(r"\s*(:?-{3,}:?|={3,})\s*")


class GridRow(NamedTuple):
    """A row of a text file or a sheet, before its columns have names."""

    number: int
    cells: list[str]


type CellGrid = Callable[[], Iterator[GridRow]]
"""Gives the rows from the top each time it is called, so that they need not be kept in memory."""


def table_from_grid(grid: CellGrid, options: ReadOptions, expected_rows: int, *, cells_can_spill: bool) -> Table:
    """The table that a grid holds.

    `cells_can_spill` is for delimited text, where a cell past the header's end means a stray delimiter. Otherwise such
    a cell is in a column without a name.
    """
    head = head_of(grid)
    if not head:
        raise InvalidInput(tr("The file is empty."))
    notes: list[str] = []
    if options.has_header:
        index = _header_index(head, options)
        if index > 0:
            notes.append(_skipped_rows_note(head[:index]))
        header = head[index]
        if not cells_can_spill:
            header = GridRow(header.number, padded(header.cells, _widest(head[index:])))
    else:
        header = GridRow(number=0, cells=[str(position + 1) for position in range(_widest(head))])
    check_width(header.cells)

    names = _column_names(header.cells)
    width = _width_without_trailing_delimiters(header.cells, head) if cells_can_spill else len(names)
    columns = [names[position] for position in range(width) if _is_column_used(position, [header, *head])]
    body = _Body(grid, header, names, width, len(columns), cells_can_spill, notes)
    return Table(columns, body.rows, expected_rows, notes=notes)


@dataclass
class _Body:
    """Reads the rows below a header, and adds what it notices to the table's notes."""

    grid: CellGrid
    header: GridRow
    names: list[str]
    """One for each cell of the header."""
    width: int
    """How many cells a row may fill."""
    used_columns: int
    cells_can_spill: bool
    notes: list[str]
    has_noted_short_row: bool = False

    def rows(self) -> Iterator[Row]:
        header_number = self.header.number
        # In Evaldesk's own exports every row is a case, whatever it looks like.
        skips_decoration = not is_own_export(self.names)
        for number, cells in self.grid():
            if number <= header_number or not any(map(str.strip, cells)):
                continue
            # Files that were joined repeat their header.
            is_repeated_header = header_number > 0 and cells == self.header.cells
            if skips_decoration and (is_repeated_header or _is_horizontal_rule(cells)):
                continue
            if self.cells_can_spill and len(cells) < self.used_columns:
                self._note_short_row(number)
            if len(cells) > self.width and count_filled(cells[self.width :]):
                yield self._overlong_row(number, cells)
            else:
                yield Row(number, dict(zip(self.names, cells, strict=False)))

    def _note_short_row(self, number: int) -> None:
        if self.has_noted_short_row:
            return
        self.has_noted_short_row = True
        self.notes.append(
            tr(
                "Row {row} has fewer cells than the header. If a cell holds a line break, put it in double quotes.",
                row=number,
            )
        )

    def _overlong_row(self, number: int, cells: list[str]) -> Row:
        if not self.cells_can_spill:
            names = _column_names(padded(self.header.cells, len(cells)))
            return Row(number, dict(zip(names, cells, strict=True)))
        problem = tr(
            "The row has {found} cells, but the header has {expected}. "
            "A cell that holds the separator must be in double quotes.",
            found=len(cells),
            expected=self.width,
        )
        return Row(number, dict(zip(self.names, cells, strict=False)), problem)


def head_of(grid: CellGrid) -> list[GridRow]:
    """The first rows that are not blank."""
    return list(islice((row for row in grid() if count_filled(row.cells)), HEAD_ROWS))


def named_header_index(head: Sequence[GridRow], options: ReadOptions) -> int | None:
    """The index of the row that names the question's column, if only a title or remarks stand above it."""
    chosen_key = header_key(options.mapping.get("input", ""))
    rank_of_candidate: dict[int, int] = {}
    widest_above = 0
    for index, (_, cells) in enumerate(head):
        known_names = sum(is_known_header(cell) for cell in cells)
        if chosen_key:
            is_candidate = any(header_key(cell) == chosen_key for cell in cells)
        else:
            looks_like_header = known_names >= _KNOWN_NAMES_OF_SURE_HEADER or count_filled(cells) > widest_above
            is_candidate = looks_like_header and any(map(is_question_header, cells))
        if is_candidate:
            rank_of_candidate[index] = min(known_names, _KNOWN_NAMES_OF_SURE_HEADER)
        if not cells[0].startswith("#"):
            widest_above = max(widest_above, count_filled(cells))
    # Of equal candidates, the first wins.
    return max(rank_of_candidate, key=lambda index: rank_of_candidate[index], default=None)


def is_own_export(columns: Sequence[str]) -> bool:
    """Whether the columns start as they do in a file that Evaldesk exported."""
    return tuple(columns[: len(OWN_EXPORT_COLUMNS)]) == OWN_EXPORT_COLUMNS


def count_filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def padded(cells: list[str], width: int) -> list[str]:
    """The cells, with empty ones added to make at least `width`."""
    return cells + [""] * (width - len(cells))


def _header_index(head: Sequence[GridRow], options: ReadOptions) -> int:
    index = named_header_index(head, options)
    return _first_row_below_titles(head) if index is None else index


def _first_row_below_titles(head: Sequence[GridRow]) -> int:
    """The index of the first row that is no title or comment. A title has one cell, above rows that have several."""
    filled_counts = [count_filled(row.cells) for row in head]
    for index, row in enumerate(head[:MAX_TITLE_ROWS]):
        is_comment = row.cells[0].startswith("# ") and filled_counts[index] < filled_counts[-1]
        if filled_counts[index] > 1 and not is_comment:
            counts_from_here = filled_counts[index:]
            most_have_several = sum(count > 1 for count in counts_from_here) > len(counts_from_here) / 2
            return index if most_have_several else 0
    return 0


def _skipped_rows_note(skipped: Sequence[GridRow]) -> str:
    return trn(
        "Skipped {n} row above the header: {title}",
        "Skipped {n} rows above the header: {title}",
        len(skipped),
        title=one_line(" ".join(skipped[0].cells), _TITLE_EXCERPT_LIMIT),
    )


def _column_names(header: Sequence[str]) -> list[str]:
    """A unique name for each cell of the header: a blank one is named by its position, and a repeat is numbered."""
    # A dict, as a set that keeps its order.
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        written = composed(cell.strip()) or f"Column {position}"
        name = written
        occurrence = 1
        while name in names:
            occurrence += 1
            name = f"{written} ({occurrence})"
        names[name] = None
    return list(names)


def _width_without_trailing_delimiters(header: Sequence[str], head: Sequence[GridRow]) -> int:
    """How many columns delimited text has. A delimiter at the end of every line makes none for a cell to spill into."""
    rows_are_equally_wide = len({len(row.cells) for row in head}) == 1
    for position in reversed(range(len(header))):
        if header[position].strip() or (rows_are_equally_wide and _is_column_used(position, head)):
            return position + 1
    return 1


def _is_column_used(position: int, rows: Sequence[GridRow]) -> bool:
    return any(position < len(row.cells) and row.cells[position].strip() for row in rows)


def _widest(rows: Sequence[GridRow]) -> int:
    return max(len(row.cells) for row in rows)


def _is_horizontal_rule(cells: Sequence[str]) -> bool:
    return bool(_RULE_CELL.fullmatch(cells[0])) and all(_RULE_CELL.fullmatch(cell) for cell in cells if cell)
