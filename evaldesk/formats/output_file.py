"""Writes a file so that a failure leaves the old one as it was, and a kill leaves no part of the new one."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from evaldesk.domain.errors import InvalidInput, StorageError, system_reason
from evaldesk.domain.i18n import tr

PRIVATE = 0o600
_SCRATCH = ".evaldesk-scratch-"


def require_suffix(path: Path, allowed: Sequence[str]) -> str:
    if path.suffix.lower() not in allowed:
        raise InvalidInput(tr("The file's name must end in one of: {endings}.", endings=" ".join(allowed)))
    return path.suffix.lower()


@contextmanager
def replacing(path: Path, *, needs_name: bool = False) -> Iterator[Path]:
    """Yields a draft, which takes the place of `path` when the block ends well.

    A new file is private, and an old one keeps its permissions. Unless it `needs_name`, the draft may be in no folder.
    """
    try:
        target = path.resolve()
        if target.exists() and not target.is_file():
            # A pipe or a device is written to, and a folder refuses.
            yield target
            return
        with ExitStack() as stack:
            unnamed = None if needs_name else _unnamed_file(target.parent)
            if unnamed is None:
                draft = stack.enter_context(scratch_folder(target.parent)) / "draft"
                draft.touch(PRIVATE)
                yield draft
            else:
                stack.callback(os.close, unnamed)
                yield Path(f"/proc/self/fd/{unnamed}")
                draft = stack.enter_context(scratch_folder(target.parent)) / "draft"
                os.link(f"/proc/self/fd/{unnamed}", draft, follow_symlinks=True)
            _take_permissions(draft, target)
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        raise StorageError(tr("Cannot write “{path}”: {reason}.", path=path, reason=system_reason(error))) from None


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A private folder for the block. If its process is killed, the next one in that place removes it."""
    from filelock import FileLock

    remove_abandoned_scratch(parent)
    with (
        tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=parent, ignore_cleanup_errors=True) as name,
        FileLock(Path(name) / "lock"),
    ):
        (folder := Path(name) / "files").mkdir()
        yield folder


def remove_abandoned_scratch(parent: Path) -> None:
    from filelock import FileLock

    # The inner folder is made only under the lock.
    for files in parent.glob(f"{_SCRATCH}*/files"):
        with suppress(OSError):
            with FileLock(files.parent / "lock", timeout=0):
                shutil.rmtree(files)
            shutil.rmtree(files.parent)


def _unnamed_file(folder: Path) -> int | None:
    """Only Linux has them, and not on every file system."""
    if not hasattr(os, "O_TMPFILE") or not Path("/proc/self/fd").is_dir():
        return None
    try:
        return os.open(folder, os.O_TMPFILE | os.O_RDWR, PRIVATE)
    except OSError:
        return None


def _take_permissions(draft: Path, target: Path) -> None:
    if not target.exists():
        return
    old = target.stat()
    # Some file systems have no permissions, and only root may give a file away.
    with suppress(OSError):
        draft.chmod(stat.S_IMODE(old.st_mode) | stat.S_IWUSR)
        if hasattr(os, "chown"):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
