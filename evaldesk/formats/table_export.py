"""Writes any table to CSV, TSV, XLSX or JSON. Text stays whole, and no cell becomes a formula."""

import csv
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from evaldesk.domain.errors import InvalidInput, StorageError
from evaldesk.domain.i18n import tr
from evaldesk.environment import private_data_folder
from evaldesk.formats.output_file import replacing, require_suffix, scratch_folder
from evaldesk.formats.spreadsheet_text import continuation_header, guard, split_for_cells

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json")
_SHEET_ROWS = 1_048_576
_SURELY_ONE_CELL = 16_000
Cell = str | float | None
Rows = Callable[[], Iterable[Sequence[Cell]]]


def write_table(path: Path, headers: Sequence[str], rows: Rows) -> None:
    suffix = require_suffix(path, TABLE_SUFFIXES)
    with replacing(path) as draft:
        if suffix == ".xlsx":
            _write_workbook(draft, headers, rows)
        elif suffix == ".json":
            write_json_values(draft, (dict(zip(headers, row, strict=True)) for row in rows()), as_array=True)
        else:
            _write_delimited(draft, headers, rows, "\t" if suffix == ".tsv" else ",")


def write_json_values(path: Path, values: Iterable[Any], *, as_array: bool) -> None:
    lines = map(json.JSONEncoder(ensure_ascii=False).encode, values)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        if as_array:
            file.write("[")
            file.writelines((",\n  " if index else "\n  ") + line for index, line in enumerate(lines))
            file.write("\n]\n")
        else:
            file.writelines(line + "\n" for line in lines)


def _write_delimited(path: Path, headers: Sequence[str], rows: Rows, delimiter: str) -> None:
    # Without the byte-order mark, Korean Excel reads the file as CP949.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        # Quoting every cell keeps a semicolon from starting a new cell where Excel splits on it.
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        writer.writerow(map(guard, headers))
        writer.writerows([guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows())


def _write_workbook(path: Path, headers: Sequence[str], rows: Rows) -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import XlsxWriterException

    column_of = _sheet_columns(len(headers), rows)
    try:
        with (
            scratch_folder(private_data_folder()) as scratch,
            xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True, "tmpdir": scratch}) as book,
        ):
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(column_of) - 1, 36, book.add_format({"num_format": "@", "valign": "top"}))
            bold, number = book.add_format({"bold": True}), book.add_format({"valign": "top"})
            for (index, part), column in column_of.items():
                sheet.write_string(
                    0, column, continuation_header(headers[index], part + 1) if part else headers[index], bold
                )
            for line, row in enumerate(rows(), 1):
                for index, cell in enumerate(row):
                    if isinstance(cell, str):
                        for part, piece in enumerate(split_for_cells(cell)):
                            sheet.write_string(line, column_of[index, part], piece)
                    elif cell is not None:
                        sheet.write_number(line, index, cell, number)
    except XlsxWriterException as error:
        raise StorageError(tr("Cannot write the workbook: {reason}", reason=error)) from None


def _sheet_columns(width: int, rows: Rows) -> dict[tuple[int, int], int]:
    """The sheet's column for each part of each of the table's."""
    parts = [1] * width
    for count, row in enumerate(rows(), 2):
        if count > _SHEET_ROWS:
            raise InvalidInput(
                tr("A sheet holds at most {limit:,} cases. Export to CSV instead.", limit=_SHEET_ROWS - 1)
            )
        for index, cell in enumerate(row):
            if isinstance(cell, str) and (len(cell) > _SURELY_ONE_CELL or cell.startswith("<r>")):
                parts[index] = max(parts[index], sum(1 for _ in split_for_cells(cell)))
    places = [(index, 0) for index in range(width)] + [
        (index, part) for index in range(width) for part in range(1, parts[index])
    ]
    return {place: column for column, place in enumerate(places)}
