"""A job that goes within its parent's loop, and is saved in its parent's commits."""

from evaldesk.clients.http.budget import CapStop
from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed
from evaldesk.domain.jobs import JobEnding, JobStatus
from evaldesk.runner.job_loop import JobLoop, Work, ending_after
from evaldesk.runner.job_recorder import JobRecorder, Unsaved
from evaldesk.store.database import Connection, Database


class ChildJob[W: Work]:
    """It has a status, progress and spend of its own. Its lock, its cap and its pausing are its parent's."""

    def __init__(self, database: Database, job_id: int, work: W, calls: CallSession) -> None:
        self.job_id = job_id
        self.work = work
        self.calls = calls
        self.ending: JobEnding | None = None
        self._database = database
        self._recorder: JobRecorder | None = None

    @property
    def recorder(self) -> JobRecorder:
        assert self._recorder, "the job has been claimed"
        return self._recorder

    @property
    def completion(self) -> JobEnding:
        return JobEnding(JobStatus.COMPLETED, " ".join(self.calls.notes))

    async def claim(self, loop: JobLoop) -> None:
        self._recorder = await loop.in_thread(JobRecorder, self._database, self.job_id)

    async def carry_out(self, loop: JobLoop) -> None:
        """Do all of its work. If its calls fail, that ends this job alone."""
        await self.claim(loop)
        try:
            await self.work.do(loop, self.recorder)
        except CapStop:
            raise
        except CallFailed as failure:
            await self.end(loop, ending_after(failure, self.calls))
        else:
            await self.end(loop, self.completion)

    async def end(self, loop: JobLoop, ending: JobEnding) -> None:
        """Call it once the work will produce no more."""
        self.ending = ending
        await loop.commit_now()
        recorder = self.recorder
        self._recorder = None
        await loop.in_thread(recorder.end, ending)

    def take_unsaved(self) -> Unsaved | None:
        recorder = self._recorder
        if not recorder:
            return None
        recorder.count_time()
        unsaved = self.work.take_unsaved()
        spend = self.calls.account.take_unsaved()
        if not unsaved and not spend:
            return None

        def write(connection: Connection) -> None:
            recorder.write(connection, unsaved, spend, message="")

        return Unsaved(unsaved.done if unsaved else 0, write)
