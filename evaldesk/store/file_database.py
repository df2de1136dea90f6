"""A workspace in one SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import DBAPIError

from evaldesk.domain.errors import EvaldeskError, StorageError, system_reason
from evaldesk.domain.i18n import later, tr
from evaldesk.store.database import Database
from evaldesk.store.tables import SCHEMA_VERSION

_BUSY_SECONDS = 60
_READ_ONLY = later("it or its folder is read-only. Copy it to a folder that you can write to")
# By the start of SQLite's name for them.
_ENVIRONMENT_FAULTS = {
    "SQLITE_BUSY": later("another program has locked it"),
    "SQLITE_CANTOPEN": later("it cannot be opened. Check that it is a file, in a folder that you can write to"),
    "SQLITE_CORRUPT": later("the file is damaged. Open a backup of it instead"),
    "SQLITE_FULL": later("the disk is full"),
    "SQLITE_IOERR": later("the disk could not be read or written, and may be full"),
    "SQLITE_NOTADB": later("it is no workspace, or the file is damaged"),
    "SQLITE_PERM": _READ_ONLY,
    "SQLITE_READONLY": _READ_ONLY,
}


class FileDatabase(Database):
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.location = self.address = str(self.path)
        self.locks = _FileLocks(self.path.with_name(self.path.name + "-locks"))
        # Transactions are begun by hand, so that a writer takes its lock before it reads.
        super().__init__(URL.create("sqlite", database=self.location), timeout=_BUSY_SECONDS, isolation_level=None)
        event.listen(self._engine, "connect", _configure)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def reading(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN IMMEDIATE")

    def scrub(self) -> bool:
        """False if a reader keeps the log from being emptied."""
        with self._connection() as connection:
            connection.exec_driver_sql("VACUUM")
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]

    def backups(self) -> list[Path]:
        """Those made before a migration."""
        return sorted(path for path in self.path.parent.iterdir() if path.name.startswith(self.path.name + "-backup-"))

    def copy_to(self, path: Path) -> None:
        """One consistent snapshot, while others go on writing. `path` is empty or absent."""
        with self._connection() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def _refusal_for(self, error: DBAPIError) -> EvaldeskError | None:
        name = getattr(error.orig, "sqlite_errorname", "")
        return next(
            (self._unusable(tr(why)) for start, why in _ENVIRONMENT_FAULTS.items() if name.startswith(start)), None
        )

    def _prepare(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self._unusable(system_reason(error)) from None
        if self._stored_version() != SCHEMA_VERSION:
            with self.locks.trying("migration", -1):
                # Another process may have migrated while this one waited.
                if (version := self._stored_version()) != SCHEMA_VERSION:
                    self._migrate(version)
        with self._connection() as connection:
            # A backup is not in this mode until it is opened.
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    def _migrate(self, version: str | None) -> None:
        from evaldesk.store.migrations import upgrade

        with self._connection() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        if version is not None:
            backup = self.path.with_name(f"{self.path.name}-backup-{version}")
            backup.unlink(missing_ok=True)
            self.copy_to(backup)
        with self.writing() as connection:
            upgrade(connection)


class _FileLocks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def trying(self, name: str, seconds: float = 0) -> Iterator[bool]:
        lock = FileLock(self._folder / f"{name}.lock", thread_local=False)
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
            lock.release()


def _configure(connection: sqlite3.Connection, record: object) -> None:
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA synchronous=FULL")
