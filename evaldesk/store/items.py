"""Queries on saved models, connections, prompts, collections and comparisons."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from evaldesk.domain.items import Item, ItemKind
from evaldesk.store.sql import take_ids
from evaldesk.store.tables import items, now, prompt_versions


class StoredVersion(NamedTuple):
    """One version of a prompt. Its labels are stored with the prompt."""

    number: int
    body: dict[str, Any]
    created_at: datetime


def every(connection: Connection) -> list[Item]:
    rows = connection.execute(select(items).order_by(items.c.id)).mappings()
    return [Item(**{**row, "kind": ItemKind(row["kind"])}) for row in rows]


def add(connection: Connection, **values: Any) -> int:
    (item_id,) = take_ids(connection)
    connection.execute(insert(items).values(id=item_id, version=1, updated_at=now(), **values))
    return item_id


def change(connection: Connection, item_id: int, **values: Any) -> None:
    connection.execute(
        update(items).where(items.c.id == item_id).values(version=items.c.version + 1, updated_at=now(), **values)
    )


def remove(connection: Connection, item_id: int) -> None:
    connection.execute(delete(items).where(items.c.id == item_id))


def versions(connection: Connection, item_id: int) -> list[StoredVersion]:
    """List a prompt's versions, the newest first."""
    query = (
        select(prompt_versions.c.number, prompt_versions.c.body, prompt_versions.c.created_at)
        .where(prompt_versions.c.item_id == item_id)
        .order_by(prompt_versions.c.number.desc())
    )
    return [StoredVersion(*row) for row in connection.execute(query)]


def add_version(connection: Connection, item_id: int, body: dict[str, Any]) -> int:
    """Store a prompt's next version, and return its number."""
    query = select(func.max(prompt_versions.c.number)).where(prompt_versions.c.item_id == item_id)
    last = connection.execute(query).scalar()
    number = int(last or 0) + 1
    connection.execute(insert(prompt_versions).values(item_id=item_id, number=number, body=body, created_at=now()))
    return number
