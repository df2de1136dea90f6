"""Changing cases. Every change but deletion returns an `Edit`, which `revert` undoes."""

import pickle
import re
import unicodedata
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from evaldesk.domain.cases import Case, Content, field_label, make_content
from evaldesk.domain.cells import from_cell, map_text, to_cell
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import Conflict, InvalidInput, StaleEdit
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.progress import Progress, ignore_progress, reporting
from evaldesk.domain.text.normalization import one_line
from evaldesk.formats.clipboard import text_to_range
from evaldesk.formats.mapping import resolve_mapping
from evaldesk.services.datasets.cases import existing_case
from evaldesk.services.datasets.dataset_check import refresh_findings
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import changing_cases
from evaldesk.store import cases as case_store
from evaldesk.store import revisions as revision_store
from evaldesk.store.database import Connection

Fields = Mapping[str, Any]


class _Step(NamedTuple):
    """The fields of one case that differ. None stands for the case not existing."""

    case_id: int
    before: Fields | None
    after: Fields | None


@dataclass(frozen=True)
class Edit:
    dataset_id: int
    case_ids: Sequence[int]
    packed_steps: bytes | None
    """Opaque, so that an edit of 100,000 cases crosses from a worker process without being unpacked.

    An import has None: it added all of its cases, and their first revisions say what they were.
    """
    added: int


def add_case(workspace: Workspace, dataset_id: int, fields: Fields) -> Edit:
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        return write(connection, dataset, added=[make_content(fields)])


def edit_case(
    workspace: Workspace, dataset_id: int, case_id: int, changes: Fields, seen: Content | None = None
) -> Edit:
    """Change only the given fields. With `seen`, refuse to overwrite one that has changed since."""
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        case = existing_case(connection, dataset_id, case_id)
        if seen:
            _require_unchanged(case, {key: seen.field(key) for key in changes})
        return write(connection, dataset, revised=[(case, case.content.with_fields(changes))])


def transform_cases(
    workspace: Workspace, dataset_id: int, ids: Sequence[int], changes_for: Callable[[Case], Fields], progress: Progress
) -> Edit:
    """All or nothing: one case that would break a rule refuses the whole edit."""
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        cases = reporting(case_store.by_ids(connection, dataset_id, ids), len(ids), progress)
        return write(connection, dataset, revised=[(case, _changed(case, changes_for)) for case in cases])


def retag(
    workspace: Workspace,
    dataset_id: int,
    ids: Sequence[int],
    add: Sequence[str],
    remove: Sequence[str],
    progress: Progress = ignore_progress,
) -> Edit:
    def tags(case: Case) -> Fields:
        return {"tags": [tag for tag in (*case.content.tags, *add) if tag not in remove]}

    return transform_cases(workspace, dataset_id, ids, tags, progress)


def replace_text(
    workspace: Workspace,
    dataset_id: int,
    ids: Sequence[int],
    keys: Sequence[str],
    find: str,
    replacement: str,
    match_case: bool,
    progress: Progress = ignore_progress,
) -> Edit:
    if not find:
        raise InvalidInput(tr("Type the text to find."))
    forms = {re.escape(unicodedata.normalize(form, find)) for form in ("NFC", "NFD")}
    pattern = re.compile("|".join(forms), 0 if match_case else re.IGNORECASE)

    def replaced(case: Case) -> Fields:
        return {
            key: map_text(case.content.field(key), lambda text: pattern.sub(lambda _: replacement, text))
            for key in keys
        }

    return transform_cases(workspace, dataset_id, ids, replaced, progress)


def clear_cells(
    workspace: Workspace, dataset_id: int, ids: Sequence[int], keys: Sequence[str], progress: Progress = ignore_progress
) -> Edit:
    return transform_cases(workspace, dataset_id, ids, lambda _: dict.fromkeys(keys, ""), progress)


def share_reference(
    workspace: Workspace, dataset_id: int, source_id: int, target_id: int, progress: Progress = ignore_progress
) -> Edit:
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        source, target = (existing_case(connection, dataset_id, case_id) for case_id in (source_id, target_id))
        shared = target.content.with_fields({"expected_output": source.content.expected_output})
        return write(connection, dataset, [(target, shared)])


def paste(
    workspace: Workspace,
    dataset_id: int,
    ids: Sequence[int],
    keys: Sequence[str],
    text: str,
    fill: tuple[int, int] = (1, 1),
    progress: Progress = ignore_progress,
) -> Edit:
    """Paste a range over the cases `ids` and the fields `keys`. Rows past the last id become new cases.

    A single cell fills the selection, whose rows and columns are `fill`.
    """
    rows = text_to_range(text)
    if len(rows) == 1 and len(rows[0]) == 1:
        rows = [rows[0] * fill[1]] * fill[0]
    if not ids and len(rows) > 1:
        keys, rows = _under_pasted_header(keys, rows)
    if any(any(row[len(keys) :]) for row in rows):
        raise InvalidInput(
            trn(
                "The clipboard has {width} columns, but only {n} fits from here.",
                "The clipboard has {width} columns, but only {n} fit from here.",
                len(keys),
                width=max(map(len, rows)),
            )
        )

    def fields(row: Sequence[str]) -> Fields:
        return {key: from_cell(key, cell) for key, cell in zip(keys, row, strict=False)}

    added = []
    for number, row in reporting(enumerate(rows[len(ids) :], len(ids) + 1), len(rows), progress):
        try:
            if any(map(str.strip, row)):
                added.append(make_content(fields(row)))
        except InvalidInput as error:
            raise InvalidInput(tr("Pasted row {row}: {problem}", row=number, problem=error)) from None
    row_of = dict(zip(ids, rows, strict=False))
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        cases = case_store.by_ids(connection, dataset_id, row_of)
        revised = [(case, _changed(case, lambda case: fields(row_of[case.id]))) for case in cases]
        if len(revised) < len(row_of):
            raise Conflict(tr("A case in the range has been deleted. Select the range again."))
        return write(connection, dataset, revised=revised, added=added)


def revert(workspace: Workspace, edit: Edit, progress: Progress = ignore_progress) -> Edit:
    """Undo an edit; reverting what this returns redoes it. Cases deleted in between stay deleted."""
    with changing_cases(workspace, edit.dataset_id) as (connection, dataset):
        steps = _steps_of(connection, edit)
        present = {case.id: case for case in case_store.by_ids(connection, dataset.id, edit.case_ids)}
        revised, removed, restored = [], [], {}
        for case_id, before, after in reporting(steps, len(steps), progress):
            if after is None and before is not None:
                restored[case_id] = make_content(before)
            elif after is not None and (case := present.get(case_id)):
                # Undoing an add must not take with it what someone has written since.
                unwritten = dict.fromkeys(case.content.filled_keys()) if before is None else {}
                _require_unchanged(case, unwritten | dict(after))
                if before is None:
                    removed.append(case)
                else:
                    revised.append((case, case.content.with_fields(before)))
        inverse = write(connection, dataset, revised, list(restored.values()), removed, added_ids=list(restored))
        if len(removed) > 1:
            # The columns that a file or a pasted range brought go with it.
            case_store.drop_unused_columns(connection, dataset.id)
        return inverse


def _steps_of(connection: Connection, edit: Edit) -> list[_Step]:
    if edit.packed_steps is not None:
        steps: list[_Step] = pickle.loads(edit.packed_steps)
        return steps
    # A new case has the id of its first revision.
    as_imported = revision_store.contents(connection, edit.case_ids)
    return [_Step(case_id, None, _all_fields(content)) for case_id, content in sorted(as_imported.items())]


def write(
    connection: Connection,
    dataset: Dataset,
    revised: Iterable[tuple[Case, Content]] = (),
    added: Sequence[Content] = (),
    removed: Sequence[Case] = (),
    added_ids: Sequence[int] = (),
) -> Edit:
    """Store checked contents, within `changing_cases`."""
    differing = [(case, content) for case, content in revised if content != case.content]
    steps = [_difference(case, content) for case, content in differing]
    if differing:
        case_store.revise(connection, dataset.id, {case.id: content for case, content in differing})
    if removed:
        case_store.remove(connection, dataset.id, [case.id for case in removed])
        steps += [_Step(case.id, _all_fields(case.content), None) for case in removed]
    if added:
        new_ids = case_store.append(connection, dataset.id, added, added_ids)
        steps += [_Step(case_id, None, _all_fields(content)) for case_id, content in zip(new_ids, added, strict=True)]
    case_ids = array("q", (step.case_id for step in steps))
    reworded = [step.case_id for step in steps if {"input", "expected_output", "context"} & set(step.before or ())]
    refresh_findings(connection, dataset, case_ids, reworded)
    return Edit(dataset.id, case_ids, pickle.dumps(steps), len(added))


def _changed(case: Case, changes_for: Callable[[Case], Fields]) -> Content:
    try:
        return case.content.with_fields(changes_for(case))
    except InvalidInput as error:
        raise InvalidInput(
            tr("Case {order}: {problem} Nothing was changed.", order=case.case_order, problem=error)
        ) from None


def _all_fields(content: Content) -> dict[str, Any]:
    return {key: content.field(key) for key in content.filled_keys()}


def _difference(case: Case, after: Content) -> _Step:
    before = case.content
    keys = [key for key in {*before.filled_keys(), *after.filled_keys()} if before.field(key) != after.field(key)]
    return _Step(case.id, {key: before.field(key) for key in keys}, {key: after.field(key) for key in keys})


def _require_unchanged(case: Case, expected: Fields) -> None:
    for key, value in expected.items():
        if case.content.field(key) != value:
            raise StaleEdit(
                tr(
                    "{field} of case {order} has been changed elsewhere. It now reads: {text}",
                    field=field_label(key),
                    order=case.case_order,
                    text=one_line(to_cell(key, case.content.field(key)), 300),
                )
            )


def _under_pasted_header(keys: Sequence[str], rows: list[list[str]]) -> tuple[Sequence[str], list[list[str]]]:
    """New rows that were copied with their header go to the fields that it names."""
    header = [cell.strip() for cell in rows[0]]
    field_of = {column: field for field, column in resolve_mapping(header, {}).items()}
    if "input" not in field_of.values() or not all(header):
        return keys, rows
    return [field_of.get(column, f"custom.{column}") for column in header], rows[1:]
