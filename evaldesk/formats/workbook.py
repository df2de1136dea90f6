"""Reads XLSX."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils import column_index_from_string

from evaldesk.domain.errors import EvaldeskError, InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.formats.cell_display import displayed
from evaldesk.formats.grid import Grid, GridRow, head_of, named_header_index, table_from_grid
from evaldesk.formats.mapping import listed
from evaldesk.formats.table import MAX_FILE_BYTES, ReadOptions, Table

MAX_UNPACKED_BYTES = MAX_FILE_BYTES
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
# A formula whose value is empty text has the type "str".
_UNSAVED_FORMULA = re.compile(
    rb'<c r="[A-Z]+(\d{1,7})"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(data: bytes, options: ReadOptions) -> Table:
    with _reading():
        if sum(entry.file_size for entry in ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise InvalidInput(tr("The workbook unpacks to more than {limit} GB.", limit=MAX_UNPACKED_BYTES >> 30))
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        sheets = {sheet.title: sheet for sheet in book.worksheets}
        heights = {name: sheet.max_row or 1 for name, sheet in sheets.items()}
    grids = {name: _grid(sheet) for name, sheet in sheets.items()}
    if options.sheet is not None and options.sheet not in sheets:
        raise InvalidInput(
            tr(
                "The workbook has no sheet “{sheet}”. Its sheets: {sheets}.",
                sheet=options.sheet,
                sheets=listed(list(sheets)),
            )
        )
    visible = {name: grids[name] for name, sheet in sheets.items() if sheet.sheet_state == "visible"}
    name = options.sheet or _likeliest_sheet(visible or grids, options)
    with _reading():
        merges, unsaved = _scan(sheets[name])
    table = table_from_grid(_with_merges_filled(grids[name], merges), options, heights[name], cells_can_spill=False)
    if unsaved:
        rows = table.rows
        problem = tr("A formula has no saved value. Open the workbook in a spreadsheet, and save it again.")
        table.rows = lambda: (row._replace(problem=problem) if row.number in unsaved else row for row in rows())
    table.sheets, table.sheet = list(sheets), name
    if len(sheets) > 1 and options.sheet is None:
        others = listed([other for other in sheets if other != name])
        table.notes.append(tr("Read the sheet “{sheet}”. Other sheets: {others}.", sheet=name, others=others))
    return table


def _likeliest_sheet(grids: dict[str, Grid], options: ReadOptions) -> str:
    heads = {name: head for name, grid in grids.items() if (head := head_of(grid))}
    if not heads:
        raise InvalidInput(tr("The file is empty."))
    return next(
        (name for name, head in heads.items() if named_header_index(head, options) is not None), next(iter(heads))
    )


def _scan(sheet: Any) -> tuple[list[tuple[int, int, int]], set[int]]:
    """What openpyxl's fast mode leaves out: each merge down a column, and the rows with a formula but no value."""
    merges, unsaved, tail = set(), set(), b""
    with sheet._get_source() as source:
        while chunk := source.read(1 << 22):
            text, tail = tail + chunk, chunk[-20_000:]
            merges |= set(_MERGE.findall(text))
            unsaved |= set(_UNSAVED_FORMULA.findall(text) if b"<f" in text else ())
    spans = [(column_index_from_string(column.decode()) - 1, int(top), int(bottom)) for column, top, bottom in merges]
    return [span for span in spans if span[1] < span[2]], set(map(int, unsaved))


def _with_merges_filled(grid: Grid, merges: list[tuple[int, int, int]]) -> Grid:
    """A cell that is merged over several rows belongs to each of them."""
    starting: dict[int, list[tuple[int, int]]] = {}
    for column, top, bottom in merges:
        starting.setdefault(top, []).append((column, bottom))

    def rows() -> Iterator[GridRow]:
        spanning: dict[int, tuple[int, str]] = {}
        for number, cells in grid():
            for column, (bottom, text) in spanning.items():
                if number <= bottom and cells:
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = cells[column] or text
            spanning |= {
                column: (bottom, cells[column]) for column, bottom in starting.get(number, ()) if column < len(cells)
            }
            yield number, cells

    return rows if merges else grid


def _grid(sheet: Any) -> Grid:
    # Some programs state a sheet's size wrongly, which would cut rows off.
    sheet.reset_dimensions()

    def rows() -> Iterator[GridRow]:
        with _reading():
            for number, row in enumerate(sheet.iter_rows(), 1):
                cells = [displayed(cell.value, None if cell.data_type == "s" else cell.number_format) for cell in row]
                while cells and not cells[-1]:
                    cells.pop()
                yield number, cells

    return rows


@contextmanager
def _reading() -> Iterator[None]:
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        yield
    except EvaldeskError:
        raise
    except Exception as error:
        # A damaged workbook surfaces as nearly any exception, from zipfile, XML parsing or openpyxl.
        raise InvalidInput(tr("This is not a readable XLSX workbook ({kind}).", kind=type(error).__name__)) from None
