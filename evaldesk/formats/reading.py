"""Opens a dataset file of any supported format, and turns its rows into cases."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from evaldesk.domain.case_fields import CONTEXT_FIELDS, LIST_FORM
from evaldesk.domain.cases import CUSTOM_PREFIX, Content, make_content
from evaldesk.domain.cells import from_cell, listed_answers
from evaldesk.domain.errors import InvalidInput, system_reason
from evaldesk.domain.i18n import tr
from evaldesk.formats.dataset_formats import READER_OF_SUFFIX
from evaldesk.formats.mapping import quoted_list
from evaldesk.formats.table import GIGABYTE, MAX_FILE_BYTES, ReadOptions, Table
from evaldesk.formats.table_import import read_any_table

IMPORT_SUFFIXES = tuple(READER_OF_SUFFIX)
"""The suffixes that mark a file as a dataset."""

_MARKDOWN_TABLE_ROW = re.compile(r"^\s*\||\|\s*:?-{3}", re.MULTILINE)


class BadRow(NamedTuple):
    """A row that makes no case, and why."""

    number: int
    reason: str

    def __str__(self) -> str:
        return tr("Row {row}: {problem}", row=self.number, problem=self.reason)


def read_file(path: Path) -> bytes:
    """The bytes of a file that the user named. Raises `InvalidInput` if it is unreadable or too large."""
    try:
        if path.exists() and not path.is_file():
            raise InvalidInput(tr("“{path}” is not a file.", path=path))
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InvalidInput(tr("“{path}” is larger than {limit} GB.", path=path, limit=MAX_FILE_BYTES // GIGABYTE))
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput(tr("Cannot read “{path}”: {reason}.", path=path, reason=system_reason(error))) from None


def open_table(data: bytes, suffix: str, options: ReadOptions) -> Table:
    """The table in a dataset file. With an unknown suffix, the content alone decides the format."""
    read = READER_OF_SUFFIX.get(suffix.lower(), read_any_table)
    return read(data, options)


def read_cases(
    table: Table, mapping: Mapping[str, str], answer_separator: str | None = None
) -> Iterator[Content | BadRow]:
    """A case or a `BadRow` for each row. `mapping` gives each field's column; the other columns become custom ones."""
    if "input" not in mapping:
        raise InvalidInput(
            tr(
                "None of the columns is known as the question: {columns}. Map one of them to the field “input”.",
                columns=quoted_list(table.columns),
            )
        )
    builder = _CaseBuilder(mapping, answer_separator)
    for number, cells, problem in table.rows():
        if problem:
            yield BadRow(number, problem)
            continue
        try:
            yield builder.case_from(cells)
        except InvalidInput as error:
            yield BadRow(number, str(error))


class _CaseBuilder:
    """Makes cases of the rows of one table."""

    def __init__(self, mapping: Mapping[str, str], answer_separator: str | None) -> None:
        self._mapping = mapping
        self._mapped_columns = set(mapping.values())
        self._answer_separator = answer_separator
        # DeepEval joins passages with "|" in CSV and JSONL. Its columns are named exactly as the fields are.
        has_deepeval_names = mapping["input"] == "input"
        self._pipe_joined_fields = [
            field for field in CONTEXT_FIELDS if has_deepeval_names and mapping.get(field) == field
        ]

    def case_from(self, cells: Mapping[str, Any]) -> Content:
        fields = {field: from_cell(field, cells.get(column)) for field, column in self._mapping.items()}

        separator = self._answer_separator
        if "expected_output" in fields and (separator or fields["expected_output"].lstrip().startswith("[")):
            _split_reference(fields, separator)
        if separator and "accepted_outputs" in fields:
            fields["accepted_outputs"] = _split_answers(fields["accepted_outputs"], separator)

        for field in self._pipe_joined_fields:
            cell = cells.get(field)
            is_one_passage = isinstance(cell, str) and fields[field] == (cell,)
            if is_one_passage and not _MARKDOWN_TABLE_ROW.search(cells[field]):
                fields[field] = cells[field].split("|")

        for column, cell in cells.items():
            if column not in self._mapped_columns:
                # JSON allows an empty key, but a custom column needs a name.
                key = column if column.startswith(CUSTOM_PREFIX) else CUSTOM_PREFIX + (column or "_")
                fields[key] = from_cell(key, cell)
        return make_content(fields)


def _split_reference(fields: dict[str, Any], separator: str | None) -> None:
    """Where the reference's cell holds several answers, keeps the first, and makes the rest other right answers."""
    answers = listed_answers(fields["expected_output"])
    if answers and not fields.get("accepted_outputs"):
        fields["reference_form"] = LIST_FORM
    if not answers and separator:
        answers = _split_answers([fields["expected_output"]], separator)
    if answers:
        reference, *others = answers
        fields["expected_output"] = reference
        fields["accepted_outputs"] = [*others, *fields.get("accepted_outputs", ())]


def _split_answers(texts: Iterable[str], separator: str) -> list[str]:
    return [answer.strip() for text in texts for answer in text.split(separator) if answer.strip()]
