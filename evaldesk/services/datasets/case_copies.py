"""Copying cases from one dataset to another."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from evaldesk.domain.cases import Content
from evaldesk.domain.progress import Progress, ignore_progress, with_progress
from evaldesk.domain.text.normalization import composed
from evaldesk.services.datasets.edits import Edit, write
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import changing_cases, readable_dataset
from evaldesk.store import cases as case_store


class CopyReport(NamedTuple):
    """What became of the cases that were chosen for copying."""

    edit: Edit
    already_there: int
    deleted: int
    """Cases that a run still shows, but that their dataset no longer has."""


def copy_cases(
    workspace: Workspace, source_id: int, ids: Sequence[int], target_id: int, progress: Progress = ignore_progress
) -> CopyReport:
    """Put the cases, as they are now, at the end of the target. Those that it has already are left as they are."""
    with changing_cases(workspace, target_id) as (connection, target):
        source = readable_dataset(connection, source_id, or_trashed=True)
        # Counted, since a dataset may ask one thing several times on purpose.
        in_target = Counter(_identity(case.content) for case in case_store.every(connection, target_id))
        new = []
        already_there = 0
        for case in with_progress(case_store.by_ids(connection, source.id, ids), len(ids), progress):
            identity = _identity(case.content)
            if in_target[identity]:
                in_target[identity] -= 1
                already_there += 1
            else:
                new.append(case.content)
        deleted = len(ids) - len(new) - already_there
        return CopyReport(write(connection, target, added=new), already_there, deleted)


def _identity(content: Content) -> Hashable:
    """What a copy is recognised by. It stays the same when the copy's reference, tags or comments are edited."""
    return composed(content.input), tuple(content.context), content.actual_output, frozenset(content.custom.items())
