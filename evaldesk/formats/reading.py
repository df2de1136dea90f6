"""Opens a dataset file of any supported kind, and turns its rows into cases."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from evaldesk.domain.case_fields import CONTEXT_FIELDS, LIST_FORM
from evaldesk.domain.cases import CUSTOM_PREFIX, Content, make_content
from evaldesk.domain.cells import from_cell, listed_answers
from evaldesk.domain.errors import InvalidInput, system_reason
from evaldesk.domain.i18n import tr
from evaldesk.formats.decoding import decode
from evaldesk.formats.delimited import read_delimited
from evaldesk.formats.grid import is_own_export
from evaldesk.formats.mapping import listed
from evaldesk.formats.records import read_records
from evaldesk.formats.spreadsheet_text import continuations, rejoin, unguard
from evaldesk.formats.table import MAX_FILE_BYTES, ReadOptions, Row, Table

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".ndjson")

_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_OPENING_FENCE = re.compile(r"\s*```\w*[ \t]*(?=[\r\n])")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_MARKDOWN_ROW = re.compile(r"^\s*\||\|\s*:?-{3}", re.M)


class BadRow(NamedTuple):
    number: int
    reason: str

    def __str__(self) -> str:
        return tr("Row {row}: {problem}", row=self.number, problem=self.reason)


def read_file(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise InvalidInput(tr("“{path}” is not a file.", path=path))
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InvalidInput(tr("“{path}” is larger than {limit} GB.", path=path, limit=MAX_FILE_BYTES >> 30))
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput(tr("Cannot read “{path}”: {reason}.", path=path, reason=system_reason(error))) from None


def open_table(data: bytes, suffix: str, options: ReadOptions) -> Table:
    suffix = suffix.lower()
    if data.startswith(_OLD_OFFICE):
        raise InvalidInput(
            tr("This is an old .xls workbook, or one with a password. Save it as a plain .xlsx or .csv.")
        )
    if data.startswith(_ZIP):
        from evaldesk.formats.workbook import read_workbook

        return _with_continuations_joined(read_workbook(data, options))
    text, encoding, non_ascii_line = decode(data, options.encoding)
    if fence := _OPENING_FENCE.match(text):
        text = text[fence.end() :].rstrip().removesuffix("```")
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        table = read_records(text, options)
    else:
        table = read_delimited(text, options, prefer_tabs=suffix in (".tsv", ".txt"))
        # Only Evaldesk's own exports are unguarded: in other files a leading apostrophe is text.
        if is_own_export(table.columns) and "'" in text:
            table = _with_cells(table, lambda cells: {column: unguard(cell) for column, cell in cells.items()})
    return replace(table, encoding=encoding, non_ascii_line=non_ascii_line)


def read_cases(
    table: Table, mapping: Mapping[str, str], answer_separator: str | None = None
) -> Iterator[Content | BadRow]:
    if "input" not in mapping:
        raise InvalidInput(
            tr(
                "None of the columns is known as the question: {columns}. Map one of them to the field “input”.",
                columns=listed(table.columns),
            )
        )
    mapped_columns = set(mapping.values())
    # DeepEval joins a list's items with "|" in CSV and JSONL.
    piped = [field for field in CONTEXT_FIELDS if mapping.get(field) == field and mapping["input"] == "input"]
    for number, cells, problem in table.rows():
        if problem:
            yield BadRow(number, problem)
            continue
        try:
            fields = {field: from_cell(field, cells.get(column)) for field, column in mapping.items()}
            if "expected_output" in fields and (answer_separator or fields["expected_output"].lstrip().startswith("[")):
                _split_reference(fields, answer_separator)
            if answer_separator and "accepted_outputs" in fields:
                fields["accepted_outputs"] = _split(fields["accepted_outputs"], answer_separator)
            for field in piped:
                cell = cells.get(field)
                if fields[field] == (cell,) and isinstance(cell, str) and not _MARKDOWN_ROW.search(cell):
                    fields[field] = cell.split("|")
            for column, cell in cells.items():
                if column not in mapped_columns:
                    key = column if column.startswith(CUSTOM_PREFIX) else CUSTOM_PREFIX + (column or "_")
                    fields[key] = from_cell(key, cell)
            yield make_content(fields)
        except InvalidInput as error:
            yield BadRow(number, str(error))


def _split_reference(fields: dict[str, Any], separator: str | None) -> None:
    """Several answers in the reference's cell give the reference, and the other right answers."""
    answers = listed_answers(fields["expected_output"])
    if answers and not fields.get("accepted_outputs"):
        fields["reference_form"] = LIST_FORM
    elif separator:
        answers = answers or _split([fields["expected_output"]], separator)
    if answers:
        fields["expected_output"] = answers[0]
        fields["accepted_outputs"] = [*answers[1:], *fields.get("accepted_outputs", ())]


def _split(texts: Iterable[str], separator: str) -> list[str]:
    return [answer.strip() for text in texts for answer in text.split(separator) if answer.strip()]


def _with_continuations_joined(table: Table) -> Table:
    if not (continued := continuations(table.columns)):
        return table
    joined = _with_cells(table, lambda cells: rejoin(cells, continued))
    return replace(joined, columns=[column for column in table.columns if column not in continued])


def _with_cells(table: Table, change: Callable[[Mapping[str, Any]], Mapping[str, Any]]) -> Table:
    return replace(table, rows=lambda: (Row(row.number, change(row.cells), row.problem) for row in table.rows()))
