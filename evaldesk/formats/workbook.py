"""Reads a sheet of an XLSX workbook as a table."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils import column_index_from_string

from evaldesk.domain.errors import EvaldeskError, InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.formats.cell_display import displayed_text
from evaldesk.formats.grid import CellGrid, GridRow, head_of, named_header_index, padded, table_from_grid
from evaldesk.formats.mapping import quoted_list
from evaldesk.formats.table import GIGABYTE, MAX_FILE_BYTES, ReadOptions, Row, Table

MAX_UNPACKED_BYTES = MAX_FILE_BYTES

# A sheet's XML is searched in chunks, which overlap so that an element on the border is found whole.
_CHUNK_BYTES = 4 * 1024**2
_CHUNK_OVERLAP_BYTES = 20_000
_MERGED_RANGE = re.compile(rb'mergeCell ref="(?P<column>[A-Z]{1,3})(?P<top>\d{1,7}):[A-Z]{1,3}(?P<bottom>\d{1,7})"')
_FORMULA_WITHOUT_VALUE = re.compile(
    rb'<c r="[A-Z]+(?P<row>\d{1,7})"'
    rb'(?![^>]*t="str")[^>]*>'  # A formula whose value is empty text has the type "str".
    rb"<f[^>]*(?:/>|>[^<]*</f>)"
    rb"(?:<v ?/>|<v></v>)?</c>"
)

type _Sheet = Any
"""A worksheet in openpyxl's read-only mode, which its type stubs describe only in part."""


class _Merge(NamedTuple):
    """A cell that is merged over several rows. The column is counted from 0, and the rows from 1."""

    column: int
    top: int
    bottom: int


class _SheetScan(NamedTuple):
    """What openpyxl's read-only mode leaves out."""

    merges: set[_Merge]
    rows_with_unsaved_formula: set[int]


def read_workbook(data: bytes, options: ReadOptions) -> Table:
    """Reads the chosen sheet, or else the one most likely to hold the cases."""
    with _reporting_damage():
        sheets = _open_sheets(data)
        stated_heights = {name: sheet.max_row or 1 for name, sheet in sheets.items()}
    name = _sheet_to_read(sheets, options)
    with _reporting_damage():
        scan = _scan(sheets[name])

    grid = _grid(sheets[name])
    if scan.merges:
        grid = _with_merges_filled(grid, scan.merges)
    table = table_from_grid(grid, options, stated_heights[name], cells_can_spill=False)
    if scan.rows_with_unsaved_formula:
        table = _with_unsaved_formulas_reported(table, scan.rows_with_unsaved_formula)
    if len(sheets) > 1 and options.sheet is None:
        others = quoted_list([other for other in sheets if other != name])
        table.notes.append(tr("Read the sheet “{sheet}”. Other sheets: {others}.", sheet=name, others=others))
    return replace(table, sheets=list(sheets), sheet=name)


def _open_sheets(data: bytes) -> dict[str, _Sheet]:
    unpacked_bytes = sum(entry.file_size for entry in ZipFile(io.BytesIO(data)).infolist())
    if unpacked_bytes > MAX_UNPACKED_BYTES:
        raise InvalidInput(tr("The workbook unpacks to more than {limit} GB.", limit=MAX_UNPACKED_BYTES // GIGABYTE))
    book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    return {sheet.title: sheet for sheet in book.worksheets}


def _sheet_to_read(sheets: Mapping[str, _Sheet], options: ReadOptions) -> str:
    if options.sheet is not None and options.sheet not in sheets:
        raise InvalidInput(
            tr(
                "The workbook has no sheet “{sheet}”. Its sheets: {sheets}.",
                sheet=options.sheet,
                sheets=quoted_list(list(sheets)),
            )
        )
    visible = {name: sheet for name, sheet in sheets.items() if sheet.sheet_state == "visible"}
    return options.sheet or _likeliest_sheet(visible or sheets, options)


def _likeliest_sheet(sheets: Mapping[str, _Sheet], options: ReadOptions) -> str:
    """The first sheet that names a question column, or else the first that is not empty."""
    heads = {name: head_of(_grid(sheet)) for name, sheet in sheets.items()}
    filled = [name for name, head in heads.items() if head]
    if not filled:
        raise InvalidInput(tr("The file is empty."))
    for name in filled:
        if named_header_index(heads[name], options) is not None:
            return name
    return filled[0]


def _grid(sheet: _Sheet) -> CellGrid:
    """The sheet's cells as they are displayed, without the empty ones at the end of each row."""
    # Some programs state a sheet's size wrongly, which would cut rows off.
    sheet.reset_dimensions()

    def rows() -> Iterator[GridRow]:
        with _reporting_damage():
            for number, row in enumerate(sheet.iter_rows(), 1):
                # Text, of the type "s", needs no number format, and looking one up is slow.
                cells = [
                    displayed_text(cell.value, None if cell.data_type == "s" else cell.number_format) for cell in row
                ]
                while cells and not cells[-1]:
                    cells.pop()
                yield GridRow(number, cells)

    return rows


def _scan(sheet: _Sheet) -> _SheetScan:
    """Searches the sheet's XML for merged cells, and for formulas that were saved without a value."""
    scan = _SheetScan(merges=set(), rows_with_unsaved_formula=set())
    overlap = b""
    with sheet._get_source() as source:
        while chunk := source.read(_CHUNK_BYTES):
            xml = overlap + chunk
            overlap = chunk[-_CHUNK_OVERLAP_BYTES:]
            for match in _MERGED_RANGE.finditer(xml):
                column = column_index_from_string(match["column"].decode()) - 1
                merge = _Merge(column, int(match["top"]), int(match["bottom"]))
                if merge.top < merge.bottom:
                    scan.merges.add(merge)
            # Most sheets have no formula, and are spared the slower search.
            if b"<f" in xml:
                scan.rows_with_unsaved_formula.update(map(int, _FORMULA_WITHOUT_VALUE.findall(xml)))
    return scan


def _with_merges_filled(grid: CellGrid, merges: Iterable[_Merge]) -> CellGrid:
    """The grid, with the text of a merged cell repeated in each of its rows."""
    merges_by_top = defaultdict(list)
    for merge in merges:
        merges_by_top[merge.top].append(merge)

    def rows() -> Iterator[GridRow]:
        # By column: the bottom row and the text of the latest merge.
        latest_merges: dict[int, tuple[int, str]] = {}
        for number, cells in grid():
            for column, (bottom, text) in latest_merges.items():
                # An empty row stays empty.
                if number <= bottom and cells:
                    cells = padded(cells, column + 1)
                    cells[column] = cells[column] or text
            for merge in merges_by_top.get(number, ()):
                if merge.column < len(cells):
                    latest_merges[merge.column] = (merge.bottom, cells[merge.column])
            yield GridRow(number, cells)

    return rows


def _with_unsaved_formulas_reported(table: Table, row_numbers: set[int]) -> Table:
    problem = tr("A formula has no saved value. Open the workbook in a spreadsheet, and save it again.")

    def rows() -> Iterator[Row]:
        for row in table.rows():
            yield row._replace(problem=problem) if row.number in row_numbers else row

    return replace(table, rows=rows)


@contextmanager
def _reporting_damage() -> Iterator[None]:
    """Turns any failure of the block into `InvalidInput`, and silences openpyxl's warnings."""
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        yield
    except EvaldeskError:
        raise
    except Exception as error:
        # A damaged workbook surfaces as nearly any exception, from zipfile, XML parsing or openpyxl.
        raise InvalidInput(tr("This is not a readable XLSX workbook ({kind}).", kind=type(error).__name__)) from None
