"""Creating, describing, copying and trashing datasets."""

from dataclasses import asdict, dataclass, replace
from itertools import batched, count

from evaldesk.domain.datasets import CaseFilter, Dataset, Scope
from evaldesk.domain.errors import Conflict, Forbidden, NotFound, StaleEdit
from evaldesk.domain.i18n import tr
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.text.normalization import MAX_NAME_LENGTH, checked_name, composed, storable
from evaldesk.services.datasets.staging_area import STAGE_BATCH, staged_dataset
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import changing_cases, readable_dataset, require_creator, require_no_active_job
from evaldesk.store import cases as case_store
from evaldesk.store import datasets as dataset_store
from evaldesk.store.database import Connection
from evaldesk.store.tables import now

# Kept free at the end of a long name for a number such as " (2)".
_ROOM_FOR_NUMBER = 10


@dataclass(frozen=True)
class DatasetDetails:
    """The properties of a dataset that its creator chooses."""

    name: str
    description: str = ""
    scope: Scope = Scope.PERSONAL
    allow_empty_reference: bool = True

    @classmethod
    def of(cls, dataset: Dataset) -> DatasetDetails:
        return cls(dataset.name, dataset.description, dataset.scope, dataset.allow_empty_reference)


def list_datasets(workspace: Workspace, *, trashed: bool = False) -> list[Dataset]:
    """List the datasets that the user can see: those in use, or else those in the trash."""
    with workspace.database.reading() as connection:
        return [dataset for dataset in dataset_store.published(connection) if bool(dataset.deleted_at) == trashed]


def get_dataset(workspace: Workspace, dataset_id: int) -> Dataset:
    """Load a dataset, or raise `NotFound` if it is gone or in the trash."""
    with workspace.database.reading() as connection:
        return readable_dataset(connection, dataset_id)


def find_dataset(workspace: Workspace, name: str, *, trashed: bool = False) -> Dataset:
    """Find a dataset by its name or UUID. The user's own comes first, and in the trash the one deleted last."""
    wanted = composed(name.strip())
    named = [dataset for dataset in list_datasets(workspace, trashed=trashed) if wanted in (dataset.name, dataset.uuid)]
    candidates = [dataset for dataset in named if dataset.creator == workspace.user] or named
    if not candidates:
        if trashed:
            raise NotFound(tr("The trash holds no dataset “{name}”.", name=name))
        raise NotFound(tr("There is no dataset “{name}”.", name=name))
    if len({dataset.creator for dataset in candidates}) > 1:
        choices = ", ".join(f"{dataset.uuid} ({dataset.creator})" for dataset in candidates)
        raise Conflict(tr("Several datasets are called “{name}”. Use an id: {choices}.", name=name, choices=choices))
    return max(candidates, key=lambda dataset: dataset.deleted_at or dataset.updated_at)


def create_dataset(workspace: Workspace, details: DatasetDetails) -> Dataset:
    """Create a dataset with no cases."""
    with staged_dataset(workspace) as dataset_id, workspace.database.writing() as connection:
        return publish(workspace, connection, dataset_id, details)


def update_dataset(
    workspace: Workspace, dataset_id: int, details: DatasetDetails, seen: DatasetDetails | None = None
) -> Dataset:
    """Change a dataset's details. With `seen`, refuse if they have been changed since the user saw them."""
    with workspace.database.writing() as connection:
        dataset = readable_dataset(connection, dataset_id)
        require_creator(workspace, dataset.name, dataset.creator)
        if seen and seen != DatasetDetails.of(dataset):
            raise StaleEdit(tr("“{name}” has been changed elsewhere since you opened it.", name=dataset.name))
        if details.scope is not dataset.scope and workspace.is_shared:
            # A teammate's run would lose sight of its cases.
            require_no_active_job(workspace, connection, dataset_id)
        return publish(workspace, connection, dataset_id, details)


def publish(workspace: Workspace, connection: Connection, dataset_id: int, details: DatasetDetails) -> Dataset:
    """Store a dataset's details, and make it visible if it was staged."""
    name = available_name(workspace, connection, details.name, dataset_id)
    values = asdict(details) | {"name": name, "description": storable(details.description)}
    dataset_store.change(connection, dataset_id, staged=False, updated_at=now(), **values)
    return readable_dataset(connection, dataset_id)


def available_name(workspace: Workspace, connection: Connection, name: str, dataset_id: int | None = None) -> str:
    """Return the name as it will be stored, or refuse it if another of the user's datasets has it."""
    name = checked_name(name)
    if name in _own_names(workspace, connection, except_id=dataset_id):
        raise Conflict(tr("You already have a dataset called “{name}”.", name=name))
    return name


def numbered_name(workspace: Workspace, connection: Connection, name: str) -> str:
    """The name itself if it is free, else the first free one of “name (2)”, “name (3)” and so on."""
    taken = _own_names(workspace, connection)
    if name not in taken and len(name) <= MAX_NAME_LENGTH:
        return name
    stem = name[: MAX_NAME_LENGTH - _ROOM_FOR_NUMBER]
    candidates = (f"{stem} ({number})" for number in count(2))
    return next(candidate for candidate in candidates if candidate not in taken)


def suggest_name(workspace: Workspace, name: str) -> str:
    """Propose a free name for a new dataset, by numbering the given one if it is taken."""
    with workspace.database.reading() as connection:
        return numbered_name(workspace, connection, composed(name.strip()))


def duplicate_dataset(workspace: Workspace, dataset_id: int, progress: Progress = ignore_progress) -> Dataset:
    """Copy a dataset's current cases, without history or runs, into a new personal dataset."""
    with staged_dataset(workspace) as copy_id:
        with workspace.database.reading() as snapshot:
            original = readable_dataset(snapshot, dataset_id)
            case_ids = case_store.matching_ids(snapshot, dataset_id, CaseFilter())
            for index, batch in enumerate(batched(case_store.by_ids(snapshot, dataset_id, case_ids), STAGE_BATCH)):
                progress(index * STAGE_BATCH / len(case_ids))
                with workspace.database.writing() as connection:
                    case_store.append(connection, copy_id, [case.content for case in batch])
        with workspace.database.writing() as connection:
            name = numbered_name(workspace, connection, original.name)
            details = replace(DatasetDetails.of(original), name=name, scope=Scope.PERSONAL)
            return publish(workspace, connection, copy_id, details)


def trash_dataset(workspace: Workspace, dataset_id: int) -> None:
    """Move a dataset to the trash, where it keeps its cases and runs."""
    with changing_cases(workspace, dataset_id) as (connection, _):
        dataset_store.change(connection, dataset_id, deleted_at=now())


def restore_dataset(workspace: Workspace, dataset_id: int) -> Dataset:
    """Bring a dataset back from the trash, under a numbered name if its own has been taken meanwhile."""
    with workspace.database.writing() as connection:
        dataset = readable_dataset(connection, dataset_id, or_trashed=True)
        require_creator(workspace, dataset.name, dataset.creator)
        if dataset.deleted_at:
            name = numbered_name(workspace, connection, dataset.name)
            dataset_store.change(connection, dataset_id, deleted_at=None, name=name)
        return readable_dataset(connection, dataset_id)


def take_ownership(workspace: Workspace, dataset_id: int) -> Dataset:
    """Make the user the creator of a dataset that another account made in a workspace file."""
    if workspace.is_shared:
        raise Forbidden(tr("In a team workspace, the administrator hands datasets over."))
    with workspace.database.writing() as connection:
        dataset = readable_dataset(connection, dataset_id, or_trashed=True)
        if dataset.creator != workspace.user:
            name = numbered_name(workspace, connection, dataset.name)
            dataset_store.change(connection, dataset_id, creator=workspace.user, name=name)
        return readable_dataset(connection, dataset_id, or_trashed=True)


def _own_names(workspace: Workspace, connection: Connection, except_id: int | None = None) -> set[str]:
    return {
        dataset.name
        for dataset in dataset_store.published(connection)
        if dataset.creator == workspace.user and not dataset.deleted_at and dataset.id != except_id
    }
