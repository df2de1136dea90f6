"""Calls to one URL: paced, authenticated, and retried while the failure is temporary."""

import asyncio
import json
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from itertools import count
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from evaldesk.clients.auth import Auth
from evaldesk.clients.failures import CallFailed, Reach
from evaldesk.clients.limiter import Limiter
from evaldesk.clients.wire import Reply, TimedOut, Wire
from evaldesk.domain.i18n import tr
from evaldesk.domain.model_spec import ModelSpec
from evaldesk.domain.sections import CallSettings

if TYPE_CHECKING:
    from evaldesk.clients.calls import Calls

_FIRST_WAIT_SECONDS = 0.5
_LONGEST_BACKOFF_SECONDS = 8.0
_LONGEST_REQUESTED_WAIT_SECONDS = 900.0
# With waits that double up to 32 s, this outlasts a limit that is counted per minute.
_LONE_RATE_LIMITS = 8
_MOST_FREE_RETRIES = 50
_turns = count()
_encode = json.JSONEncoder(ensure_ascii=False).encode
_Attempt = Callable[[Mapping[str, str]], Awaitable[Reply]]


class Endpoint:
    def __init__(self, calls: Calls, wire: Wire, limiter: Limiter, settings: CallSettings, auth: Auth | None) -> None:
        self._calls, self._wire, self._limiter, self._settings, self._auth = calls, wire, limiter, settings, auth

    async def get(self) -> Reply:
        return await self._persist(b"", lambda headers: self._wire.exchange(None, headers))

    async def post(self, body: Any, extra_headers: Mapping[str, str] | None = None) -> Reply:
        """The latency is that of the last attempt alone, without any waiting."""
        return await self._post(_encode(body).encode(), extra_headers or {})

    async def post_form(self, fields: Mapping[str, str], extra_headers: Mapping[str, str] | None = None) -> Reply:
        return await self._post(urlencode(fields).encode(), extra_headers or {})

    async def dispatch(self, body: Any, mark_sent: Callable[[bool], None]) -> None:
        """Only a request that was refused, or not fully sent, is tried again."""
        content = _encode(body).encode()

        async def attempt(headers: Mapping[str, str]) -> Reply:
            try:
                await self._wire.hand_over(content, headers, lambda: mark_sent(True))
            except CallFailed:
                mark_sent(False)
                raise
            mark_sent(True)
            return Reply("", None)

        await self._persist(content, attempt)

    def _post(self, content: bytes, extra_headers: Mapping[str, str]) -> Awaitable[Reply]:
        return self._persist(content, lambda headers: self._wire.exchange(content, {**headers, **extra_headers}))

    async def _persist(self, content: bytes, attempt: _Attempt) -> Reply:
        turn, retries, lone_limits, is_renewed = next(_turns), 0, 0, False
        for number in count():
            await self._limiter.enter(turn)
            started, was_alone, wait = time.time(), self._limiter.is_single_file, 0.0
            headers: Mapping[str, str] = {}
            try:
                headers = await self._auth.headers(content) if self._auth else headers
                reply = await attempt(headers)
                self._limiter.note_success()
                return reply._replace(latency_ms=None) if self._calls.slept_since(started) else reply
            except CallFailed as failure:
                if failure.status == 401 and self._auth and not is_renewed and self._auth.discard(headers):
                    is_renewed = True
                    continue
                if not failure.temporary or not self._calls.is_patient or number >= _MOST_FREE_RETRIES:
                    raise
                _refuse_a_long_wait(failure)
                if failure.status == 429:
                    lone_limits += was_alone
                    self._slow_down(failure, lone_limits)
                elif not self._calls.slept_since(started):
                    if isinstance(failure, TimedOut) and isinstance(self._settings, ModelSpec):
                        # A local model server queues what it cannot take, until the calls time out.
                        self._limiter.note_overload()
                    if retries >= self._settings.retries:
                        raise
                    backoff = min(_FIRST_WAIT_SECONDS * 2**retries, _LONGEST_BACKOFF_SECONDS)
                    wait, retries = max(failure.wait_seconds or 0, backoff * random.uniform(0.75, 1)), retries + 1
                    self._calls.note_retry(str(failure), wait)
            finally:
                self._limiter.leave()
            if wait:
                await asyncio.sleep(wait)
        raise AssertionError("the loop returns or raises")

    def _slow_down(self, failure: CallFailed, lone_limits: int) -> None:
        """A 429 uses up no retry, since it says nothing about the case."""
        if lone_limits >= _LONE_RATE_LIMITS:
            failure.reach = Reach.ALL if self._limiter.gave_up_last else failure.reach
            self._limiter.gave_up_last = True
            raise failure
        self._limiter.note_rate_limit(max(failure.wait_seconds or min(2.0**lone_limits / 2, 32), 0.05))


def _refuse_a_long_wait(failure: CallFailed) -> None:
    if (seconds := failure.wait_seconds or 0) > _LONGEST_REQUESTED_WAIT_SECONDS:
        advice = tr("It asks for a wait of {minutes:,.0f} minutes.", minutes=seconds / 60)
        raise CallFailed(f"{failure} {advice}", Reach.ALL) from None
