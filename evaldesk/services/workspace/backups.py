"""Backing a workspace file up, restoring it, and knowing where its copies are."""

from contextlib import closing
from datetime import datetime
from pathlib import Path

from evaldesk.domain.errors import Conflict, Damaged, InvalidInput, StorageError, system_reason
from evaldesk.domain.i18n import tr
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.formats.output_file import replacing, scratch_folder
from evaldesk.services.workspace import Workspace, default_workspace, is_url
from evaldesk.services.workspace.access import live_jobs
from evaldesk.services.workspace.settings import load_setting, save_setting
from evaldesk.store.file_database import FileDatabase, copy_file, is_unopened

_COPIES_SETTING = "backups"


def known_copies(workspace: Workspace) -> list[str]:
    """The backups that the user has made, and the workspaces that they have copied datasets to or from."""
    return list(load_setting(workspace, _COPIES_SETTING) or ())


def note_copies(workspace: Workspace, *locations: str) -> None:
    """Add to the known copies, so that a purge can name them."""
    copies = {*known_copies(workspace), *locations} - {workspace.database.location}
    save_setting(workspace, _COPIES_SETTING, sorted(copies))


def back_up(workspace: Workspace, path: Path, progress: Progress = ignore_progress) -> None:
    """Write a backup, which is itself a workspace.

    It replaces only an earlier backup of this workspace that nobody has worked in.
    """
    database = workspace.database
    if not isinstance(database, FileDatabase):
        raise _not_a_file()
    if path.resolve() == database.path or path.with_name(f"{path.name}-wal").exists():
        raise InvalidInput(tr("That file is a workspace in use. Choose another name."))
    is_taken = path.is_file() and path.stat().st_size > 0
    if is_taken and not (str(path.resolve()) in known_copies(workspace) and is_unopened(path)):
        raise InvalidInput(
            tr("“{path}” exists, and may hold work that is nowhere else. Choose another name.", path=path)
        )
    with replacing(path, needs_name=True) as draft:
        database.copy_to(draft)
    note_copies(workspace, str(path.resolve()))


def restore(address: str | None, backup: Path) -> Path | None:
    """Make the workspace what the backup holds, even if it is damaged. Returns where its former state is kept."""
    if address and is_url(address):
        raise _not_a_file()
    path = Path(address or default_workspace()).expanduser().resolve()
    if not backup.is_file():
        raise InvalidInput(tr("“{path}” is not a file.", path=backup))
    if path.exists() and path.samefile(backup):
        raise InvalidInput(tr("That file is the workspace itself."))
    kept = path.with_name(f"{path.name}-backup-{datetime.now().astimezone():%Y%m%d-%H%M%S-%f}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(path.parent) as scratch:
            draft = scratch / "draft"
            copy_file(backup, draft)
            # Opening it checks it, and brings it up to date.
            with closing(Workspace(draft)) as restored:
                note_copies(restored, str(backup.resolve()))
            if not path.exists() or not _restore_in_place(path, draft, kept):
                _move_with_log(path, kept)
                draft.replace(path)
    except OSError as error:
        raise StorageError(tr("Cannot write “{path}”: {reason}.", path=path, reason=system_reason(error))) from None
    return kept if kept.exists() else None


def _restore_in_place(path: Path, draft: Path, kept: Path) -> bool:
    """Copy the workspace to `kept`, and give it the draft's content. False if it is too damaged for that."""
    try:
        with closing(Workspace(path)) as workspace:
            database = workspace.database
            assert isinstance(database, FileDatabase)
            database.require_intact()
            with database.writing() as connection:
                if running := live_jobs(workspace, connection):
                    raise Conflict(tr("The run “{run}” is going. Wait for it to end, or stop it.", run=running[0].name))
            copies = known_copies(workspace)
            database.copy_to(kept)
            database.replace_with(draft)
            note_copies(workspace, *copies)
    except Damaged:
        return False
    return True


def _move_with_log(path: Path, target: Path) -> None:
    for ending in ("-wal", "-shm", ""):
        part = path.with_name(path.name + ending)
        if part.exists():
            part.replace(target.with_name(target.name + ending))


def _not_a_file() -> InvalidInput:
    return InvalidInput(tr("A team workspace is backed up on its server, with pg_dump."))
