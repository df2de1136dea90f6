"""A workspace's database: a SQLite file, or a PostgreSQL server."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import URL, Connection, create_engine, inspect, text
from sqlalchemy.exc import DBAPIError

from evaldesk.domain.errors import EvaldeskError, StorageError
from evaldesk.domain.i18n import tr
from evaldesk.store.tables import SCHEMA_VERSION

__all__ = ["Connection", "Database"]


class Locks(Protocol):
    """Locks that are freed when their process dies."""

    def try_lock(self, name: str, seconds: float = 0) -> AbstractContextManager[bool]:
        """Try to hold a lock for the block, and yield whether it was taken. A negative time waits without limit."""


class Database(ABC):
    """An open database. It hands out transactions, and turns the driver's errors into Evaldesk's."""

    location: str
    """Where it is, fit to show: it holds no password."""
    address: str
    """What another process needs in order to open it."""
    locks: Locks
    login: str | None = None
    """Who the server says the user is. None for a file."""

    def __init__(self, url: URL, **connect_arguments: Any) -> None:
        self._engine = create_engine(
            url,
            connect_args=connect_arguments,
            json_serializer=partial(json.dumps, ensure_ascii=False),
            hide_parameters=True,
            # No limit, since each held lock and each thread needs a connection of its own.
            max_overflow=-1,
        )

    @abstractmethod
    def reading(self) -> AbstractContextManager[Connection]:
        """A read transaction. Every query in the block sees the same snapshot."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[Connection]:
        """A write transaction. There is one writer at a time, so what the block reads stays true until it ends."""

    def require_in_place(self) -> None:  # noqa: B027
        """Raise if `address` no longer leads to this database. Only a file can move."""

    def scrub(self) -> bool:
        """Leave no deleted text in storage. False if some may remain."""
        return False

    def backups(self) -> list[Path]:
        """The backups that Evaldesk has made by itself."""
        return []

    def close(self) -> None:
        self._engine.dispose()

    @abstractmethod
    def _translate_error(self, error: DBAPIError) -> EvaldeskError | None:
        """What to tell the user about an error of the driver. None for one that is a bug."""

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
                connection.info["login"] = self.login
                yield connection
        except DBAPIError as error:
            if translated := self._translate_error(error):
                raise translated from None
            raise

    def _unusable(self, reason: object, kind: type[StorageError] = StorageError) -> StorageError:
        return kind(tr("The workspace “{path}” cannot be used: {reason}.", path=self.location, reason=reason))

    def _stored_version(self) -> str | None:
        """The version of the schema, or None if the database is empty. Raises if it is not one to open."""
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
