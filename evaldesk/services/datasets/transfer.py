"""Copying a dataset with its runs to another workspace."""

from contextlib import closing
from dataclasses import replace

from evaldesk.analysis.masked_texts import masked_texts
from evaldesk.domain.cases import Content
from evaldesk.domain.dataset_reports import TransferReport
from evaldesk.domain.datasets import Dataset, Scope
from evaldesk.domain.errors import Conflict, InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.text.privacy import PURGED
from evaldesk.services.datasets.applied_grades import take_up_in_dataset
from evaldesk.services.datasets.catalog import DatasetDetails, numbered_name, publish
from evaldesk.services.datasets.purge import markers_for_removed, purge_texts
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset, require_creator, require_no_active_job
from evaldesk.services.workspace.backups import note_copies
from evaldesk.services.workspace.jobs import list_jobs
from evaldesk.store import datasets as dataset_store
from evaldesk.store import purge as purge_store
from evaldesk.store.database import Connection
from evaldesk.store.transfer import Transfer


def copy_dataset(
    workspace: Workspace, dataset_id: int, address: str, progress: Progress = ignore_progress
) -> TransferReport:
    """Copy a dataset with its runs and labels to the workspace at `address`, wholly or not at all.

    A copy that is already there gets the new cases, edits and runs.
    """
    # A run whose process has died is copied too, once that has been noticed.
    list_jobs(workspace)
    # A server's login means nothing in another workspace.
    user = None if workspace.is_shared else workspace.user
    with closing(Workspace(address, user=user)) as other:
        if other.database.location == workspace.database.location:
            raise InvalidInput(tr("That is this workspace. Use Duplicate instead."))
        with workspace.database.reading() as source, other.database.writing() as target:
            dataset = readable_dataset(source, dataset_id)
            copy = _find_or_create_copy(other, target, dataset)
            transfer = Transfer(source, dataset_id, target, copy.id)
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
                require_no_active_job(other, target, copy.id)
                transfer.write_cases(dataset.field_keys)
            for position, run_id in enumerate(transfer.new_runs):
                progress(position / len(transfer.new_runs))
                transfer.write_run(run_id, other.user)
            transfer.write_experiments(other.user)
            transfer.write_labels(workspace.user, other.user)
            take_up_in_dataset(target, copy.id, other.user)
            was_purged = _purge_again(other, transfer)
        if was_purged:
            other.database.scrub()
        note_copies(other, workspace.database.location)
    note_copies(workspace, other.database.location)
    return TransferReport(
        name=copy.name,
        location=other.database.location,
        new_cases=len(transfer.added),
        edited_cases=len(transfer.updated),
        new_runs=len(transfer.new_runs),
    )


def _find_or_create_copy(target: Workspace, connection: Connection, dataset: Dataset) -> Dataset:
    """A copy is known by its UUID. One that is in the trash is refused."""
    for existing in dataset_store.published(connection):
        if existing.uuid == dataset.uuid:
            return readable_dataset(connection, existing.id)
    name = numbered_name(target, connection, dataset.name)
    details = replace(DatasetDetails.of(dataset), name=name, scope=Scope.PERSONAL)
    copy_id = dataset_store.add_staged(connection, dataset.uuid, target.user)
    return publish(target, connection, copy_id, details)


def _purge_again(target: Workspace, transfer: Transfer) -> bool:
    """Purge from the newly copied rows what the target had purged before. Returns whether there was any such text.

    The target keeps no list of what it purged, but the source's revisions show what the target's lack.
    """
    purged_revisions = transfer.purged_revisions()
    erased_cases = transfer.erased_cases()
    markers: dict[str, str] = {}
    for as_it_was, as_purged in purged_revisions:
        is_blanked = as_purged == Content(PURGED)
        if not is_blanked:
            markers |= dict.fromkeys(masked_texts(as_it_was, as_purged), PURGED)
        markers |= markers_for_removed([as_it_was], [as_purged])
    for case in erased_cases:
        markers |= markers_for_removed(case.erased, case.kept)
        purge_store.blank_revisions(transfer.target, transfer.target_id, [case.case_id], case.before)
    if not markers and not erased_cases:
        return False
    purge_texts(target, transfer.target, transfer.target_id, markers, ignore_progress)
    return True
