"""The judge's cache, as a run sees it: what is stored, and what waits for the next commit."""

import asyncio
from collections.abc import Mapping
from typing import Any

from evaldesk.runner.write_buffer import WriteBuffer
from evaldesk.store import judge_cache as cache_store
from evaldesk.store.database import Database


class JudgeCache:
    """One user's cached replies. New ones go to the write buffer."""

    def __init__(self, database: Database, user: str, buffer: WriteBuffer) -> None:
        self._database = database
        self._user = user
        self._buffer = buffer

    async def get(self, key: str) -> Mapping[str, Any] | None:
        for batch in (self._buffer.batch, self._buffer.being_saved):
            if key in batch.cached:
                entry, _ = batch.cached[key]
                return entry
        return await asyncio.to_thread(self._stored, key)

    def put(self, key: str, entry: Mapping[str, Any], *, is_kept: bool) -> None:
        self._buffer.batch.cached[key] = entry, is_kept

    def _stored(self, key: str) -> Mapping[str, Any] | None:
        with self._database.reading() as connection:
            return cache_store.get(connection, self._user, key)
