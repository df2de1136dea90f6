"""The work of pairwise judging: the judge sees each case's two outputs in both orders."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import batched
from typing import NamedTuple

from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed, FailureScope
from evaldesk.domain.cases import Content
from evaldesk.domain.i18n import tr
from evaldesk.domain.pairwise import JudgedPair, PairwiseJudging, Preference, Vote, preference_from
from evaldesk.domain.spec.eval_spec import PairwiseSetup
from evaldesk.domain.text.normalization import composed, storable
from evaldesk.domain.text.reasoning import split_reasoning
from evaldesk.metrics.judge.judge import Judge
from evaldesk.metrics.judge_tasks.preference import ask_for_preference
from evaldesk.runner.batch import Batch
from evaldesk.runner.circuit_breaker import CircuitBreaker
from evaldesk.runner.job_loop import JobLoop, Work
from evaldesk.runner.job_recorder import JobRecorder, Unsaved
from evaldesk.runner.judge_cache import JudgeCache
from evaldesk.runner.run_recorder import PAGE_SIZE
from evaldesk.runner.workers import work_through
from evaldesk.runner.write_buffer import WriteBuffer
from evaldesk.store import jobs as job_store
from evaldesk.store import judge_cache, side_by_side
from evaldesk.store import pairwise as pairwise_store
from evaldesk.store import results as result_store
from evaldesk.store.database import Connection, Database
from evaldesk.store.side_by_side import FirstOutput

type CasePairs = Sequence[tuple[int, int]]
"""Each case's id in run A, and in run B."""


class _Pair(NamedTuple):
    case_in_a: int
    case_in_b: int
    content: Content
    a: FirstOutput
    b: FirstOutput


class PairwiseWork(Work):
    """Judges the cases that both runs have finished, and that it has not judged yet."""

    def __init__(
        self,
        database: Database,
        judging: PairwiseJudging,
        setup: PairwiseSetup,
        calls: CallSession,
        pair_cases: Callable[[Connection], CasePairs],
    ) -> None:
        """`pair_cases` tells which case of one run is which of the other."""
        self._database = database
        self._judging = judging
        self._setup = setup
        self._pair_cases = pair_cases
        self._buffer = WriteBuffer()
        cache = JudgeCache(database, judging.job.creator, self._buffer)
        # Even without the cache, a job finds its own replies, so that a pause between two votes wastes neither.
        scope = "" if setup.cache else judging.job.uuid
        self._judge = Judge(setup.judge, calls, cache, setup.language, reads_cache=True, scope=scope)

    async def do(self, loop: JobLoop, recorder: JobRecorder) -> None:
        breaker = CircuitBreaker(self._buffer, is_resumed=recorder.is_resumed)
        pages = batched(await loop.in_thread(self._plan, recorder), PAGE_SIZE)
        next_page = partial(loop.in_thread, self._next_page, pages)
        await work_through(next_page, partial(self._judge_pair, loop, breaker), self._setup.concurrency)
        breaker.settle()

    def take_unsaved(self) -> Unsaved | None:
        batch = self._buffer.take()
        job = self._judging.job

        def write(connection: Connection) -> None:
            pairwise_store.save(connection, job, batch.judged_pairs)
            judge_cache.put(connection, job.creator, batch.cached, job.dataset_id)

        return Unsaved(len(batch.judged_pairs), write) if batch else None

    def _plan(self, recorder: JobRecorder) -> CasePairs:
        """Find the pairs that are left, and give the job its total."""
        judging = self._judging
        with self._database.reading() as connection:
            in_a = side_by_side.finished_cases(connection, judging.a_id)
            in_b = side_by_side.finished_cases(connection, judging.b_id)
            judged = set(pairwise_store.case_ids(connection, judging))
            pairs = [(a, b) for a, b in self._pair_cases(connection) if a in in_a and b in in_b and b not in judged]
        with recorder.writing() as connection:
            job_store.change(connection, judging.job.id, total=len(judged) + len(pairs), done=len(judged))
            if judging.job.parent_id:
                job_store.add_up_children(connection, judging.job.parent_id)
        return pairs

    def _next_page(self, pages: Iterator[CasePairs]) -> list[_Pair]:
        page = next(pages, ())
        ids_in_b = [case_in_b for _, case_in_b in page]
        with self._database.reading() as connection:
            in_a = side_by_side.first_outputs(connection, self._judging.a_id, [case_in_a for case_in_a, _ in page])
            in_b = {case.case_id: case for case in result_store.by_ids(connection, self._judging.b_id, ids_in_b)}
        pairs = []
        for case_in_a, case_in_b in page:
            case = in_b[case_in_b]
            # A retry that began meanwhile has taken an error away.
            a = in_a.get(case_in_a, FirstOutput(None, ""))
            b = FirstOutput(case.generation.output, case.generation.error) if case.generation else FirstOutput(None, "")
            pairs.append(_Pair(case_in_a, case_in_b, case.content, a, b))
        return pairs

    async def _judge_pair(self, loop: JobLoop, breaker: CircuitBreaker, pair: _Pair) -> None:
        failure = None
        try:
            judged = await self._compare(pair)
        except CallFailed as error:
            if error.scope is FailureScope.ALL:
                raise
            failure = error
            judged = _unjudged(pair, storable(str(error)))
        breaker.record(Batch(judged_pairs=[judged]), failure)
        await loop.yield_if_due()

    async def _compare(self, pair: _Pair) -> JudgedPair:
        if pair.a.error is not None or pair.b.error is not None:
            return _unjudged(pair, tr("A run has an error in place of its output."))
        if pair.a.output is None or pair.b.output is None:
            return _unjudged(pair, tr("The case has no stored output."))
        a = _answer_in(pair.a)
        b = _answer_in(pair.b)
        if composed(a) == composed(b):
            return JudgedPair(pair.case_in_a, pair.case_in_b, Preference.IDENTICAL)
        votes = []
        for a_is_first in (True, False):
            reply = await self._judge.ask(
                ask_for_preference(pair.content, a, b, self._setup.criteria, a_is_first=a_is_first)
            )
            if reply.problem:
                return _unjudged(pair, storable(reply.problem))
            votes.append(reply.value)
        a_first, b_first = votes
        preference = preference_from(a_first, b_first)
        longer_won = None
        if preference in (Preference.A, Preference.B) and len(a) != len(b):
            longer = Preference.A if len(a) > len(b) else Preference.B
            longer_won = preference is longer
        return JudgedPair(pair.case_in_a, pair.case_in_b, preference, a_first, b_first, longer_won)


def _answer_in(given: FirstOutput) -> str:
    """An output without the reasoning that a model wrote before it."""
    answer, _ = split_reasoning(given.output or "")
    return answer.strip()


def _unjudged(pair: _Pair, cause: str) -> JudgedPair:
    return JudgedPair(pair.case_in_a, pair.case_in_b, Preference.ERROR, Vote(None, cause))
