"""Bringing a file's rows into a dataset: all of them or none."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import batched, islice
from pathlib import Path

from evaldesk.domain.cases import Content
from evaldesk.domain.cells import as_text
from evaldesk.domain.datasets import CaseFilter, Dataset
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.progress import Progress, ignore_progress, with_progress
from evaldesk.domain.text.normalization import composed, one_line, storable
from evaldesk.formats.mapping import resolve_mapping
from evaldesk.formats.reading import BadRow, open_table, read_cases, read_file
from evaldesk.formats.table import ReadOptions, Table
from evaldesk.services.datasets.catalog import DatasetDetails, available_name, numbered_name, publish
from evaldesk.services.datasets.edits import Edit
from evaldesk.services.datasets.staging_area import STAGE_BATCH, staged_dataset
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import changing_cases, readable_dataset
from evaldesk.store import cases as case_store
from evaldesk.store import datasets as dataset_store

ANSWER_SEPARATORS = ("|", "/", ";")
"""What commonly stands between several right answers in one cell."""
# A separator is suggested if more than this share of the reference answers hold it.
_SHARE_WITH_SEPARATOR = 0.2
_PREVIEW_ROWS = 50
_PREVIEW_CHECKED_ROWS = 5000
_BAD_ROWS_IN_MESSAGE = 20


class BadRows(InvalidInput):
    """An import was refused because of these rows. Its message lists the first few."""

    def __init__(self, rows: list[BadRow]) -> None:
        super().__init__(rows)
        self.rows = rows

    def __str__(self) -> str:
        lines = [
            trn(
                "{n} row is not valid, so nothing was imported.",
                "{n} rows are not valid, so nothing was imported.",
                len(self.rows),
            ),
            *map(str, self.rows[:_BAD_ROWS_IN_MESSAGE]),
        ]
        if len(self.rows) > _BAD_ROWS_IN_MESSAGE:
            lines.append("…")
        return "\n".join(lines)


@dataclass(frozen=True)
class Layout:
    """How a file is read."""

    columns: list[str]
    mapping: dict[str, str]
    """The column of each field, by field key."""
    encoding: str | None
    non_ascii_line: str | None
    """A sample by which the user can tell whether the encoding is right."""
    sheets: list[str]
    sheet: str | None
    notes: list[str]
    answer_separator: str | None


@dataclass(frozen=True)
class Preview:
    """What importing a file would do, judged by its first rows."""

    layout: Layout
    rows: list[tuple[int, list[str]]]
    """The number and the cells of each row that is shown."""
    good_rows: int
    bad_rows: list[BadRow]
    is_whole_file: bool
    likely_separator: str | None
    """A separator that many references hold, so that it may stand between several right answers."""


@dataclass(frozen=True)
class ImportReport:
    """What an import did, and how it read the file."""

    dataset: Dataset
    imported: int
    skipped: list[BadRow]
    layout: Layout
    edit: Edit | None = None
    """What undoes the import, if it went into an existing dataset."""


def preview_file(
    workspace: Workspace, path: Path, options: ReadOptions, progress: Progress = ignore_progress
) -> Preview:
    """Read and check the start of a file, without storing anything."""
    table, layout = _open(read_file(path), path, options)
    sample = [
        (row.number, [one_line(storable(as_text(row.cells.get(column)))) for column in layout.columns])
        for row in islice(table.rows(), _PREVIEW_ROWS)
    ]
    checked: list[Content | BadRow] = []
    if "input" in layout.mapping:
        # One row more shows whether the file goes on.
        checked += islice(read_cases(table, layout.mapping, layout.answer_separator), _PREVIEW_CHECKED_ROWS + 1)
    references = [row.expected_output for row in checked if isinstance(row, Content)]
    return Preview(
        layout,
        rows=sample,
        good_rows=len(references),
        bad_rows=[row for row in checked if isinstance(row, BadRow)],
        is_whole_file=len(checked) <= _PREVIEW_CHECKED_ROWS,
        likely_separator=_likely_separator(references),
    )


def import_file(
    workspace: Workspace,
    path: Path,
    target: DatasetDetails | int,
    options: ReadOptions,
    skip_invalid: bool = False,
    progress: Progress = ignore_progress,
) -> ImportReport:
    """Import a file into a new dataset, or after the last case of the dataset whose id is `target`."""
    _require_writable(workspace, target)
    table, layout = _open(read_file(path), path, options)
    with staged_dataset(workspace) as staged_id:
        imported, skipped = _stage_rows(workspace, staged_id, table, layout, skip_invalid, progress)
        if isinstance(target, DatasetDetails):
            with workspace.database.writing() as connection:
                return ImportReport(publish(workspace, connection, staged_id, target), imported, skipped, layout)
        with changing_cases(workspace, target) as (connection, _):
            case_ids = case_store.matching_ids(connection, staged_id, CaseFilter())
            case_store.move_all(connection, staged_id, target, readable_dataset(connection, staged_id).field_keys)
            edit = Edit(target, case_ids, packed_changes=None, added=len(case_ids))
            return ImportReport(readable_dataset(connection, target), imported, skipped, layout, edit)


def dataset_for_file(workspace: Workspace, path: Path, columns: Mapping[str, str]) -> ImportReport | Dataset:
    """Find the dataset that equals this file read with these columns, or import the file if there is none."""
    data = read_file(path)
    digest = hashlib.sha256(json.dumps(columns, sort_keys=True).encode() + hashlib.sha256(data).digest()).hexdigest()
    with workspace.database.reading() as connection:
        if known := dataset_store.with_source_digest(connection, digest):
            return known
    table, layout = _open(data, path, ReadOptions(columns))
    with staged_dataset(workspace) as staged_id:
        imported, skipped = _stage_rows(workspace, staged_id, table, layout)
        with workspace.database.writing() as connection:
            # Another process may have imported the same file meanwhile.
            dataset = dataset_store.with_source_digest(connection, digest)
            if dataset is None:
                dataset_store.change(connection, staged_id, source_digest=digest)
                name = numbered_name(workspace, connection, composed(one_line(storable(path.stem))) or "dataset")
                dataset = publish(workspace, connection, staged_id, DatasetDetails(name))
            return ImportReport(dataset, imported, skipped, layout)


def _likely_separator(references: Sequence[str]) -> str | None:
    for separator in ANSWER_SEPARATORS:
        if sum(separator in reference for reference in references) > _SHARE_WITH_SEPARATOR * len(references):
            return separator
    return None


def _require_writable(workspace: Workspace, target: DatasetDetails | int) -> None:
    """Refuse a target before a large file is read. The final write checks it again."""
    if isinstance(target, DatasetDetails):
        with workspace.database.reading() as connection:
            available_name(workspace, connection, target.name)
    else:
        # Entering the block makes the checks.
        with changing_cases(workspace, target):
            pass


def _open(data: bytes, path: Path, options: ReadOptions) -> tuple[Table, Layout]:
    try:
        table = open_table(data, path.suffix, options)
        if not table.columns:
            raise InvalidInput(tr("The file holds no cases."))
        mapping = resolve_mapping(table.columns, options.mapping, has_header=options.has_header)
    except InvalidInput as error:
        raise InvalidInput(f"{path.name}: {error}") from None
    layout = Layout(
        columns=table.columns,
        mapping=mapping,
        encoding=table.encoding,
        non_ascii_line=table.non_ascii_line,
        sheets=table.sheets,
        sheet=table.sheet,
        notes=table.notes,
        answer_separator=options.answer_separator,
    )
    return table, layout


def _stage_rows(
    workspace: Workspace,
    staged_id: int,
    table: Table,
    layout: Layout,
    skip_invalid: bool = False,
    progress: Progress = ignore_progress,
) -> tuple[int, list[BadRow]]:
    """Write a file's cases to a staged dataset. Returns how many were written, and the rows that were skipped."""
    bad: list[BadRow] = []
    imported = 0
    rows = with_progress(read_cases(table, layout.mapping, layout.answer_separator), table.expected_rows, progress)
    for batch in batched(rows, STAGE_BATCH):
        bad += [row for row in batch if isinstance(row, BadRow)]
        good = [row for row in batch if isinstance(row, Content)]
        # Once the import is bound to fail, reading goes on only to list every bad row.
        if good and (skip_invalid or not bad):
            with workspace.database.writing() as connection:
                imported += len(case_store.append(connection, staged_id, good))
    if bad and (not skip_invalid or not imported):
        raise BadRows(bad)
    if not imported:
        raise InvalidInput(tr("The file holds no cases."))
    progress(1.0)
    return imported, bad
