"""Calls to one URL: paced, authenticated, and retried while the failure is temporary."""

import asyncio
import json
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from itertools import count
from typing import Any
from urllib.parse import urlencode

from evaldesk.clients.http.budget import Account, Purpose
from evaldesk.clients.http.call_state import CallState
from evaldesk.clients.http.failures import CallFailed, FailureScope, SuccessCounter
from evaldesk.clients.http.rate_limiter import RateLimiter
from evaldesk.clients.http.transport import Reply, TimedOut, Transport
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.connection_spec import ConnectionSpec
from evaldesk.domain.spec.model_spec import ModelSpec, PromptSpec
from evaldesk.domain.spec.sections import CallSettings

_FIRST_WAIT_SECONDS = 0.5
_LONGEST_BACKOFF_SECONDS = 8.0
_LONGEST_WAIT_SECONDS = 900.0
"""For a rate limit to lift, whether the server asks for that at once or a little at a time."""
_LONGEST_STEP_SECONDS = 32
_MOST_FREE_RETRIES = 50
_turns = count()
_encode = json.JSONEncoder(ensure_ascii=False).encode
type _Attempt = Callable[[Mapping[str, str]], Awaitable[Reply]]


class Auth:
    """Gives each request the headers that prove who sends it."""

    async def headers(self, content: bytes) -> Mapping[str, str]:
        raise NotImplementedError

    def discard(self, refused: Mapping[str, str]) -> bool:
        """Forget credentials that got a 401. True if another try might succeed."""
        return False


@dataclass(slots=True)
class _Tries:
    """What one call has been through."""

    turn: int
    retries: int = 0
    slept_through: int = 0
    seconds_held: float = 0
    is_renewed: bool = False


class Endpoint:
    """One URL, with its rate limit and its authentication."""

    def __init__(
        self,
        state: CallState,
        account: Account,
        transport: Transport,
        limiter: RateLimiter,
        settings: CallSettings,
        auth: Auth | None,
    ) -> None:
        self._state = state
        self._account = account
        # Not the limiter's, since a URL that serves several models may fail for one of them.
        self._successes = SuccessCounter()
        self._transport = transport
        self._limiter = limiter
        self._settings = settings
        self._auth = auth
        self._purpose = _purpose_of(settings)

    async def get[T](self, read: Callable[[Reply], T]) -> T:
        return await self._with_retries(b"", lambda headers: self._transport.exchange(None, headers), read)

    async def post[T](self, body: Any, read: Callable[[Reply], T], extra_headers: Mapping[str, str] | None = None) -> T:
        """Send JSON, and read the reply. If `read` raises `CallFailed`, that counts as the call's own failure."""
        return await self._post(_encode(body).encode(), read, extra_headers or {})

    async def post_form(self, fields: Mapping[str, str], extra_headers: Mapping[str, str] | None = None) -> str:
        return await self._post(urlencode(fields).encode(), lambda reply: reply.text, extra_headers or {})

    async def dispatch(self, body: Any, mark_sent: Callable[[bool], None]) -> None:
        """Send a case to an agent. Only a request that was refused, or not fully sent, is tried again."""
        content = _encode(body).encode()

        async def attempt(headers: Mapping[str, str]) -> Reply:
            try:
                await self._transport.hand_over(content, headers, lambda: mark_sent(True))
            except CallFailed:
                mark_sent(False)
                raise
            mark_sent(True)
            return Reply("", None)

        await self._with_retries(content, attempt, lambda reply: None)

    def _post[T](self, content: bytes, read: Callable[[Reply], T], extra_headers: Mapping[str, str]) -> Awaitable[T]:
        return self._with_retries(
            content, lambda headers: self._transport.exchange(content, {**headers, **extra_headers}), read
        )

    async def _with_retries[T](self, content: bytes, attempt: _Attempt, read: Callable[[Reply], T]) -> T:
        tries = _Tries(turn=next(_turns))
        while True:
            await self._limiter.enter(tries.turn)
            started = time.time()
            was_alone = self._limiter.is_one_at_a_time
            wait = 0.0
            headers: Mapping[str, str] = {}
            try:
                headers = await self._auth.headers(content) if self._auth else headers
                result = await self._counted(attempt, headers, read)
                self._successes.count += 1
                self._limiter.note_success()
                return result
            except CallFailed as failure:
                failure.blame(self._successes)
                self._state.failing_item = self._settings.saved_id
                if failure.status == 401 and self._auth and not tries.is_renewed and self._auth.discard(headers):
                    tries.is_renewed = True
                    continue
                if not failure.temporary or not self._state.is_patient:
                    raise
                _refuse_a_long_wait(failure)
                if failure.status == 429:
                    self._slow_down(failure, tries, was_alone)
                elif self._state.sleep_watch.slept_since(started) and tries.slept_through < _MOST_FREE_RETRIES:
                    tries.slept_through += 1
                else:
                    wait = self._wait_before_retry(failure, tries)
            finally:
                self._limiter.leave()
            if wait:
                await asyncio.sleep(wait)

    async def _counted[T](self, attempt: _Attempt, headers: Mapping[str, str], read: Callable[[Reply], T]) -> T:
        """Make one attempt, within the budget."""
        if self._purpose:
            await self._account.admit(self._purpose)
        started = time.time()
        was_turned_away = False
        try:
            reply = await attempt(headers)
            return read(reply._replace(latency_ms=None) if self._state.sleep_watch.slept_since(started) else reply)
        except CallFailed as failure:
            was_turned_away = failure.status == HTTPStatus.TOO_MANY_REQUESTS
            raise
        finally:
            if self._purpose:
                self._account.release(self._purpose, was_turned_away=was_turned_away)

    def _wait_before_retry(self, failure: CallFailed, tries: _Tries) -> float:
        if isinstance(failure, TimedOut) and isinstance(self._settings, ModelSpec):
            # A local model server queues what it cannot take, until the calls time out.
            self._limiter.note_overload()
        if tries.retries >= self._settings.retries:
            raise failure
        backoff = min(_FIRST_WAIT_SECONDS * 2**tries.retries, _LONGEST_BACKOFF_SECONDS)
        wait = max(failure.wait_seconds or 0, backoff * random.uniform(0.75, 1))
        tries.retries += 1
        self._state.retry_reason = str(failure)
        self._state.retry_at = time.monotonic() + wait
        return wait

    def _slow_down(self, failure: CallFailed, tries: _Tries, was_alone: bool) -> None:
        """A 429 uses up no retry, since it says nothing about the case."""
        if self._limiter.seconds_held >= _LONGEST_WAIT_SECONDS:
            advice = tr("The limit has not lifted in {minutes:,.0f} minutes.", minutes=_LONGEST_WAIT_SECONDS / 60)
            raise CallFailed(f"{failure} {advice}", FailureScope.ALL) from None
        if tries.seconds_held >= _LONGEST_WAIT_SECONDS:
            raise failure
        step = min(_FIRST_WAIT_SECONDS * 2 ** min(self._limiter.lone_rate_limits, 10), _LONGEST_STEP_SECONDS)
        seconds = max(failure.wait_seconds or step, 0.05)
        self._limiter.note_rate_limit(seconds, was_alone=was_alone)
        if was_alone:
            # The limit may be on this request alone, so the others get their turn.
            tries.turn = next(_turns)
            tries.seconds_held = tries.seconds_held + seconds


def _purpose_of(settings: CallSettings) -> Purpose | None:
    """What a section's calls are for. None if they are not paid for, like those to a server that grants tokens."""
    if isinstance(settings, ConnectionSpec | PromptSpec):
        return Purpose.OUTPUT
    return Purpose.SCORING if isinstance(settings, ModelSpec) else None


def _refuse_a_long_wait(failure: CallFailed) -> None:
    if (seconds := failure.wait_seconds or 0) > _LONGEST_WAIT_SECONDS:
        advice = tr("It asks for a wait of {minutes:,.0f} minutes.", minutes=seconds / 60)
        raise CallFailed(f"{failure} {advice}", FailureScope.ALL) from None
