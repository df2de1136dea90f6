"""Writes cases to a dataset file, such that importing it gives them back."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from evaldesk.domain.case_fields import CASE_FIELDS, FIELD_LABELS
from evaldesk.domain.cases import CUSTOM_PREFIX, Content
from evaldesk.domain.cells import to_cell
from evaldesk.formats.dataset_formats import WRITER_OF_SUFFIX
from evaldesk.formats.grid import OWN_EXPORT_COLUMNS
from evaldesk.formats.mapping import is_known_header
from evaldesk.formats.output_file import replacing, require_suffix
from evaldesk.formats.records import CUSTOM_COLUMNS_KEY
from evaldesk.formats.spreadsheet_text import escape_formula
from evaldesk.formats.table_export import OutputTable

EXPORT_SUFFIXES = tuple(WRITER_OF_SUFFIX)


def export_cases(path: Path, cases: Callable[[], Iterable[Content]], field_keys: Sequence[str]) -> None:
    """Writes the cases in the format that the path's suffix names.

    `cases` may be called more than once. `field_keys` are the fields and custom columns that the dataset uses.
    """
    write = WRITER_OF_SUFFIX[require_suffix(path, EXPORT_SUFFIXES)]
    standard_keys = [key for key in CASE_FIELDS if key in OWN_EXPORT_COLUMNS or key in field_keys]
    column_keys = standard_keys + [key for key in field_keys if key.startswith(CUSTOM_PREFIX)]
    table = OutputTable(
        headers=[_header(key) for key in column_keys],
        rows=lambda: ([to_cell(key, case.field(key)) for key in column_keys] for case in cases()),
        records=lambda: (case_record(case, standard_keys) for case in cases()),
    )
    with replacing(path) as draft:
        write(draft, table)


def case_record(content: Content, keys: Iterable[str] = FIELD_LABELS) -> dict[str, Any]:
    """A case as a JSON object, under the names that DeepEval reads. An empty field is null, except the reference."""
    record = {}
    for key in keys:
        name = "additional_metadata" if key == "metadata" else key
        record[name] = content.field(key) or None
    record["expected_output"] = content.expected_output
    if content.custom:
        record[CUSTOM_COLUMNS_KEY] = content.custom
    return record


def _header(key: str) -> str:
    """The header of a field's column. A custom one keeps its prefix where its bare name would be misread."""
    name = key.removeprefix(CUSTOM_PREFIX)
    would_be_misread = is_known_header(name) or name.startswith(CUSTOM_PREFIX) or escape_formula(name) != name
    return key if would_be_misread else name
