"""One start of a job in this process, from claiming it to the status that it ends in."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from evaldesk.clients.http.call_session import CallSession
from evaldesk.domain.errors import Conflict, Disconnected, EvaldeskError, StorageError
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Job, JobEnding, JobStatus
from evaldesk.runner.job_loop import JobLoop, Work, run_event_loop
from evaldesk.runner.job_recorder import JobRecorder
from evaldesk.services.datasets.file_import import ImportReport
from evaldesk.services.workspace import Workspace

_RECONNECT_SECONDS = 30
_RETRY_SECONDS = 0.5


@dataclass(frozen=True)
class Observer:
    """Whoever started a job, and wants to hear how it goes."""

    imported: Callable[[ImportReport], None] = lambda report: None
    started: Callable[[Job], None] = lambda job: None
    saved: Callable[[int, str], None] = lambda count, reason_for_waiting: None
    told: Callable[[str], None] = lambda message: None
    """Something that the job itself cannot record."""


def carry_out(
    workspace: Workspace,
    job_id: int,
    work: Work,
    calls: CallSession,
    observer: Observer,
    before_end: Callable[[JobRecorder], None] = lambda recorder: None,
) -> JobEnding | None:
    """Do a job's work until it ends or pauses, while the caller holds its lock. None if the workspace failed it.

    `before_end` may store something about all that was done, before anyone sees the job as ended.
    """
    recorder = JobRecorder(workspace.database, job_id)
    loop = JobLoop(recorder, work, calls, observer.saved)
    try:
        with _pausing_on_signals(loop):
            observer.started(recorder.job)
            ending = run_event_loop(loop.run())
            before_end(recorder)
            recorder.end(ending)
    except Exception as error:
        status = JobStatus.PAUSED if isinstance(error, Disconnected | Conflict) else JobStatus.FAILED
        reason = str(error) if isinstance(error, EvaldeskError) else tr("An unexpected error ended the run.")
        _end_when_reachable(recorder, JobEnding(status, reason))
        if not isinstance(error, StorageError | Conflict):
            raise
        observer.told(reason)
        return None
    return ending


def _end_when_reachable(recorder: JobRecorder, ending: JobEnding) -> None:
    """Store the ending once the server is back. If it stays away, the job shows as interrupted, and can be resumed."""
    deadline = time.monotonic() + _RECONNECT_SECONDS
    with suppress(EvaldeskError, KeyboardInterrupt):
        while time.monotonic() < deadline:
            with suppress(Disconnected):
                recorder.end(ending)
                return
            time.sleep(_RETRY_SECONDS)


@contextmanager
def _pausing_on_signals(loop: JobLoop) -> Iterator[None]:
    # Only the main thread may handle signals.
    handled = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda *_: loop.pause()) for number in handled}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
