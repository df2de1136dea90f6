"""Writes any table to CSV, TSV, XLSX, JSON or JSON Lines. Text stays whole, and no cell becomes a formula."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from evaldesk.domain.errors import InvalidInput, StorageError
from evaldesk.domain.i18n import tr
from evaldesk.environment import private_data_folder
from evaldesk.formats.output_file import replacing, require_suffix, scratch_folder
from evaldesk.formats.spreadsheet_text import (
    continuation_header,
    escape_formula,
    may_need_several_cells,
    split_for_cells,
)

# Excel's limit, less the header.
_MAX_SHEET_ROWS = 1_048_576 - 1
_SHEET_COLUMN_WIDTH = 36
# With this number format, Excel keeps what is typed into a cell as text.
_TEXT_FORMAT = "@"

type Cell = str | float | None
type Rows = Callable[[], Iterable[Sequence[Cell]]]
"""Gives the rows from the top each time it is called, so that they need not be kept in memory."""


class OutputTable(NamedTuple):
    """Data to write, in two forms. A writer takes the one that suits its format."""

    headers: Sequence[str]
    rows: Rows
    """Flat cells, in the order of `headers`."""
    records: Callable[[], Iterable[Mapping[str, Any]]]
    """The same rows as JSON objects, whose values may nest."""


type Writer = Callable[[Path, OutputTable], None]
"""Writes a table to a path. That is a draft, so its name says nothing about the format."""


def write_table(path: Path, headers: Sequence[str], rows: Rows) -> None:
    """Writes a table of results or figures, in the format that the path's suffix names."""
    writers: dict[str, Writer] = {".csv": write_csv, ".tsv": write_tsv, ".xlsx": write_xlsx, ".json": write_json}
    write = writers[require_suffix(path, list(writers))]
    table = OutputTable(headers, rows, records=lambda: (dict(zip(headers, row, strict=True)) for row in rows()))
    with replacing(path) as draft:
        write(draft, table)


def write_json(path: Path, table: OutputTable) -> None:
    """Writes an array with one record on each line."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("[")
        separator = ""
        for record in _encoded_records(table):
            file.write(f"{separator}\n  {record}")
            separator = ","
        file.write("\n]\n")


def write_json_lines(path: Path, table: OutputTable) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(record + "\n" for record in _encoded_records(table))


def write_csv(path: Path, table: OutputTable) -> None:
    _write_delimited(path, table, ",")


def write_tsv(path: Path, table: OutputTable) -> None:
    _write_delimited(path, table, "\t")


def write_xlsx(path: Path, table: OutputTable) -> None:
    """Writes a workbook with one sheet. Text that is too long for a cell goes on in columns at the right."""
    sheet_columns = _sheet_columns(table)
    with new_workbook(path) as book:
        _write_sheet(book, table, sheet_columns)


@contextmanager
def new_workbook(path: Path) -> Iterator[Any]:
    """An XlsxWriter workbook whose rows must be written in order, since it keeps none in memory."""
    import xlsxwriter
    from xlsxwriter.exceptions import XlsxWriterException

    try:
        with (
            scratch_folder(private_data_folder()) as scratch,
            xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}) as book,
        ):
            yield book
    except XlsxWriterException as error:
        raise StorageError(tr("Cannot write the workbook: {reason}", reason=error)) from None


def require_fit_in_a_sheet(row_count: int) -> None:
    if row_count > _MAX_SHEET_ROWS:
        raise InvalidInput(tr("A sheet holds at most {limit:,} cases. Export to CSV instead.", limit=_MAX_SHEET_ROWS))


def _encoded_records(table: OutputTable) -> Iterator[str]:
    return map(json.JSONEncoder(ensure_ascii=False).encode, table.records())


def _write_delimited(path: Path, table: OutputTable, delimiter: str) -> None:
    # Without the byte-order mark, Korean Excel reads the file as CP949.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        # Quoting every cell keeps a semicolon from starting a new cell where Excel splits on it.
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        writer.writerow(map(escape_formula, table.headers))
        for row in table.rows():
            writer.writerow([escape_formula(cell) if isinstance(cell, str) else cell for cell in row])


def _sheet_columns(table: OutputTable) -> list[list[int]]:
    """For each of the table's columns, the columns of the sheet that it fills: its own, then its continuations."""
    sheet_columns = []
    next_free = len(table.headers)
    for index, part_count in enumerate(_part_counts(table)):
        continuations = range(next_free, next_free + part_count - 1)
        sheet_columns.append([index, *continuations])
        next_free += len(continuations)
    return sheet_columns


def _part_counts(table: OutputTable) -> list[int]:
    """How many cells the longest text of each column needs. Refuses a table with more rows than a sheet has."""
    part_counts = [1] * len(table.headers)
    for row_count, row in enumerate(table.rows(), 1):
        require_fit_in_a_sheet(row_count)
        for index, cell in enumerate(row):
            if isinstance(cell, str) and may_need_several_cells(cell):
                part_counts[index] = max(part_counts[index], len(list(split_for_cells(cell))))
    return part_counts


def _write_sheet(book: Any, table: OutputTable, sheet_columns: list[list[int]]) -> None:
    text_style = book.add_format({"num_format": _TEXT_FORMAT, "valign": "top"})
    header_style = book.add_format({"bold": True})
    number_style = book.add_format({"valign": "top"})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    last_column = sum(map(len, sheet_columns)) - 1
    sheet.set_column(0, last_column, _SHEET_COLUMN_WIDTH, text_style)

    for header, (own_column, *continuations) in zip(table.headers, sheet_columns, strict=True):
        sheet.write_string(0, own_column, header, header_style)
        for part, column in enumerate(continuations, 2):
            sheet.write_string(0, column, continuation_header(header, part), header_style)

    for sheet_row, row in enumerate(table.rows(), 1):
        for index, cell in enumerate(row):
            if isinstance(cell, str):
                for part, piece in enumerate(split_for_cells(cell)):
                    sheet.write_string(sheet_row, sheet_columns[index][part], piece)
            elif cell is not None:
                sheet.write_number(sheet_row, index, cell, number_style)
