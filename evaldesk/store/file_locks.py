"""Locks beside a workspace file, which the system frees when their process dies."""

import getpass
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from evaldesk.domain.errors import StorageError, system_reason
from evaldesk.domain.i18n import tr

# The note goes into a message, and any program could have written it.
_LONGEST_NOTE = 100


class FileLocks:
    """A workspace file's named locks, each a file in a folder beside it, and the note of who is writing to it."""

    def __init__(self, workspace: Path) -> None:
        self._folder = workspace.with_name(f"{workspace.name}-locks")
        self._writer_note = workspace.with_name(f"{workspace.name}-writer")

    @contextmanager
    def try_lock(self, name: str, seconds: float = 0) -> Iterator[bool]:
        """Try to hold a lock for the block, and yield whether it was taken. A negative time waits without limit."""
        path = self._folder / f"{name}.lock"
        lock = FileLock(path, thread_local=False)
        try:
            self._folder.mkdir(exist_ok=True)
            lock.acquire(timeout=seconds)
        except Timeout:
            pass
        except OSError as error:
            raise StorageError(
                tr("Cannot write “{path}”: {reason}.", path=self._folder, reason=system_reason(error))
            ) from None
        try:
            yield lock.is_locked
        finally:
            # Removed while it is still held: filelock then refuses this file to anyone who was waiting for it.
            if lock.is_locked and sys.platform != "win32":
                with suppress(OSError):
                    path.unlink()
            lock.release()

    @contextmanager
    def naming_the_writer(self) -> Iterator[None]:
        """Leave a note that names this process during the block, since SQLite does not say who holds its lock."""
        with suppress(OSError, KeyError):
            self._writer_note.write_text(f"{os.getpid()}, {getpass.getuser()}", "utf-8")
        try:
            yield
        finally:
            with suppress(OSError):
                self._writer_note.unlink()

    def writer(self) -> str:
        """The process id and account of whoever is writing. Empty if that is not Evaldesk."""
        try:
            return self._writer_note.read_text("utf-8", "replace")[:_LONGEST_NOTE]
        except OSError:
            return ""
