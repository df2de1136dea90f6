"""Valid replies of the judge, by a hash of the model, its settings and the exact prompt. Each user has their own."""

import json
from collections.abc import Iterable, Mapping
from itertools import batched
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, select

from evaldesk.store.sql import ID_BATCH, insert_rows, login_of, to_json
from evaldesk.store.tables import judge_cache

type Entries = Mapping[str, tuple[Mapping[str, Any], bool]]
"""By key: the entry, and whether it is kept when the cache is cleared."""

_GET = select(judge_cache.c.entry).where(
    judge_cache.c.creator == bindparam("user"), judge_cache.c.key == bindparam("wanted")
)


def get(connection: Connection, user: str, key: str) -> dict[str, Any] | None:
    entry = connection.execute(_GET, {"user": user, "wanted": key}).scalar()
    return json.loads(entry) if entry else None


def put(connection: Connection, user: str, entries: Entries, dataset_id: int | None) -> None:
    """Store entries, in place of any that have the same keys."""
    for keys in batched(entries, ID_BATCH):
        connection.execute(delete(judge_cache).where(judge_cache.c.creator == user, judge_cache.c.key.in_(keys)))
    rows = [(user, key, is_kept, to_json(entry), dataset_id) for key, (entry, is_kept) in entries.items()]
    insert_rows(connection, judge_cache, rows, or_ignore=True)


def count(connection: Connection, user: str) -> int:
    """The number of entries that `clear` would delete."""
    return connection.execute(
        select(func.count()).where(judge_cache.c.creator == user, ~judge_cache.c.is_kept)
    ).scalar_one()


def clear(connection: Connection, user: str) -> None:
    """Delete the user's entries, except those that are marked to be kept."""
    connection.execute(delete(judge_cache).where(~judge_cache.c.is_kept, judge_cache.c.creator == user))


def clear_for_purge(connection: Connection, user: str, dataset_ids: Iterable[int]) -> None:
    """Clear the user's cache, and teammates' entries for these datasets of the user's. In a file, everyone's."""
    if not login_of(connection):
        connection.execute(delete(judge_cache).where(~judge_cache.c.is_kept))
        return
    clear(connection, user)
    for dataset_id in dataset_ids:
        connection.execute(select(func.clear_judge_caches_of(dataset_id)))
