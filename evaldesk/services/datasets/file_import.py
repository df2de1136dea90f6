"""Bringing a file's rows into a dataset: all of them or none."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched, islice
from pathlib import Path

from evaldesk.domain.cases import Content
from evaldesk.domain.cells import as_text
from evaldesk.domain.datasets import CaseFilter, Dataset
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.progress import Progress, ignore_progress, reporting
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

_PREVIEW_ROWS = 50
_PREVIEW_CHECKED_ROWS = 5000
_BAD_ROWS_IN_MESSAGE = 20
ANSWER_SEPARATORS = ("|", "/", ";")
_MANY_REFERENCES = 0.2


class BadRows(InvalidInput):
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
        return "\n".join(lines + ["…"] * (len(self.rows) > _BAD_ROWS_IN_MESSAGE))


@dataclass(frozen=True)
class Layout:
    """How a file is read."""

    columns: list[str]
    mapping: dict[str, str]
    encoding: str | None
    non_ascii_line: str | None
    sheets: list[str]
    sheet: str | None
    notes: list[str]
    answer_separator: str | None


@dataclass(frozen=True)
class Preview:
    layout: Layout
    rows: list[tuple[int, list[str]]]
    good_rows: int
    bad_rows: list[BadRow]
    is_whole_file: bool
    likely_separator: str | None
    """Many references hold it, so it may stand between several right answers."""


@dataclass(frozen=True)
class ImportReport:
    dataset: Dataset
    imported: int
    skipped: list[BadRow]
    layout: Layout
    edit: Edit | None = None
    """What undoes the import, if it went into an existing dataset."""

    @property
    def summary(self) -> str:
        done = trn(
            "Imported {n} case into “{name}”.",
            "Imported {n} cases into “{name}”.",
            self.imported,
            name=self.dataset.name,
        )
        if not self.skipped:
            return done
        return done + " " + trn("Skipped {n} bad row.", "Skipped {n} bad rows.", len(self.skipped))


def preview_file(
    workspace: Workspace, path: Path, options: ReadOptions, progress: Progress = ignore_progress
) -> Preview:
    table, layout = _open(read_file(path), path, options)
    sample = [
        (row.number, [one_line(storable(as_text(row.cells.get(column)))) for column in layout.columns])
        for row in islice(table.rows(), _PREVIEW_ROWS)
    ]
    checked = (
        list(islice(read_cases(table, layout.mapping, layout.answer_separator), _PREVIEW_CHECKED_ROWS + 1))
        if "input" in layout.mapping
        else []
    )
    bad = [row for row in checked if isinstance(row, BadRow)]
    references = [row.expected_output for row in checked if isinstance(row, Content)]
    is_whole_file = len(checked) <= _PREVIEW_CHECKED_ROWS
    return Preview(layout, sample, len(checked) - len(bad), bad, is_whole_file, _likely_separator(references))


def _likely_separator(references: Sequence[str]) -> str | None:
    for separator in ANSWER_SEPARATORS:
        if sum(separator in reference for reference in references) > _MANY_REFERENCES * len(references):
            return separator
    return None


def import_file(
    workspace: Workspace,
    path: Path,
    target: DatasetDetails | int,
    options: ReadOptions,
    skip_invalid: bool = False,
    progress: Progress = ignore_progress,
) -> ImportReport:
    """Into a new dataset, or after the last case of the dataset whose id is `target`."""
    edit = None

    def finish(staged_id: int) -> Dataset:
        nonlocal edit
        if isinstance(target, DatasetDetails):
            with workspace.database.writing() as connection:
                return publish(workspace, connection, staged_id, target)
        with changing_cases(workspace, target) as (connection, _):
            case_ids = case_store.matching_ids(connection, staged_id, CaseFilter())
            edit = Edit(target, case_ids, packed_steps=None, added=len(case_ids))
            case_store.move_all(connection, staged_id, target, readable_dataset(connection, staged_id).field_keys)
            return readable_dataset(connection, target)

    # Refuse before reading a large file; `finish` checks again.
    if isinstance(target, DatasetDetails):
        with workspace.database.reading() as connection:
            available_name(workspace, connection, target.name)
    else:
        with changing_cases(workspace, target):
            pass
    report = _import(workspace, *_open(read_file(path), path, options), finish, skip_invalid, progress)
    return replace(report, edit=edit)


def dataset_for_file(workspace: Workspace, path: Path, columns: Mapping[str, str]) -> ImportReport | Dataset:
    """The dataset that equals this file read with these columns. It is imported if there is none."""
    data = read_file(path)
    digest = hashlib.sha256(json.dumps(columns, sort_keys=True).encode() + hashlib.sha256(data).digest()).hexdigest()
    with workspace.database.reading() as connection:
        if known := dataset_store.with_source_digest(connection, digest):
            return known

    def finish(staged_id: int) -> Dataset:
        with workspace.database.writing() as connection:
            if known := dataset_store.with_source_digest(connection, digest):
                return known
            dataset_store.change(connection, staged_id, source_digest=digest)
            name = numbered_name(workspace, connection, composed(one_line(storable(path.stem))) or "dataset")
            return publish(workspace, connection, staged_id, DatasetDetails(name))

    return _import(workspace, *_open(data, path, ReadOptions(columns)), finish, False, ignore_progress)


def _open(data: bytes, path: Path, options: ReadOptions) -> tuple[Table, Layout]:
    try:
        table = open_table(data, path.suffix, options)
        if not table.columns:
            raise InvalidInput(tr("The file holds no cases."))
        mapping = resolve_mapping(table.columns, options.mapping, has_header=options.has_header)
    except InvalidInput as error:
        raise InvalidInput(f"{path.name}: {error}") from None
    return table, Layout(
        table.columns,
        mapping,
        table.encoding,
        table.non_ascii_line,
        table.sheets,
        table.sheet,
        table.notes,
        options.answer_separator,
    )


def _import(
    workspace: Workspace,
    table: Table,
    layout: Layout,
    finish: Callable[[int], Dataset],
    skip_invalid: bool,
    progress: Progress,
) -> ImportReport:
    bad: list[BadRow] = []
    imported = 0
    with staged_dataset(workspace) as staged_id:
        for batch in batched(
            reporting(read_cases(table, layout.mapping, layout.answer_separator), table.expected_rows, progress),
            STAGE_BATCH,
        ):
            bad += [row for row in batch if isinstance(row, BadRow)]
            good = [row for row in batch if isinstance(row, Content)]
            if good and (skip_invalid or not bad):
                with workspace.database.writing() as connection:
                    imported += len(case_store.append(connection, staged_id, good))
        if bad and not (skip_invalid and imported):
            raise BadRows(bad)
        if not imported:
            raise InvalidInput(tr("The file holds no cases."))
        progress(1.0)
        return ImportReport(finish(staged_id), imported, bad, layout)
