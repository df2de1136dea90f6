"""A workspace's database: a SQLite file, or a PostgreSQL server."""

import json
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

    def trying(self, name: str, seconds: float = 0) -> AbstractContextManager[bool]:
        """Yields whether the lock was taken. A negative time waits for as long as it takes."""


class Database:
    location: str
    """Fit to show: it holds no password."""
    address: str
    """What another process needs in order to open it."""
    locks: Locks
    login: str | None = None
    """Who the server says the user is. A file has no say."""

    def __init__(self, url: URL, **connect_arguments: Any) -> None:
        self._engine = create_engine(
            url,
            connect_args=connect_arguments,
            json_serializer=partial(json.dumps, ensure_ascii=False),
            hide_parameters=True,
            max_overflow=-1,
        )

    def reading(self) -> AbstractContextManager[Connection]:
        """Every query in the block sees the same snapshot."""
        raise NotImplementedError

    def writing(self) -> AbstractContextManager[Connection]:
        """There is one writer at a time, so what the block reads stays true until it ends."""
        raise NotImplementedError

    def require_in_place(self) -> None:
        """That `address` still leads to this database."""

    def scrub(self) -> bool:
        """Leave no deleted text in storage. False if some may remain."""
        return False

    def backups(self) -> list[Path]:
        return []

    def close(self) -> None:
        self._engine.dispose()

    def _refusal_for(self, error: DBAPIError) -> EvaldeskError | None:
        """None for an error that is a bug."""
        raise NotImplementedError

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
            if refusal := self._refusal_for(error):
                raise refusal from None
            raise

    def _unusable(self, reason: object, kind: type[StorageError] = StorageError) -> StorageError:
        return kind(tr("The workspace “{path}” cannot be used: {reason}.", path=self.location, reason=reason))

    def _stored_version(self) -> str | None:
        with self.reading() as connection:
            if not (tables := inspect(connection).get_table_names()):
                return None
            if "alembic_version" not in tables or "id_counter" not in tables:
                raise self._unusable(tr("it is another program's database"))
            version: str = connection.execute(text("SELECT version_num FROM alembic_version")).scalar_one()
        if version > SCHEMA_VERSION:
            raise self._unusable(tr("a newer version of Evaldesk wrote it, so update Evaldesk"))
        return version
