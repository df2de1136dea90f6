"""Reads XLSX."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook

from evaldesk.domain.errors import EvaldeskError, InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.formats.cell_display import displayed
from evaldesk.formats.grid import Grid, GridRow, head_of, named_header_index, table_from_grid
from evaldesk.formats.mapping import listed
from evaldesk.formats.table import MAX_FILE_BYTES, ReadOptions, Table

MAX_UNPACKED_BYTES = MAX_FILE_BYTES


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
    table = table_from_grid(grids[name], options, heights[name], cells_can_spill=False)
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
        (name for name, head in heads.items() if named_header_index(head, options) is not None),
        next(iter(heads)),
    )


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
