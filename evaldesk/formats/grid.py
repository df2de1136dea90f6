"""From a grid of cells to a table: finds the header, and drops what surrounds the data."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.text.normalization import composed, one_line
from evaldesk.formats.mapping import header_key, is_known_header, is_question_header
from evaldesk.formats.table import ReadOptions, Row, Table, check_width

GridRow = tuple[int, list[str]]
Grid = Callable[[], Iterator[GridRow]]

HEAD_ROWS = 30
_RULE = re.compile(r"\s*(:?-{3,}:?|={3,})\s*")


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def head_of(grid: Grid) -> list[GridRow]:
    return list(islice((row for row in grid() if filled(row[1])), HEAD_ROWS))


def named_header_index(head: Sequence[GridRow], options: ReadOptions) -> int | None:
    """The row that names the question column, if only a title or remarks stand above it."""
    wanted = header_key(options.mapping.get("input", ""))
    found: list[tuple[int, int]] = []
    widest_above = 0
    for index, (_, cells) in enumerate(head):
        names_question = any(header_key(cell) == wanted if wanted else is_question_header(cell) for cell in cells)
        known = sum(is_known_header(cell) for cell in cells)
        if names_question and (filled(cells) > widest_above or known >= 2 or wanted):
            found.append((known, index))
        if not cells[0].startswith("#"):
            widest_above = max(widest_above, filled(cells))
    # A title can itself be "Questions"; the header proper knows more of its columns.
    return max(found, key=lambda entry: (min(entry[0], 2), -entry[1]))[1] if found else None


def table_from_grid(grid: Grid, options: ReadOptions, expected_rows: int, *, cells_can_spill: bool) -> Table:
    """`cells_can_spill` is for text files, where a cell past the header's end means a stray separator."""
    head = head_of(grid)
    if not head:
        raise InvalidInput(tr("The file is empty."))
    notes: list[str] = []
    if options.has_header:
        index = named_header_index(head, options)
        if index is None:
            index = _first_full_row(head)
        header_number, header = head[index]
        if index:
            title = one_line(" ".join(head[0][1]), 60)
            notes.append(
                trn(
                    "Skipped {n} row above the header: {title}",
                    "Skipped {n} rows above the header: {title}",
                    index,
                    title=title,
                )
            )
        if not cells_can_spill:
            header = header + [""] * (max(len(cells) for _, cells in head[index:]) - len(header))
    else:
        header_number, header = 0, [str(n + 1) for n in range(max(len(cells) for _, cells in head))]
    check_width(header)
    names = _column_names(header)
    width = len(names)
    # A separator at the end of every line makes no column, so nothing may spill into it.
    while cells_can_spill and width > 1 and not header[width - 1].strip():
        if any(filled(cells[width - 1 : width]) for _, cells in head) and len({len(c) for _, c in head}) == 1:
            break
        width -= 1
    used = [
        name
        for position, name in enumerate(names[:width])
        if header[position].strip() or any(filled(cells[position : position + 1]) for _, cells in head)
    ]

    has_short_row = False

    def rows() -> Iterator[Row]:
        nonlocal has_short_row
        for number, cells in grid():
            if number <= header_number or not any(map(str.strip, cells)):
                continue
            if not is_own_export(names) and ((header_number and cells == header) or _is_rule(cells)):
                continue
            if cells_can_spill and len(cells) < len(used) and not has_short_row:
                has_short_row = True
                notes.append(
                    tr(
                        "Row {row} has fewer cells than the header. If a cell holds a line break, put it in "
                        "double quotes.",
                        row=number,
                    )
                )
            if len(cells) <= width or not filled(cells[width:]):
                yield Row(number, dict(zip(names, cells, strict=False)))
            elif cells_can_spill:
                problem = tr(
                    "The row has {found} cells, but the header has {expected}. "
                    "A cell that holds the separator must be in double quotes.",
                    found=len(cells),
                    expected=width,
                )
                yield Row(number, dict(zip(names, cells, strict=False)), problem)
            else:
                yield Row(number, dict(zip(_column_names(header + [""] * (len(cells) - width)), cells, strict=True)))

    return Table(used, rows, expected_rows, notes=notes)


def is_own_export(columns: Sequence[str]) -> bool:
    return list(columns[:2]) == ["input", "expected_output"]


def _is_rule(cells: Sequence[str]) -> bool:
    return bool(_RULE.fullmatch(cells[0])) and all(_RULE.fullmatch(cell) or not cell for cell in cells)


def _first_full_row(head: Sequence[GridRow]) -> int:
    """Skip titles and comments: rows with one cell above a table that has several."""
    for index, (_, cells) in enumerate(head):
        is_comment = cells[0].startswith("# ") and filled(cells) < filled(head[-1][1])
        if filled(cells) > 1 and not is_comment:
            below = head[index:]
            return index if sum(filled(cells) > 1 for _, cells in below) * 2 > len(below) and index < 10 else 0
    return 0


def _column_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = base = composed(cell.strip()) or f"Column {position}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} ({copy})"
        names[name] = None
    return list(names)
