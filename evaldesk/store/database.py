"""Opens the workspace file and hands out transactions."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import DBAPIError

from evaldesk.domain.errors import StorageError
from evaldesk.domain.i18n import tr
from evaldesk.store.locks import Locks
from evaldesk.store.tables import SCHEMA_VERSION

__all__ = ["Connection", "Database"]

_BUSY_SECONDS = 60
_ENVIRONMENT_FAULTS = ("BUSY", "CANTOPEN", "CORRUPT", "FULL", "IOERR", "NOTADB", "PERM", "READONLY")


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.location = str(self.path)
        self.locks = Locks(self.path.with_name(self.path.name + "-locks"))
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.path)),
            # Transactions are begun by hand, so that a writer takes its lock before it reads.
            connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
            json_serializer=partial(json.dumps, ensure_ascii=False),
            hide_parameters=True,
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def reading(self) -> AbstractContextManager[Connection]:
        """Every query in the block sees the same snapshot."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN IMMEDIATE")

    def scrub(self) -> bool:
        """Leave no deleted text in the file or its log. False if a reader keeps the log from being emptied."""
        with self._connection() as connection:
            connection.exec_driver_sql("VACUUM")
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]

    def backups(self) -> list[Path]:
        return sorted(path for path in self.path.parent.iterdir() if path.name.startswith(self.path.name + "-backup-"))

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._connection() as connection:
            connection.exec_driver_sql(begin)
            yield connection
            connection.commit()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            if not any(fault in getattr(error.orig, "sqlite_errorname", "") for fault in _ENVIRONMENT_FAULTS):
                raise
            raise self._unusable(error.orig) from None

    def _unusable(self, reason: object) -> StorageError:
        return StorageError(tr("The workspace “{path}” cannot be used: {reason}.", path=self.path, reason=reason))

    def _prepare(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self._unusable(error.strerror) from None
        if self._stored_version() == SCHEMA_VERSION:
            return
        with self.locks.waiting_for("migration"):
            # Another process may have migrated while this one waited.
            if (version := self._stored_version()) != SCHEMA_VERSION:
                self._migrate(version)

    def _stored_version(self) -> str | None:
        with self.reading() as connection:
            tables = inspect(connection).get_table_names()
            if not tables:
                return None
            if "alembic_version" not in tables or "id_counter" not in tables:
                raise self._unusable(tr("it is another program's database"))
            version: str = connection.execute(text("SELECT version_num FROM alembic_version")).scalar_one()
        if version > SCHEMA_VERSION:
            raise self._unusable(tr("a newer version of Evaldesk wrote it, so update Evaldesk"))
        return version

    def _migrate(self, version: str | None) -> None:
        from evaldesk.store.migrations import upgrade

        with self._connection() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            if version is not None:
                backup = self.path.with_name(f"{self.path.name}-backup-{version}")
                backup.unlink(missing_ok=True)
                connection.exec_driver_sql("VACUUM INTO ?", (str(backup),))
        with self.writing() as connection:
            upgrade(connection)


def _configure(connection: sqlite3.Connection, record: object) -> None:
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA synchronous=FULL")
