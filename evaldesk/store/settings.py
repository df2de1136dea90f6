"""A user's named values."""

from typing import Any

from sqlalchemy import Connection, delete, insert, select

from evaldesk.store.tables import settings


def get(connection: Connection, user: str, name: str) -> Any:
    return connection.execute(
        select(settings.c.value).where(settings.c.creator == user, settings.c.name == name)
    ).scalar()


def put(connection: Connection, user: str, name: str, value: Any) -> None:
    connection.execute(delete(settings).where(settings.c.creator == user, settings.c.name == name))
    connection.execute(insert(settings).values(creator=user, name=name, value=value))
