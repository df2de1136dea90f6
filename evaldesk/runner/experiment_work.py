"""The work of an experiment: its variants' runs, and then any pairwise judging of their outputs."""

from collections.abc import Sequence

from evaldesk.clients.http.failures import CallFailed, FailureScope
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Job, PauseCause
from evaldesk.runner.child_job import ChildJob
from evaldesk.runner.job_loop import JobLoop, Work
from evaldesk.runner.job_recorder import JobRecorder, Unsaved
from evaldesk.runner.lockstep import Lockstep
from evaldesk.runner.pairwise_work import PairwiseWork
from evaldesk.runner.run_work import RunWork
from evaldesk.runner.workers import gather_or_cancel
from evaldesk.runner.write_buffer import WriteBuffer
from evaldesk.store import judge_cache
from evaldesk.store.database import Connection


class ExperimentWork(Work):
    """Carries out child jobs. One whose calls fail pauses alone, and the experiment does when the others are done."""

    def __init__(
        self,
        job: Job,
        lockstep: Lockstep,
        agents: Sequence[ChildJob[RunWork]],
        pairwise: Sequence[ChildJob[PairwiseWork]],
        cache_buffer: WriteBuffer,
    ) -> None:
        """`agents` are the variants whose results come when they will. `cache_buffer` gets the judge's replies."""
        self._job = job
        self._lockstep = lockstep
        self._agents = agents
        self._pairwise = pairwise
        self._variants = [*lockstep.children, *agents]
        self._cache_buffer = cache_buffer

    async def do(self, loop: JobLoop, recorder: JobRecorder) -> None:
        await gather_or_cancel([self._lockstep.evaluate_all(loop), *(agent.carry_out(loop) for agent in self._agents)])
        for variant in self._variants:
            _pause_if_failed(variant, variant.work.run.name)
        for judging in self._pairwise:
            await judging.carry_out(loop)
            _pause_if_failed(judging, tr("Pairwise judging"))

    @property
    def reason_for_waiting(self) -> str:
        return next(filter(None, (agent.work.reason_for_waiting for agent in self._agents if not agent.ending)), "")

    def take_unsaved(self) -> Unsaved | None:
        taken = [child.take_unsaved() for child in self._variants] + [each.take_unsaved() for each in self._pairwise]
        parts = [part for part in taken if part]
        cached = self._cache_buffer.take().cached
        if not parts and not cached:
            return None

        def write(connection: Connection) -> None:
            for part in parts:
                part.write(connection)
            judge_cache.put(connection, self._job.creator, cached, self._job.dataset_id)

        return Unsaved(sum(part.done for part in parts), write)


def _pause_if_failed[W: Work](child: ChildJob[W], name: str) -> None:
    if child.ending and child.ending.pause_cause is PauseCause.CALLS_FAIL:
        child.calls.state.failing_item = child.ending.failing_item
        raise CallFailed(f"{name}: {child.ending.message}", FailureScope.ALL)
