"""Large writes go in short transactions into a hidden dataset, which is then published in one step."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import batched
from uuid import uuid4

from evaldesk.domain.datasets import CaseFilter
from evaldesk.domain.errors import StorageError
from evaldesk.services.workspace import Workspace
from evaldesk.store import cases as case_store
from evaldesk.store import datasets as dataset_store

STAGE_BATCH = 5000
"""Cases per transaction: few enough that other writers never wait long."""
_WAIT_FOREVER = -1


@contextmanager
def staged_dataset(workspace: Workspace) -> Iterator[int]:
    """Create a hidden dataset and yield its id. It is discarded if the block ends without publishing it."""
    uuid = uuid4().hex
    try:
        # The lock tells `discard_abandoned` that this one is being filled.
        with workspace.database.locks.try_lock(uuid, seconds=_WAIT_FOREVER):
            with workspace.database.writing() as connection:
                dataset_id = dataset_store.add_staged(connection, uuid, workspace.user)
            yield dataset_id
    finally:
        # On a full disk the next write does this.
        with suppress(StorageError):
            discard_abandoned(workspace)


def discard_abandoned(workspace: Workspace) -> None:
    """Remove the staged datasets that no process is filling."""
    with workspace.database.reading() as connection:
        staged = dataset_store.staged(connection)
    for dataset in staged:
        with workspace.database.locks.try_lock(dataset.uuid) as was_free:
            if was_free:
                _discard(workspace, dataset.id)


def _discard(workspace: Workspace, dataset_id: int) -> None:
    with workspace.database.reading() as connection:
        # It may have been published since it was listed.
        if dataset_id not in [dataset.id for dataset in dataset_store.staged(connection)]:
            return
        case_ids = case_store.matching_ids(connection, dataset_id, CaseFilter())
    for batch in batched(case_ids, STAGE_BATCH):
        with workspace.database.writing() as connection:
            case_store.remove(connection, dataset_id, batch)
    with workspace.database.writing() as connection:
        dataset_store.remove_empty(connection, dataset_id)
