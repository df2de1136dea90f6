"""Reading a dataset's cases."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from evaldesk.domain.cases import Case, Content
from evaldesk.domain.cells import to_cell
from evaldesk.domain.datasets import CaseFilter, Dataset
from evaldesk.domain.errors import NotFound
from evaldesk.domain.i18n import tr
from evaldesk.domain.progress import Progress, ignore_progress, reporting
from evaldesk.formats import export
from evaldesk.formats.clipboard import range_to_text
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset, require_not_workspace
from evaldesk.store import cases as case_store
from evaldesk.store import revisions as revision_store
from evaldesk.store.database import Connection
from evaldesk.store.revisions import Revision


def case_ids(workspace: Workspace, dataset_id: int, wanted: CaseFilter) -> Sequence[int]:
    with workspace.database.reading() as connection:
        return case_store.matching_ids(connection, dataset_id, wanted)


def load_cases(workspace: Workspace, dataset_id: int, ids: Sequence[int]) -> list[Case]:
    with workspace.database.reading() as connection:
        return list(case_store.by_ids(connection, dataset_id, ids))


def list_cases(workspace: Workspace, dataset_id: int) -> tuple[Dataset, list[Case]]:
    """The dataset and its cases from one snapshot, so that their totals agree."""
    with workspace.database.reading() as connection:
        return readable_dataset(connection, dataset_id), list(case_store.every(connection, dataset_id))


def get_case(workspace: Workspace, dataset_id: int, case_id: int) -> Case:
    with workspace.database.reading() as connection:
        readable_dataset(connection, dataset_id)
        return existing_case(connection, dataset_id, case_id)


def existing_case(connection: Connection, dataset_id: int, case_id: int) -> Case:
    case = next(case_store.by_ids(connection, dataset_id, [case_id]), None)
    if case is None:
        raise no_such_case(case_id)
    return case


def parse_case_id(text: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", text):
        raise no_such_case(text)
    return int(text)


def no_such_case(case_id: object) -> NotFound:
    return NotFound(tr("This dataset has no case with the id {id}.", id=case_id))


def first_case(workspace: Workspace, dataset_id: int) -> Case | None:
    with workspace.database.reading() as connection:
        return case_store.first(connection, dataset_id)


def tag_counts(workspace: Workspace, dataset_id: int) -> dict[str, int]:
    with workspace.database.reading() as connection:
        return case_store.tag_counts(connection, dataset_id)


def case_history(workspace: Workspace, dataset_id: int, case_id: int) -> list[Revision]:
    with workspace.database.reading() as connection:
        existing_case(connection, dataset_id, case_id)
        return revision_store.history(connection, dataset_id, case_id)


def runs_keeping(workspace: Workspace, dataset_id: int, ids: Sequence[int]) -> list[str]:
    """The names of the runs that would keep a copy of these cases if they were deleted."""
    with workspace.database.reading() as connection:
        return case_store.names_of_runs_using(connection, dataset_id, ids)


def copy_range(
    workspace: Workspace, dataset_id: int, ids: Sequence[int], keys: Sequence[str], progress: Progress = ignore_progress
) -> str:
    with workspace.database.reading() as connection:
        cases = reporting(case_store.by_ids(connection, dataset_id, ids), len(ids), progress)
        return range_to_text((to_cell(key, case.content.field(key)) for key in keys) for case in cases)


def export_cases(
    workspace: Workspace,
    dataset_id: int,
    path: Path,
    ids: Sequence[int] | None = None,
    progress: Progress = ignore_progress,
) -> int:
    """Export the chosen cases, or all. Returns how many."""
    require_not_workspace(workspace, path)
    with workspace.database.reading() as connection:
        dataset = readable_dataset(connection, dataset_id)
        total = dataset.total_cases if ids is None else len(ids)

        def contents() -> Iterator[Content]:
            cases = (
                case_store.every(connection, dataset_id)
                if ids is None
                else case_store.by_ids(connection, dataset_id, ids)
            )
            return (case.content for case in reporting(cases, total, progress))

        export.export_cases(path, contents, dataset.field_keys)
    return total
