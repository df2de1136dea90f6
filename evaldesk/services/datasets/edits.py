"""Changing cases. Every change but deletion returns an `Edit`, which `revert` undoes."""

import pickle
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from evaldesk.domain.cases import CUSTOM_PREFIX, Case, Content, field_label, make_content
from evaldesk.domain.cells import from_cell, map_text, to_cell
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import Conflict, InvalidInput, StaleEdit
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.progress import Progress, ignore_progress, with_progress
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

type Fields = Mapping[str, Any]
"""Values by field key."""

# The fields that `DuplicateFinder` reads. Editing another one cannot make or end a pair.
_COMPARED_FOR_DUPLICATES = frozenset({"input", "expected_output", "context"})
# Characters of the newer text that the refusal of a stale edit quotes.
_QUOTED_LENGTH = 300


class _Change(NamedTuple):
    """The fields of one case that an edit changed. None stands for the case not existing."""

    case_id: int
    before: Fields | None
    after: Fields | None


@dataclass(frozen=True)
class Edit:
    """The record of one change to a dataset's cases, with all that is needed to undo it."""

    dataset_id: int
    case_ids: Sequence[int]
    packed_changes: bytes | None
    """Pickled, so that an edit of 100,000 cases crosses from a worker process without being unpacked.

    An import has None: it added all of its cases, and their first revisions say what they were.
    """
    added: int
    """How many of the cases are new."""


def add_case(workspace: Workspace, dataset_id: int, fields: Fields) -> Edit:
    """Add one case after the last."""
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
    """Apply `changes_for` to many cases. One case that would break a rule refuses the whole edit."""
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        cases = with_progress(case_store.by_ids(connection, dataset_id, ids), len(ids), progress)
        return write(connection, dataset, revised=[(case, _changed(case, changes_for)) for case in cases])


def retag(
    workspace: Workspace,
    dataset_id: int,
    ids: Sequence[int],
    add: Sequence[str],
    remove: Sequence[str],
    progress: Progress = ignore_progress,
) -> Edit:
    """Add some tags to the cases, and remove others."""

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
    """Replace a literal text, in either Unicode form, in the fields `keys` of the cases."""
    if not find:
        raise InvalidInput(tr("Type the text to find."))
    forms = {re.escape(unicodedata.normalize(form, find)) for form in ("NFC", "NFD")}
    pattern = re.compile("|".join(forms), re.NOFLAG if match_case else re.IGNORECASE)

    def replace_in(text: str) -> str:
        # A function, so that a backslash in the replacement is not read as an escape.
        return pattern.sub(lambda _: replacement, text)

    def replaced(case: Case) -> Fields:
        return {key: map_text(case.content.field(key), replace_in) for key in keys}

    return transform_cases(workspace, dataset_id, ids, replaced, progress)


def clear_cells(
    workspace: Workspace, dataset_id: int, ids: Sequence[int], keys: Sequence[str], progress: Progress = ignore_progress
) -> Edit:
    """Empty the fields `keys` of the cases."""
    return transform_cases(workspace, dataset_id, ids, lambda _: dict.fromkeys(keys, ""), progress)


def share_reference(
    workspace: Workspace, dataset_id: int, source_id: int, target_id: int, progress: Progress = ignore_progress
) -> Edit:
    """Give the target case the reference answer of the source case."""
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        source = existing_case(connection, dataset_id, source_id)
        target = existing_case(connection, dataset_id, target_id)
        shared = target.content.with_fields({"expected_output": source.content.expected_output})
        return write(connection, dataset, revised=[(target, shared)])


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
    is_single_cell = len(rows) == 1 and len(rows[0]) == 1
    if is_single_cell:
        height, width = fill
        rows = [rows[0] * width] * height
    if not ids and len(rows) > 1 and (header_keys := _keys_named_by(rows[0])):
        # New rows that were copied with their header go to the fields that it names.
        keys = header_keys
        rows = rows[1:]
    _require_fit(rows, keys)
    added = _new_cases(rows, keys, first=len(ids), progress=progress)
    row_by_id = dict(zip(ids, rows, strict=False))

    def pasted_over(case: Case) -> Fields:
        return _pasted_fields(keys, row_by_id[case.id])

    with changing_cases(workspace, dataset_id) as (connection, dataset):
        cases = case_store.by_ids(connection, dataset_id, row_by_id)
        revised = [(case, _changed(case, pasted_over)) for case in cases]
        if len(revised) < len(row_by_id):
            raise Conflict(tr("A case in the range has been deleted. Select the range again."))
        return write(connection, dataset, revised=revised, added=added)


def revert(workspace: Workspace, edit: Edit, progress: Progress = ignore_progress) -> Edit:
    """Undo an edit; reverting what this returns redoes it. Cases deleted in between stay deleted."""
    with changing_cases(workspace, edit.dataset_id) as (connection, dataset):
        changes = _changes_of(connection, edit)
        present = {case.id: case for case in case_store.by_ids(connection, dataset.id, edit.case_ids)}
        revised: list[tuple[Case, Content]] = []
        removed: list[Case] = []
        restored: dict[int, Content] = {}
        for case_id, before, after in with_progress(changes, len(changes), progress):
            if after is None:
                assert before is not None
                restored[case_id] = make_content(before)
                continue
            case = present.get(case_id)
            if case is None:
                continue
            if before is None:
                # Undoing an add must not take with it a field that someone has filled since.
                # Such a field is expected to be None, which no value equals.
                _require_unchanged(case, dict.fromkeys(case.content.filled_keys()) | dict(after))
                removed.append(case)
            else:
                _require_unchanged(case, after)
                revised.append((case, case.content.with_fields(before)))
        inverse = write(connection, dataset, revised, list(restored.values()), removed, added_ids=list(restored))
        if len(removed) > 1:
            # The columns that a file or a pasted range brought go with it.
            case_store.drop_unused_columns(connection, dataset.id)
        return inverse


def write(
    connection: Connection,
    dataset: Dataset,
    revised: Iterable[tuple[Case, Content]] = (),
    added: Sequence[Content] = (),
    removed: Sequence[Case] = (),
    added_ids: Sequence[int] = (),
) -> Edit:
    """Store changes whose contents have been checked, and refresh their findings. Call it within `changing_cases`.

    `added_ids` is for cases that come back under the ids that they had before.
    """
    differing = [(case, content) for case, content in revised if content != case.content]
    changes = [_difference(case, content) for case, content in differing]
    if differing:
        case_store.revise(connection, dataset.id, {case.id: content for case, content in differing})
    if removed:
        case_store.remove(connection, dataset.id, [case.id for case in removed])
        changes += [_Change(case.id, case.content.filled_fields(), None) for case in removed]
    if added:
        new_ids = case_store.append(connection, dataset.id, added, added_ids)
        for case_id, content in zip(new_ids, added, strict=True):
            changes.append(_Change(case_id, None, content.filled_fields()))
    case_ids = case_store.id_array(change.case_id for change in changes)
    reworded = [
        change.case_id for change in changes if change.before and not _COMPARED_FOR_DUPLICATES.isdisjoint(change.before)
    ]
    refresh_findings(connection, dataset, case_ids, reworded)
    return Edit(dataset.id, case_ids, pickle.dumps(changes), len(added))


def _changes_of(connection: Connection, edit: Edit) -> list[_Change]:
    if edit.packed_changes is not None:
        changes: list[_Change] = pickle.loads(edit.packed_changes)
        return changes
    # A new case has the id of its first revision.
    as_imported = revision_store.contents(connection, edit.case_ids)
    return [_Change(case_id, None, content.filled_fields()) for case_id, content in sorted(as_imported.items())]


def _changed(case: Case, changes_for: Callable[[Case], Fields]) -> Content:
    """Apply one case's part of a bulk edit, and name the case if it is refused."""
    try:
        return case.content.with_fields(changes_for(case))
    except InvalidInput as error:
        raise InvalidInput(
            tr("Case {order}: {problem} Nothing was changed.", order=case.case_order, problem=error)
        ) from None


def _difference(case: Case, after: Content) -> _Change:
    before = case.content
    keys = [key for key in {*before.filled_keys(), *after.filled_keys()} if before.field(key) != after.field(key)]
    return _Change(case.id, {key: before.field(key) for key in keys}, {key: after.field(key) for key in keys})


def _require_unchanged(case: Case, expected: Fields) -> None:
    for key, value in expected.items():
        if case.content.field(key) != value:
            raise StaleEdit(
                tr(
                    "{field} of case {order} has been changed elsewhere. It now reads: {text}",
                    field=field_label(key),
                    order=case.case_order,
                    text=one_line(to_cell(key, case.content.field(key)), _QUOTED_LENGTH),
                )
            )


def _keys_named_by(row: Sequence[str]) -> list[str] | None:
    """Read a pasted row as a header. It is none unless it names the question, and has no empty cell."""
    header = [cell.strip() for cell in row]
    column_by_key = resolve_mapping(header, {})
    if "input" not in column_by_key or not all(header):
        return None
    key_by_column = {column: key for key, column in column_by_key.items()}
    return [key_by_column.get(column, CUSTOM_PREFIX + column) for column in header]


def _require_fit(rows: Sequence[Sequence[str]], keys: Sequence[str]) -> None:
    """Refuse pasted text that would fall beyond the last column."""
    if any(any(row[len(keys) :]) for row in rows):
        raise InvalidInput(
            trn(
                "The clipboard has {width} columns, but only {n} fits from here.",
                "The clipboard has {width} columns, but only {n} fit from here.",
                len(keys),
                width=max(map(len, rows)),
            )
        )


def _new_cases(rows: Sequence[Sequence[str]], keys: Sequence[str], first: int, progress: Progress) -> list[Content]:
    """Make a case of each pasted row from the index `first` on, apart from blank rows."""
    contents = []
    for number, row in with_progress(enumerate(rows[first:], start=first + 1), len(rows), progress):
        try:
            if any(map(str.strip, row)):
                contents.append(make_content(_pasted_fields(keys, row)))
        except InvalidInput as error:
            raise InvalidInput(tr("Pasted row {row}: {problem}", row=number, problem=error)) from None
    return contents


def _pasted_fields(keys: Sequence[str], row: Sequence[str]) -> Fields:
    return {key: from_cell(key, cell) for key, cell in zip(keys, row, strict=False)}
