"""Writes a file so that a failure leaves the old one as it was, and a kill leaves no part of the new one."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from evaldesk.domain.errors import InvalidInput, StorageError, system_reason
from evaldesk.domain.i18n import tr

_OWNER_ONLY = 0o600
_SCRATCH_PREFIX = ".evaldesk-scratch-"
# Linux shows a process's open files here, also those that are in no folder.
_OPEN_FILES = Path("/proc/self/fd")
# What `os.chown` takes for an owner or a group that stays as it is.
_UNCHANGED = -1


def require_suffix(path: Path, allowed: Sequence[str]) -> str:
    """The path's suffix in lower case, which must be one of `allowed`."""
    suffix = path.suffix.lower()
    if suffix not in allowed:
        raise InvalidInput(tr("The file's name must end in one of: {endings}.", endings=" ".join(allowed)))
    return suffix


@contextmanager
def replacing(path: Path, *, needs_name: bool = False) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` when the block ends without an error.

    A new file is private, and an old one keeps its permissions. Where the system allows it, the draft is in no folder,
    so that it goes away with a killed process. Pass `needs_name` for a writer that cannot work with such a file.
    """
    try:
        target = path.resolve()
        if target.exists() and not target.is_file():
            # A pipe or a device is written to, and a folder refuses.
            yield target
            return
        descriptor = None if needs_name else _open_unnamed_file(target.parent)
        drafting = _named_draft(target) if descriptor is None else _unnamed_draft(descriptor, target)
        with drafting as draft:
            yield draft
    except OSError as error:
        raise StorageError(tr("Cannot write “{path}”: {reason}.", path=path, reason=system_reason(error))) from None


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yields a private folder that lasts for the block. If its process is killed, the next one here removes it."""
    from filelock import FileLock

    remove_abandoned_scratch(parent)
    with (
        tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=parent, ignore_cleanup_errors=True) as outer,
        FileLock(Path(outer) / "lock"),
    ):
        folder = Path(outer) / "files"
        folder.mkdir()
        yield folder


def remove_abandoned_scratch(parent: Path) -> None:
    """Removes the scratch folders that killed processes left in `parent`. One that is in use is locked, and stays."""
    from filelock import FileLock

    # The inner folder is made only under the lock, so a scratch folder that is just being made is not found.
    for files in parent.glob(f"{_SCRATCH_PREFIX}*/files"):
        with suppress(OSError):
            with FileLock(files.parent / "lock", timeout=0):
                shutil.rmtree(files)
            shutil.rmtree(files.parent)


@contextmanager
def _named_draft(target: Path) -> Iterator[Path]:
    with scratch_folder(target.parent) as folder:
        draft = folder / "draft"
        draft.touch(_OWNER_ONLY)
        yield draft
        _move_into_place(draft, target)


@contextmanager
def _unnamed_draft(descriptor: int, target: Path) -> Iterator[Path]:
    unnamed = _OPEN_FILES / str(descriptor)
    try:
        yield unnamed
        # A link cannot replace a file, so the draft first gets a name of its own.
        with scratch_folder(target.parent) as folder:
            draft = folder / "draft"
            os.link(unnamed, draft, follow_symlinks=True)
            _move_into_place(draft, target)
    finally:
        os.close(descriptor)


def _open_unnamed_file(folder: Path) -> int | None:
    """The descriptor of a new file without a name, or None. Only Linux has them, and not on every file system."""
    if not hasattr(os, "O_TMPFILE") or not _OPEN_FILES.is_dir():
        return None
    try:
        return os.open(folder, os.O_TMPFILE | os.O_RDWR, _OWNER_ONLY)
    except OSError:
        return None


def _move_into_place(draft: Path, target: Path) -> None:
    if target.exists():
        _copy_permissions(target, draft)
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(target)


def _copy_permissions(source: Path, draft: Path) -> None:
    status = source.stat()
    # Some file systems have no permissions, and only root may give a file away, so the owner is set last.
    with suppress(OSError):
        draft.chmod(stat.S_IMODE(status.st_mode) | stat.S_IWUSR)
        if hasattr(os, "chown"):
            os.chown(draft, _UNCHANGED, status.st_gid)
            os.chown(draft, status.st_uid, _UNCHANGED)
