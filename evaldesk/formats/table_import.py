"""Reads the bytes of a CSV, TSV, XLSX or JSON file as a table.

Files are often misnamed, so each reader here goes by the content where that is unmistakable. They differ only in how
they read other text.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.formats.decoding import decode
from evaldesk.formats.delimited import read_delimited
from evaldesk.formats.grid import is_own_export
from evaldesk.formats.records import read_records
from evaldesk.formats.spreadsheet_text import continuation_columns, join_continuations, unescape_formula
from evaldesk.formats.table import ReadOptions, Row, Table

_ZIP_SIGNATURE = b"PK\x03\x04"
_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_OPENING_CODE_FENCE = re.compile(r"\s*```\w*[ \t]*(?=[\r\n])")
_START_OF_JSON_RECORDS = re.compile(r'\s*(\[\s*)?\{\s*"')


def read_any_table(data: bytes, options: ReadOptions) -> Table:
    """Reads a workbook, JSON records or delimited text, whose delimiter is a comma if in doubt."""
    return _read_by_content(data, options, partial(_read_delimited, prefer_tabs=False))


def read_tsv(data: bytes, options: ReadOptions) -> Table:
    """Reads delimited text, whose delimiter is a tab if in doubt."""
    return _read_by_content(data, options, partial(_read_delimited, prefer_tabs=True))


def read_json(data: bytes, options: ReadOptions) -> Table:
    """Reads JSON or JSON Lines."""
    return _read_by_content(data, options, read_records)


def _read_by_content(data: bytes, options: ReadOptions, read_other_text: Callable[[str, ReadOptions], Table]) -> Table:
    if data.startswith(_OLD_OFFICE_SIGNATURE):
        raise InvalidInput(
            tr("This is an old .xls workbook, or one with a password. Save it as a plain .xlsx or .csv.")
        )
    if data.startswith(_ZIP_SIGNATURE):
        return _read_workbook(data, options)
    decoded = decode(data, options.encoding)
    text = _without_code_fence(decoded.text)
    read_text = read_records if _START_OF_JSON_RECORDS.match(text) else read_other_text
    return replace(read_text(text, options), encoding=decoded.encoding, non_ascii_line=decoded.non_ascii_line)


def _without_code_fence(text: str) -> str:
    """The text without the ``` lines that surround it when it is copied from a chat."""
    if fence := _OPENING_CODE_FENCE.match(text):
        return text[fence.end() :].rstrip().removesuffix("```")
    return text


def _read_delimited(text: str, options: ReadOptions, *, prefer_tabs: bool) -> Table:
    table = read_delimited(text, options, prefer_tabs=prefer_tabs)
    # Only Evaldesk's own exports escape formulas: in other files a leading apostrophe is text.
    if is_own_export(table.columns) and "'" in text:
        return _with_changed_cells(table, lambda cells: {name: unescape_formula(cell) for name, cell in cells.items()})
    return table


def _read_workbook(data: bytes, options: ReadOptions) -> Table:
    """Reads a workbook, and joins the texts that an export spread over several columns."""
    # openpyxl is slow to import.
    from evaldesk.formats.workbook import read_workbook

    table = read_workbook(data, options)
    continuations = continuation_columns(table.columns)
    if not continuations:
        return table
    joined = _with_changed_cells(table, lambda cells: join_continuations(cells, continuations))
    return replace(joined, columns=[column for column in table.columns if column not in continuations])


def _with_changed_cells(table: Table, change: Callable[[Mapping[str, Any]], Mapping[str, Any]]) -> Table:
    return replace(table, rows=lambda: (Row(row.number, change(row.cells), row.problem) for row in table.rows()))
