"""One start of a run: its receiver, its work, and the figures and summary that follow it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import NamedTuple

from evaldesk.clients.http.call_session import CallSession
from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.runs import Run
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.presentation.wording import awaited_text
from evaldesk.runner.case_evaluator import CaseEvaluator
from evaldesk.runner.evaluator_pool import EvaluatorPool
from evaldesk.runner.job_recorder import JobRecorder
from evaldesk.runner.judge_cache import JudgeCache
from evaldesk.runner.run_work import RunWork
from evaldesk.runner.write_buffer import WriteBuffer
from evaldesk.services.datasets.applied_grades import take_up_grades
from evaldesk.services.evaluation.job_session import Observer, carry_out
from evaldesk.services.evaluation.result_receiver import callback_url, receiver_host, receiver_settings
from evaldesk.services.results.reports import summarize_run
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.consent import require_consent
from evaldesk.services.workspace.secret_fingerprints import forget_fingerprints, leave_fingerprints
from evaldesk.store import runs as run_store

_FEWEST_FAILURES_TO_SUM_UP = 3


class Shared(NamedTuple):
    """What the runs of one process have in common. A run that goes alone has its own."""

    calls: CallSession
    pool: EvaluatorPool
    cache: JudgeCache


class RunSession:
    """Making one checks the spec and looks up its secrets, and sends nothing."""

    def __init__(
        self,
        workspace: Workspace,
        spec: EvalSpec,
        *,
        generates: bool = True,
        is_stored: bool = False,
        shared: Shared | None = None,
    ) -> None:
        """Without `generates`, every output is saved already. `is_stored` says that the spec came from a run."""
        require_consent(workspace, spec.calling_sections(with_source=generates), is_stored=is_stored)
        self._workspace = workspace
        self._spec = spec
        self.agent = spec.connection if spec.is_async and generates else None
        self._buffer = WriteBuffer()
        if shared:
            self.calls = shared.calls.for_child()
            self._pool = shared.pool
            cache = shared.cache
        else:
            self.calls = CallSession(workspace.vault)
            self._pool = EvaluatorPool(spec.concurrency, scores_apart=spec.source is not None and generates)
            cache = JudgeCache(workspace.database, workspace.user, self._buffer)
        self._evaluator = CaseEvaluator(spec, self.calls, self._buffer, cache, self._pool, generates=generates)

    @contextmanager
    def receiving(self, observer: Observer) -> Iterator[None]:
        """Listen for an agent's results, if the run has an agent."""
        with ExitStack() as stack:
            if self.agent:
                stack.enter_context(receiver_host(self._workspace)).require_answering()
                settings = receiver_settings(self._workspace)
                observer.told(tr("The agent posts its results to {url}", url=callback_url(settings)))
                if settings.is_out_of_reach_for(self.agent.url):
                    observer.told(tr("The agent is on another host, but the receiver listens only on this computer."))
            yield

    def run(self, run_id: int, observer: Observer) -> None:
        """Evaluate the run's pending cases, while the caller holds its lock."""
        work = self.begin(run_id)
        with closing(self._pool):
            ending = carry_out(self._workspace, run_id, work, self.calls, observer, partial(keep_figures, run_id))
        if ending is None:
            return
        run = self.finish(run_id, observer)
        if ending.status is JobStatus.COMPLETED:
            self._sum_up(run)

    def begin(self, run_id: int) -> RunWork:
        """Drop the figures that the work will outdate, and give the work."""
        with self._workspace.database.writing() as connection:
            run_store.change(connection, run_id, summary=None, themes=None)
            run = existing_run(connection, run_id)
        parts = self._workspace.database, run, self._evaluator, self.calls, self._buffer
        if not self.agent:
            return RunWork(*parts)
        # Only now, since it loads an HTTP library.
        from evaldesk.runner.agents.agent_work import AgentWork

        leave_fingerprints(run.uuid, self.calls.secrets.spellings)
        return AgentWork(*parts, self.agent.result_window_seconds)

    def finish(self, run_id: int, observer: Observer) -> Run:
        """Say what an agent still owes, once the work has ended. Returns the run as it now stands."""
        with self._workspace.database.reading() as connection:
            run = existing_run(connection, run_id)
        if run.awaited:
            observer.told(awaited_text(run))
        elif self.agent:
            forget_fingerprints(run.uuid)
        return run

    def _sum_up(self, run: Run) -> None:
        if not self._spec.judge or not self._spec.summary or run.failed < _FEWEST_FAILURES_TO_SUM_UP:
            return
        if run.job.cap.is_reached_by(run.job.spend):
            return
        from evaldesk.services.evaluation.failure_themes import summarize_failures

        with suppress(EvaldeskError, KeyboardInterrupt):
            summarize_failures(self._workspace, run.id, self._spec.judge, cap=run.job.cap)


def keep_figures(run_id: int, recorder: JobRecorder) -> None:
    """Give a run the grades that its outputs have, and store its figures so that its dashboard opens at once.

    The recorder is its own, or its experiment's.
    """
    with recorder.writing() as connection:
        take_up_grades(connection, existing_run(connection, run_id), recorder.job.creator)
    with recorder.database.reading() as connection:
        summary = summarize_run(connection, existing_run(connection, run_id), in_full=True)
    with recorder.writing() as connection:
        run_store.change(connection, run_id, summary=summary)
