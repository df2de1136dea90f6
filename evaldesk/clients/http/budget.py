"""Counts a job's calls and their cost, and lets none start past its spending cap."""

import asyncio
from collections import Counter
from collections.abc import Hashable
from enum import Enum, auto
from math import inf

from evaldesk.clients.http.failures import CallFailed, FailureScope
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import PauseCause, Spend, SpendingCap


class Purpose(Enum):
    """One job's calls of one purpose cost about the same."""

    OUTPUT = auto()
    SCORING = auto()


class CapStop(CallFailed):
    """No further call may start. Those under way are paid for, and should be left to finish."""

    def __init__(self, message: str, cause: PauseCause) -> None:
        super().__init__(message, FailureScope.ALL)
        self.cause = cause


class Budget:
    """A cap on calls is never passed. One on money may be, by about one call, since a cost is known only afterwards."""

    def __init__(self) -> None:
        self.cap = SpendingCap()
        self._spent = Spend()
        self._unsaved = Spend()
        self._under_way: Counter[Hashable] = Counter()
        self._highest_cost: dict[Hashable, float] = {}
        self._lacks_a_cost = False
        self._is_closed = False
        self._call_ended = asyncio.Event()

    def start_from(self, cap: SpendingCap, spent: Spend) -> None:
        """Take up a job that has spent this much already."""
        self.cap = cap
        self._spent = Spend(spent.calls, spent.cost)

    @property
    def has_calls_under_way(self) -> bool:
        return self._under_way.total() > 0

    def close(self) -> None:
        """Let no further call start. Those that ask wait until they are cancelled."""
        self._is_closed = True

    async def admit(self, purpose: Hashable) -> None:
        """Count a call that is about to be sent, or raise `CapStop`. Follow it with `release`."""
        if self.cap.cost is not None:
            while self.has_calls_under_way and self._spent.cost + self._cost_under_way() >= self.cap.cost:
                await self._call_ended.wait()
            if self._lacks_a_cost:
                text = tr(
                    "A call came with no cost, so the cap on cost cannot be kept. Cap the calls instead, or give "
                    "each model its prices and start again."
                )
                raise CapStop(text, PauseCause.COST_UNKNOWN)
        if self.cap.is_reached_by(self._spent):
            is_on_calls = self.cap.are_calls_spent_by(self._spent)
            text = tr("The cap on calls is reached.") if is_on_calls else tr("The cap on cost is reached.")
            raise CapStop(text, PauseCause.CAP_REACHED)
        if self._is_closed:
            await asyncio.Event().wait()
        self._spent.calls += 1
        self._unsaved.calls += 1
        self._under_way[purpose] += 1

    def release(self, purpose: Hashable, *, was_turned_away: bool) -> None:
        """Note that a call has ended. One that a rate limit turned away does not count."""
        self._under_way[purpose] -= 1
        if was_turned_away:
            self._spent.calls -= 1
            self._unsaved.calls -= 1
        self._call_ended.set()
        self._call_ended.clear()

    def note_cost(self, purpose: Hashable, cost: float | None, *, may_be_unknown: bool = False) -> None:
        """Add what a call cost. Unless it `may_be_unknown`, a call with no cost ends a job that has a cap on money."""
        self._unsaved.add_cost(cost)
        self._spent.add_cost(cost)
        self._highest_cost[purpose] = max(self._highest_cost.get(purpose, 0), cost or 0)
        if cost is None and not may_be_unknown:
            self._lacks_a_cost = True

    def take_unsaved(self) -> Spend:
        """What has been spent since the last commit."""
        unsaved = self._unsaved
        self._unsaved = Spend()
        return unsaved

    def note_saved_cost(self, cost: float) -> None:
        """Follow the job's stored cost, which includes what an agent has posted."""
        self._spent.cost = cost + self._unsaved.cost

    def _cost_under_way(self) -> float:
        """The most that the calls under way may cost. The first of a purpose could cost anything, and so goes alone."""
        return sum(count * self._highest_cost.get(purpose, inf) for purpose, count in self._under_way.items() if count)


class Account:
    """One job's calls within a budget, which an experiment's jobs share. Its methods are the budget's."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._unsaved = Spend()

    async def admit(self, purpose: Purpose) -> None:
        await self._budget.admit((self, purpose))
        self._unsaved.calls += 1

    def release(self, purpose: Purpose, *, was_turned_away: bool) -> None:
        self._budget.release((self, purpose), was_turned_away=was_turned_away)
        if was_turned_away:
            self._unsaved.calls -= 1

    def note_cost(self, purpose: Purpose, cost: float | None, *, may_be_unknown: bool = False) -> None:
        self._budget.note_cost((self, purpose), cost, may_be_unknown=may_be_unknown)
        self._unsaved.add_cost(cost)

    def take_unsaved(self) -> Spend:
        unsaved = self._unsaved
        self._unsaved = Spend()
        return unsaved
