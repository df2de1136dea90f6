"""One start of a run: its receiver, its loop, and the status that it ends in."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from evaldesk.clients.http.call_session import CallSession
from evaldesk.domain.errors import Conflict, Disconnected, EvaldeskError, StorageError
from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import Run, RunStatus
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.presentation.wording import awaited_text
from evaldesk.runner.case_evaluator import CaseEvaluator
from evaldesk.runner.loop import RunLoop, run_event_loop
from evaldesk.runner.run_recorder import RunRecorder
from evaldesk.runner.write_buffer import WriteBuffer
from evaldesk.services.datasets.file_import import ImportReport
from evaldesk.services.evaluation.result_receiver import callback_url, receiver_host, receiver_settings
from evaldesk.services.results.reports import summarize_run
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.consent import require_consent
from evaldesk.services.workspace.secret_fingerprints import forget_fingerprints, leave_fingerprints

_RECONNECT_SECONDS = 30
_FEWEST_FAILURES_TO_SUM_UP = 3


@dataclass(frozen=True)
class Observer:
    imported: Callable[[ImportReport], None] = lambda report: None
    started: Callable[[Run], None] = lambda run: None
    saved: Callable[[int, str], None] = lambda count, reason_for_waiting: None
    told: Callable[[str], None] = lambda message: None
    """Something that the run itself cannot record."""


class RunSession:
    """Making one checks the spec and looks up its secrets, and sends nothing."""

    def __init__(
        self, workspace: Workspace, spec: EvalSpec, *, generates: bool = True, is_stored: bool = False
    ) -> None:
        require_consent(workspace, spec.calling_sections(with_source=generates), is_stored=is_stored)
        self._workspace, self._spec = workspace, spec
        self._agent = spec.connection if spec.is_async and generates else None
        self._calls, self._ledger = CallSession(workspace.vault), WriteBuffer(workspace.database, workspace.user)
        self._evaluator = CaseEvaluator(spec, self._calls, self._ledger, generates=generates)

    @contextmanager
    def receiving(self, observer: Observer) -> Iterator[None]:
        with ExitStack() as stack:
            if self._agent:
                stack.enter_context(receiver_host(self._workspace)).require_answering()
                settings = receiver_settings(self._workspace)
                observer.told(tr("The agent posts its results to {url}", url=callback_url(settings)))
                if settings.is_out_of_reach_for(self._agent.url):
                    observer.told(tr("The agent is on another host, but the receiver listens only on this computer."))
            yield

    def run(self, run_id: int, observer: Observer) -> None:
        database = self._workspace.database
        journal = RunRecorder(database, run_id, self._agent.result_window_seconds if self._agent else None)
        loop = RunLoop(journal, self._evaluator, self._calls, self._ledger, self._spec.concurrency, observer.saved)
        try:
            with _pausing_on_signals(loop):
                if self._agent:
                    leave_fingerprints(journal.run.uuid, self._calls.secrets.spellings)
                observer.started(journal.run)
                status, message = run_event_loop(loop.run())
                with database.reading() as connection:
                    run = existing_run(connection, run_id)
                    summary = summarize_run(connection, run, in_full=True)
                journal.end(status, message, summary)
            if run.awaited:
                observer.told(awaited_text(run))
            elif self._agent:
                forget_fingerprints(run.uuid)
        except Exception as error:
            is_cut_off = isinstance(error, Disconnected | Conflict)
            reason = str(error) if isinstance(error, EvaldeskError) else tr("An unexpected error ended the run.")
            _end_when_reachable(journal, RunStatus.PAUSED if is_cut_off else RunStatus.FAILED, reason)
            if not isinstance(error, StorageError | Conflict):
                raise
            observer.told(reason)
            return
        if self._spec.judge and self._spec.summary and status is RunStatus.COMPLETED:
            self._sum_up(run_id, self._spec.judge)

    def _sum_up(self, run_id: int, judge: ModelSpec) -> None:
        from evaldesk.services.evaluation.failure_themes import summarize_failures

        with suppress(EvaldeskError, KeyboardInterrupt):
            with self._workspace.database.reading() as connection:
                failed = existing_run(connection, run_id).failed
            if failed >= _FEWEST_FAILURES_TO_SUM_UP:
                summarize_failures(self._workspace, run_id, judge)


def _end_when_reachable(journal: RunRecorder, status: RunStatus, reason: str) -> None:
    """If that cannot be stored, the run shows as interrupted, which resumes just as well."""
    deadline = time.monotonic() + _RECONNECT_SECONDS
    with suppress(EvaldeskError, KeyboardInterrupt):
        while time.monotonic() < deadline:
            with suppress(Disconnected):
                journal.end(status, reason, None)
                return
            time.sleep(0.5)


@contextmanager
def _pausing_on_signals(loop: RunLoop) -> Iterator[None]:
    handled = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda *_: loop.pause()) for number in handled}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
