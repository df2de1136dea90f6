"""Locks that the operating system frees when their process dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from evaldesk.domain.errors import StorageError
from evaldesk.domain.i18n import tr


class Locks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def trying(self, name: str, seconds: float = 0) -> Iterator[bool]:
        """Yields whether the lock was taken."""
        lock = FileLock(self._folder / f"{name}.lock", thread_local=False)
        try:
            self._folder.mkdir(exist_ok=True)
            lock.acquire(timeout=seconds)
        except Timeout:
            pass
        except OSError as error:
            raise StorageError(
                tr("Cannot write “{path}”: {reason}.", path=self._folder, reason=error.strerror)
            ) from None
        try:
            yield lock.is_locked
        finally:
            lock.release()

    @contextmanager
    def waiting_for(self, name: str) -> Iterator[None]:
        with self.trying(name, seconds=-1):
            yield
