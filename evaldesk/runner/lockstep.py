"""Takes an experiment's variants through the cases side by side.

Each case goes to every variant before the next case does. So they meet the same load on a server, a pause leaves them
with the same cases done, and a loser can be dropped after the fewest calls.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from evaldesk.analysis.dropping import CaseShare, Drop, LoserWatch
from evaldesk.clients.http.budget import CapStop
from evaldesk.clients.http.failures import CallFailed
from evaldesk.domain.jobs import JobEnding, JobStatus
from evaldesk.domain.outcomes import PendingCase, ScoreState
from evaldesk.presentation.job_wording import drop_text
from evaldesk.runner.case_evaluator import Outcome
from evaldesk.runner.child_job import ChildJob
from evaldesk.runner.circuit_breaker import CircuitBreaker
from evaldesk.runner.job_loop import JobLoop, ending_after
from evaldesk.runner.run_work import RunWork
from evaldesk.runner.variant_pages import Contender, VariantPages
from evaldesk.runner.workers import work_through


@dataclass(slots=True)
class _Lane:
    """One variant's way through the cases."""

    position: int
    child: ChildJob[RunWork]
    breaker: CircuitBreaker
    cases_left: int
    cases_under_way: int = 0
    early_ending: JobEnding | None = None
    """Set when it is dropped or its calls fail. It ends so once its cases under way are in."""


@dataclass(slots=True)
class _Round:
    """One case, in all the variants."""

    shares: list[CaseShare | None]
    awaited: int


class _Turn(NamedTuple):
    lane: _Lane
    case: PendingCase
    round: _Round


class Lockstep:
    def __init__(self, pages: VariantPages, children: Sequence[ChildJob[RunWork]], concurrency: int) -> None:
        """`children` are those of the pages' contenders that have cases to evaluate."""
        self.children = children
        self._pages = pages
        self._contenders: Sequence[Contender] = pages.contenders
        self._concurrency = concurrency
        self._lanes: dict[int, _Lane] = {}
        self._rounds: deque[_Round] = deque()
        """Those that the watch has yet to see, in the planned order."""
        self._watch = LoserWatch(len(self._contenders), droppable=())

    async def evaluate_all(self, loop: JobLoop) -> None:
        positions = {contender.run.id: position for position, contender in enumerate(self._contenders)}
        for child in self.children:
            await child.claim(loop)
            run = child.work.run
            position = positions[run.id]
            breaker = CircuitBreaker(child.work.buffer, is_resumed=child.recorder.is_resumed)
            self._lanes[position] = _Lane(position, child, breaker, cases_left=run.total - run.done)
            if self._contenders[position].may_drop:
                self._watch.droppable.add(position)
        await work_through(partial(self._next_turns, loop), partial(self._take_turn, loop), self._concurrency)
        for lane in self._lanes.values():
            await self._end_if_over(loop, lane)

    async def _next_turns(self, loop: JobLoop) -> list[_Turn]:
        """The turns of the next page that has any. On resuming, the watch first sees the results that are saved."""
        while going := [lane.position for lane in self._lanes.values() if lane.cases_left and not lane.early_ending]:
            is_watching = bool(self._watch.droppable)
            page = await loop.in_thread(partial(self._pages.next_page, going, with_shares=is_watching))
            if not page:
                break
            turns = []
            for planned in page:
                case_round = _Round(planned.shares, awaited=len(planned.pending))
                if is_watching:
                    self._rounds.append(case_round)
                turns += [_Turn(self._lanes[position], case, case_round) for position, case in planned.pending.items()]
            self._watch_finished_rounds()
            if turns:
                return turns
        return []

    async def _take_turn(self, loop: JobLoop, turn: _Turn) -> None:
        lane, case, case_round = turn
        if not lane.early_ending:
            outcome = await self._evaluate(lane, case)
            if outcome and self._watch.droppable:
                case_round.shares[lane.position] = _share_of(outcome, self._contenders[lane.position])
        case_round.awaited -= 1
        self._watch_finished_rounds()
        await self._end_if_over(loop, lane)
        await lane.child.work.let_commits_keep_up(loop)

    async def _evaluate(self, lane: _Lane, case: PendingCase) -> Outcome | None:
        lane.cases_under_way += 1
        try:
            outcome = await lane.child.work.evaluator.evaluate(case)
            lane.breaker.record(outcome.ending, outcome.failure)
        except CapStop:
            raise
        except CallFailed as failure:
            lane.early_ending = lane.early_ending or ending_after(failure, lane.child.calls)
            self._watch.droppable.discard(lane.position)
            outcome = None
        else:
            lane.cases_left -= 1
        # A case that the cap cut short stays under way, so that its variant is paused with the experiment.
        lane.cases_under_way -= 1
        return outcome

    def _watch_finished_rounds(self) -> None:
        """Results are shown to the watch in the planned order, since quick answers may differ from slow ones."""
        while self._rounds and not self._rounds[0].awaited:
            shares = self._rounds.popleft().shares
            for drop in self._watch.observe(shares) if self._watch.droppable else ():
                self._drop(drop)

    def _drop(self, drop: Drop) -> None:
        rival = self._contenders[drop.rival].run.name
        message = drop_text(drop.cases, drop.passed, rival, drop.passed_by_rival)
        self._lanes[drop.variant].early_ending = JobEnding(JobStatus.DROPPED, message)

    async def _end_if_over(self, loop: JobLoop, lane: _Lane) -> None:
        if lane.child.ending or lane.cases_under_way:
            return
        if not lane.cases_left:
            await lane.child.end(loop, _ending_with_all_cases_run(lane))
        elif lane.early_ending:
            await lane.child.end(loop, lane.early_ending)


def _ending_with_all_cases_run(lane: _Lane) -> JobEnding:
    try:
        lane.breaker.settle()
    except CallFailed as failure:
        return ending_after(failure, lane.child.calls)
    return lane.child.completion


def _share_of(outcome: Outcome, contender: Contender) -> CaseShare:
    skipped = {
        position
        for position in contender.deciding_metrics
        if all(repeat.scores[position].state is ScoreState.NOT_APPLICABLE for repeat in outcome.repeats)
    }
    result = outcome.result
    return contender.share_of(result.passed_repeats, result.failed_repeats, result.unsure_repeats, skipped)
