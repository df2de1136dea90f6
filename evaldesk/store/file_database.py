"""A workspace in one SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import DBAPIError

from evaldesk.domain.errors import EvaldeskError, StorageError
from evaldesk.domain.i18n import tr
from evaldesk.store.database import Database
from evaldesk.store.tables import SCHEMA_VERSION

_BUSY_SECONDS = 60
_ENVIRONMENT_FAULTS = ("BUSY", "CANTOPEN", "CORRUPT", "FULL", "IOERR", "NOTADB", "PERM", "READONLY")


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
        is_environment = any(fault in getattr(error.orig, "sqlite_errorname", "") for fault in _ENVIRONMENT_FAULTS)
        return self._unusable(error.orig) if is_environment else None

    def _prepare(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self._unusable(error.strerror) from None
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
                tr("Cannot write “{path}”: {reason}.", path=self._folder, reason=error.strerror)
            ) from None
        try:
            yield lock.is_locked
        finally:
            lock.release()


def _configure(connection: sqlite3.Connection, record: object) -> None:
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA synchronous=FULL")
