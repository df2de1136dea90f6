"""Collects results until the next commit, and stands between the judge and its cache."""

import asyncio
from collections.abc import Mapping
from typing import Any

from evaldesk.runner.batch import Batch
from evaldesk.store import judge_cache
from evaldesk.store.database import Database


class WriteBuffer:
    def __init__(self, database: Database, user: str) -> None:
        self._database, self._user = database, user
        self.batch, self._being_saved = Batch(), Batch()

    def take(self) -> Batch:
        """The batch before it must have been committed."""
        self._being_saved, self.batch = self.batch, Batch()
        return self._being_saved

    async def get(self, key: str) -> Mapping[str, Any] | None:
        if pending := self.batch.cached.get(key) or self._being_saved.cached.get(key):
            return pending[0]
        return await asyncio.to_thread(self._stored, key)

    def put(self, key: str, entry: Mapping[str, Any], *, is_kept: bool) -> None:
        self.batch.cached[key] = entry, is_kept

    def _stored(self, key: str) -> Mapping[str, Any] | None:
        with self._database.reading() as connection:
            return judge_cache.get(connection, self._user, key)
