"""Writes cases to CSV, TSV, XLSX, JSON or JSON Lines, such that importing gives them back."""

import csv
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from evaldesk.domain.cases import CUSTOM_PREFIX, FIELD_LABELS, Content
from evaldesk.domain.cells import to_cell
from evaldesk.domain.errors import InvalidInput, StorageError
from evaldesk.domain.i18n import tr
from evaldesk.formats.mapping import is_known_header
from evaldesk.formats.output_file import replacing
from evaldesk.formats.records import CUSTOM_COLUMNS_KEY
from evaldesk.formats.spreadsheet_text import continuation_header, guard, split_for_cells

EXPORT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
_SHEET_ROWS = 1_048_576

Cases = Callable[[], Iterable[Content]]


def export_cases(path: Path, cases: Cases, field_keys: Sequence[str]) -> None:
    suffix = path.suffix.lower()
    if suffix not in EXPORT_SUFFIXES:
        raise InvalidInput(tr("The file's name must end in one of: {endings}.", endings=" ".join(EXPORT_SUFFIXES)))
    keys = [key for key in FIELD_LABELS if key in ("input", "expected_output") or key in field_keys]
    with replacing(path) as draft:
        if suffix in (".json", ".jsonl"):
            _write_json(draft, cases, keys, as_array=suffix == ".json")
            return
        keys += [key for key in field_keys if key.startswith(CUSTOM_PREFIX)]
        if suffix == ".xlsx":
            _write_workbook(draft, cases, keys)
        else:
            _write_delimited(draft, cases, keys, "\t" if suffix == ".tsv" else ",")


def case_record(content: Content, keys: Iterable[str] = FIELD_LABELS) -> dict[str, Any]:
    """A case as JSON, under the names that DeepEval reads."""
    record = {"additional_metadata" if key == "metadata" else key: content.field(key) or None for key in keys}
    record["expected_output"] = content.expected_output
    if content.custom:
        record[CUSTOM_COLUMNS_KEY] = content.custom
    return record


def _header(key: str) -> str:
    """A custom column keeps its prefix where its bare name would be read as something else."""
    name = key.removeprefix(CUSTOM_PREFIX)
    mistakable = is_known_header(name) or name.startswith(CUSTOM_PREFIX) or guard(name) != name
    return key if mistakable else name


def _write_json(path: Path, cases: Cases, keys: Sequence[str], *, as_array: bool) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with path.open("w", encoding="utf-8", newline="\n") as file:
        lines = (encode(case_record(content, keys)) for content in cases())
        if as_array:
            file.write("[")
            file.writelines((",\n  " if index else "\n  ") + line for index, line in enumerate(lines))
            file.write("\n]\n")
        else:
            file.writelines(line + "\n" for line in lines)


def _write_delimited(path: Path, cases: Cases, keys: Sequence[str], delimiter: str) -> None:
    # Without the byte-order mark, Korean Excel reads the file as CP949.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        # Quoting every cell keeps a semicolon from starting a new cell where Excel splits on it.
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        writer.writerow(map(_header, keys))
        writer.writerows([guard(to_cell(key, content.field(key))) for key in keys] for content in cases())


def _write_workbook(path: Path, cases: Cases, keys: Sequence[str]) -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import XlsxWriterException

    headers = [_header(key) for key in keys]
    parts = [1] * len(keys)
    for count, content in enumerate(cases(), 2):
        if count > _SHEET_ROWS:
            raise InvalidInput(
                tr("A sheet holds at most {limit:,} cases. Export to CSV instead.", limit=_SHEET_ROWS - 1)
            )
        for index, key in enumerate(keys):
            text = to_cell(key, content.field(key))
            parts[index] = max(parts[index], sum(1 for _ in split_for_cells(text)))
    continued = [(index, part) for index in range(len(keys)) for part in range(1, parts[index])]
    column_of = {(index, 0): index for index in range(len(keys))} | {
        place: len(keys) + offset for offset, place in enumerate(continued)
    }
    try:
        with xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
            sheet = book.add_worksheet("Cases")
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(column_of) - 1, 48, book.add_format({"num_format": "@", "valign": "top"}))
            bold = book.add_format({"bold": True})
            for (index, part), column in column_of.items():
                sheet.write_string(
                    0, column, continuation_header(headers[index], part + 1) if part else headers[index], bold
                )
            for row, content in enumerate(cases(), 1):
                for index, key in enumerate(keys):
                    for part, piece in enumerate(split_for_cells(to_cell(key, content.field(key)))):
                        sheet.write_string(row, column_of[index, part], piece)
    except XlsxWriterException as error:
        raise StorageError(tr("Cannot write the workbook: {reason}", reason=error)) from None
