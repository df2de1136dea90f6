"""Copying a dataset with its runs to another workspace, and backing a file up."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from evaldesk.domain.datasets import Scope
from evaldesk.domain.errors import Conflict, InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.formats.output_file import replacing
from evaldesk.services.access import readable_dataset, require_creator, require_no_active_run
from evaldesk.services.datasets import DatasetDetails, numbered_name, publish
from evaldesk.services.remembering import remember, remembered
from evaldesk.services.workspace import Workspace
from evaldesk.store import datasets as dataset_store
from evaldesk.store.file_database import FileDatabase

BACKUPS = "backups"


def copy_dataset(workspace: Workspace, dataset_id: int, address: str, progress: Progress = ignore_progress) -> str:
    """All or nothing. A copy that is already there gets the new cases, edits and runs. Returns what was done."""
    from evaldesk.store.transfer import Transfer

    with closing(Workspace(address, user=None if workspace.is_shared else workspace.user)) as other:
        if other.database.location == workspace.database.location:
            raise InvalidInput(tr("That is this workspace. Use Duplicate instead."))
        with workspace.database.reading() as source, other.database.writing() as target:
            dataset = readable_dataset(source, dataset_id)
            copy = next((each for each in dataset_store.published(target) if each.uuid == dataset.uuid), None)
            if copy is None:
                details = replace(
                    DatasetDetails.of(dataset), name=numbered_name(other, target, dataset.name), scope=Scope.PERSONAL
                )
                copy = publish(other, target, dataset_store.add_staged(target, dataset.uuid, other.user), details)
            transfer = Transfer(source, dataset_id, target, readable_dataset(target, copy.id).id)
            if transfer.conflicts:
                raise Conflict(
                    tr(
                        "Cases that were edited in both workspaces: {count:,}. Nothing was copied. Duplicate the "
                        "dataset, and copy the duplicate.",
                        count=len(transfer.conflicts),
                    )
                )
            if transfer.new_revisions:
                require_creator(other, copy.name, copy.creator)
                require_no_active_run(other, target, copy.id)
                transfer.write_cases(dataset.field_keys)
            for position, run_id in enumerate(transfer.new_runs):
                progress(position / len(transfer.new_runs))
                transfer.write_run(run_id, other.user)
            transfer.write_labels(workspace.user, other.user)
    counts = {"added": len(transfer.added), "updated": len(transfer.updated), "runs": len(transfer.new_runs)}
    return tr(
        "Copied to “{name}” in {workspace}. New cases: {added:,}. Edited cases: {updated:,}. New runs: {runs:,}.",
        name=copy.name,
        workspace=other.database.location,
        **counts,
    )


def back_up(workspace: Workspace, path: Path, progress: Progress = ignore_progress) -> None:
    """The backup is itself a workspace. Its path is noted, so that a purge can name it."""
    if not isinstance(database := workspace.database, FileDatabase):
        raise InvalidInput(tr("A team workspace is backed up on its server, with pg_dump."))
    if path.resolve() == database.path or path.with_name(f"{path.name}-wal").exists():
        raise InvalidInput(tr("That file is a workspace in use. Choose another name."))
    with replacing(path) as draft:
        database.copy_to(draft)
    remember(workspace, BACKUPS, sorted({*(remembered(workspace, BACKUPS) or ()), str(path.resolve())}))
