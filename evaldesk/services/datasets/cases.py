"""Reading a dataset's cases."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from evaldesk.domain.cases import Case, Content
from evaldesk.domain.cells import to_cell
from evaldesk.domain.datasets import CaseFilter, Dataset
from evaldesk.domain.errors import NotFound
from evaldesk.domain.i18n import tr
from evaldesk.domain.progress import Progress, ignore_progress, with_progress
from evaldesk.formats.clipboard import range_to_text
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset, require_not_workspace
from evaldesk.store import cases as case_store
from evaldesk.store import revisions as revision_store
from evaldesk.store.database import Connection
from evaldesk.store.revisions import Revision

# Any number of up to 18 digits fits the databases' 64-bit ids.
_CASE_ID = re.compile("[0-9]{1,18}")


def case_ids(workspace: Workspace, dataset_id: int, wanted: CaseFilter) -> Sequence[int]:
    """List the ids of the cases that a filter keeps, in the order that it asks for."""
    with workspace.database.reading() as connection:
        return case_store.matching_ids(connection, dataset_id, wanted)


def load_cases(workspace: Workspace, dataset_id: int, ids: Sequence[int]) -> list[Case]:
    """Load cases in the order given, leaving out any that the dataset does not have."""
    with workspace.database.reading() as connection:
        return list(case_store.by_ids(connection, dataset_id, ids))


def list_cases(workspace: Workspace, dataset_id: int) -> tuple[Dataset, list[Case]]:
    """Load a dataset and all of its cases from one snapshot, so that their totals agree."""
    with workspace.database.reading() as connection:
        return readable_dataset(connection, dataset_id), list(case_store.every(connection, dataset_id))


def get_case(workspace: Workspace, dataset_id: int, case_id: int) -> Case:
    """Load one case, or raise `NotFound` if it is gone or its dataset is in the trash."""
    with workspace.database.reading() as connection:
        readable_dataset(connection, dataset_id)
        return existing_case(connection, dataset_id, case_id)


def existing_case(connection: Connection, dataset_id: int, case_id: int) -> Case:
    case = next(case_store.by_ids(connection, dataset_id, [case_id]), None)
    if case is None:
        raise no_such_case(case_id)
    return case


def parse_case_id(text: str) -> int:
    """Read an id that the user typed. Text that is no id is refused like an id that no case has."""
    if not _CASE_ID.fullmatch(text):
        raise no_such_case(text)
    return int(text)


def no_such_case(case_id: object) -> NotFound:
    return NotFound(tr("This dataset has no case with the id {id}.", id=case_id))


def first_case(workspace: Workspace, dataset_id: int) -> Case | None:
    """Load a dataset's first case, or None if it is empty."""
    with workspace.database.reading() as connection:
        return case_store.first(connection, dataset_id)


def tag_counts(workspace: Workspace, dataset_id: int) -> dict[str, int]:
    """Count the cases that have each tag, in the order of the tags' names."""
    with workspace.database.reading() as connection:
        return case_store.tag_counts(connection, dataset_id)


def case_history(workspace: Workspace, dataset_id: int, case_id: int) -> list[Revision]:
    """List a case's revisions, the newest first."""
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
    """Write the fields `keys` of the cases `ids` as text that a spreadsheet can paste."""
    with workspace.database.reading() as connection:
        cases = with_progress(case_store.by_ids(connection, dataset_id, ids), len(ids), progress)
        return range_to_text((to_cell(key, case.content.field(key)) for key in keys) for case in cases)


def export_cases(
    workspace: Workspace,
    dataset_id: int,
    path: Path,
    ids: Sequence[int] | None = None,
    progress: Progress = ignore_progress,
) -> int:
    """Export the chosen cases, or all of them, to a file. Returns how many were written."""
    # Only now, since the first window should not wait for the file formats.
    from evaldesk.formats import export

    require_not_workspace(workspace, path)
    with workspace.database.reading() as connection:
        dataset = readable_dataset(connection, dataset_id)
        total = dataset.total_cases if ids is None else len(ids)

        def contents() -> Iterator[Content]:
            if ids is None:
                cases = case_store.every(connection, dataset_id)
            else:
                cases = case_store.by_ids(connection, dataset_id, ids)
            return (case.content for case in with_progress(cases, total, progress))

        export.export_cases(path, contents, dataset.field_keys)
    return total
