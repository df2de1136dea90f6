"""Copying a dataset with its runs to another workspace."""

from contextlib import closing
from dataclasses import replace

from evaldesk.analysis.masked_texts import masked_texts
from evaldesk.domain.cases import Content
from evaldesk.domain.datasets import Scope
from evaldesk.domain.errors import Conflict, InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.text.privacy import PURGED
from evaldesk.services.datasets.catalog import DatasetDetails, numbered_name, publish
from evaldesk.services.datasets.purge import markers_for, purge_texts
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset, require_creator, require_no_active_run
from evaldesk.services.workspace.backups import note_copies
from evaldesk.store import datasets as dataset_store
from evaldesk.store import purge as purge_store
from evaldesk.store.transfer import Transfer


def copy_dataset(workspace: Workspace, dataset_id: int, address: str, progress: Progress = ignore_progress) -> str:
    """All or nothing. A copy that is already there gets the new cases, edits and runs. Returns what was done."""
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
            was_purged = _purge_again(other, transfer)
        if was_purged:
            other.database.scrub()
        note_copies(other, workspace.database.location)
    note_copies(workspace, other.database.location)
    counts = {"added": len(transfer.added), "updated": len(transfer.updated), "runs": len(transfer.new_runs)}
    return tr(
        "Copied to “{name}” in {workspace}. New cases: {added:,}. Edited cases: {updated:,}. New runs: {runs:,}.",
        name=copy.name,
        workspace=other.database.location,
        **counts,
    )


def _purge_again(target: Workspace, transfer: Transfer) -> bool:
    """What the target has purged must not come back. It keeps no list of that, but the source shows what is missing."""
    twins, erased_cases = transfer.purged_twins(), transfer.erased_cases()
    markers: dict[str, str] = {}
    for as_it_was, as_purged in twins:
        markers |= dict.fromkeys(masked_texts(as_it_was, as_purged) if as_purged != Content(PURGED) else (), PURGED)
        markers |= markers_for([as_it_was]).items() - markers_for([as_purged]).items()
    for case in erased_cases:
        markers |= markers_for(case.erased).items() - markers_for(case.kept).items()
        purge_store.blank_revisions(transfer.target, transfer.target_id, [case.case_id], case.before)
    if markers or erased_cases:
        purge_texts(target, transfer.target, transfer.target_id, markers, ignore_progress)
    return bool(markers or erased_cases)
