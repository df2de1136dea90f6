"""What all the calls of one job, or of one dry run, have in common: secrets, rate limits and a budget."""

import asyncio
import time
from collections.abc import Mapping
from copy import copy
from math import ceil
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from evaldesk.clients.http.budget import Account, Budget, Purpose
from evaldesk.clients.http.call_state import CallState
from evaldesk.clients.http.rate_limiter import RateLimiter
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Spend
from evaldesk.domain.spec.sections import CallSettings
from evaldesk.environment import most_open_files
from evaldesk.secrets.references import Secrets
from evaldesk.secrets.vault import Vault

if TYPE_CHECKING:
    from evaldesk.clients.http.endpoint import Auth, Endpoint
    from evaldesk.clients.http.transport import Transport

# For the workspace, the log and Python's own modules.
_FILES_IN_RESERVE = 64


class CallSession:
    """Opens endpoints, and closes them all together."""

    def __init__(self, vault: Vault, *, is_patient: bool = True, transcript: list[str] | None = None) -> None:
        """Without `is_patient` nothing is retried. Each request and reply is added to `transcript`, if one is given."""
        self.secrets = Secrets(vault)
        self.state = CallState(is_patient)
        self.notes: dict[str, None] = {}
        """Ways in which the calls differed from the spec, each said once."""
        self.scoring_spend = Spend()
        self.account = Account(self.budget)
        self.prompt_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        """By a hash of a judge's prompt, so that one which is under way is not sent again."""
        self._transcript = transcript
        self._transports: list[Transport] = []
        self._limiters: dict[str, RateLimiter] = {}
        self._judging_turn = asyncio.Lock()

    @property
    def budget(self) -> Budget:
        return self.state.budget

    def for_child(self) -> CallSession:
        """The session of a child job. It has its own spend and notes, and shares everything else."""
        child = copy(self)
        child.notes = {}
        child.scoring_spend = Spend()
        child.account = Account(self.budget)
        return child

    def endpoint(
        self,
        url: str,
        headers: Mapping[str, str],
        settings: CallSettings,
        auth: Auth | None = None,
        *,
        is_private: bool = False,
    ) -> Endpoint:
        """Open an endpoint. `is_private` keeps its exchanges out of the transcript."""
        # Imported here, so that scoring stored outputs loads no HTTP library.
        from evaldesk.clients.http.endpoint import Endpoint
        from evaldesk.clients.http.transport import Transport

        transcript = None if is_private else self._transcript
        transport = Transport(url, headers, settings.timeout_seconds, self.secrets, transcript)
        self._transports.append(transport)
        limiter = self._limiters.setdefault(url, RateLimiter(transport.host))
        limiter.restrict(settings)
        self._share_open_files()
        return Endpoint(self.state, self.account, transport, limiter, settings, auth)

    @property
    def reason_for_waiting(self) -> str:
        """Why calls are held back just now. Empty if none is."""
        if (seconds := self.state.retry_at - time.monotonic()) > 0:
            return f"{self.state.retry_reason} " + tr("Trying again in {seconds} s.", seconds=ceil(seconds))
        return next(filter(None, (limiter.reason_for_waiting for limiter in self._limiters.values())), "")

    def note_scoring_call(self, cost: float | None) -> None:
        self.scoring_spend.calls += 1
        self.scoring_spend.add_cost(cost)
        self.account.note_cost(Purpose.SCORING, cost)

    def take_scoring_spend(self) -> Spend:
        """What scoring has spent since this was last asked."""
        spend = self.scoring_spend
        self.scoring_spend = Spend()
        return spend

    async def give_way(self) -> None:
        """Await this before each step of judging. The steps then go one by one, with the app's replies between them.

        A reply that waited behind all of them would read as slower than it was.
        """
        if self.state.times_an_app:
            async with self._judging_turn:
                await asyncio.sleep(0)

    async def close(self) -> None:
        for transport in self._transports:
            await transport.close()

    def _share_open_files(self) -> None:
        """Each call holds a socket. One share is left for an agent's posts and for sockets that are closing."""
        share = (most_open_files() - _FILES_IN_RESERVE) // (len(self._limiters) + 1)
        for limiter in self._limiters.values():
            limiter.cap_concurrency(max(1, share))
