"""Writes cases to CSV, TSV, XLSX, JSON or JSON Lines, such that importing gives them back."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from evaldesk.domain.case_fields import CASE_FIELDS, FIELD_LABELS
from evaldesk.domain.cases import CUSTOM_PREFIX, Content
from evaldesk.domain.cells import to_cell
from evaldesk.formats.mapping import is_known_header
from evaldesk.formats.output_file import replacing, require_suffix
from evaldesk.formats.records import CUSTOM_COLUMNS_KEY
from evaldesk.formats.spreadsheet_text import guard
from evaldesk.formats.table_export import write_json_values, write_table

EXPORT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")


def export_cases(path: Path, cases: Callable[[], Iterable[Content]], field_keys: Sequence[str]) -> None:
    suffix = require_suffix(path, EXPORT_SUFFIXES)
    keys = [key for key in CASE_FIELDS if key in ("input", "expected_output") or key in field_keys]
    if suffix in (".json", ".jsonl"):
        with replacing(path) as draft:
            write_json_values(draft, (case_record(content, keys) for content in cases()), as_array=suffix == ".json")
    else:
        keys += [key for key in field_keys if key.startswith(CUSTOM_PREFIX)]
        write_table(
            path,
            list(map(_header, keys)),
            lambda: ([to_cell(key, case.field(key)) for key in keys] for case in cases()),
        )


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
