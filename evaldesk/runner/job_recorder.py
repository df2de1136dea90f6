"""A job's own row: claiming it, saving its progress and spend, and ending it."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from evaldesk.domain.errors import Conflict
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Job, JobEnding, Spend
from evaldesk.store import jobs as job_store
from evaldesk.store.database import Connection, Database
from evaldesk.store.jobs import OutsideChanges

# A longer gap between two commits means that the computer slept.
_LONGEST_STEP_SECONDS = 5.0


class Unsaved(NamedTuple):
    """What a job's work has produced since the last commit."""

    done: int
    """How many of the job's `total` it finishes."""
    write: Callable[[Connection], None]


class JobRecorder:
    """Making one claims the job. Each write carries that claim's fence, so a replaced process writes nothing."""

    def __init__(self, database: Database, job_id: int) -> None:
        self.database = database
        with database.writing() as connection:
            self._fence = job_store.claim(connection, job_id)
            job = job_store.get(connection, job_id)
        assert job, "a job is not deleted while its lock is held"
        self.job: Job = job
        """As it stood when it was claimed."""
        self.is_resumed = self._fence > 1
        self._last_commit = time.monotonic()
        self._unsaved_seconds = 0.0
        self._message = ""

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A write transaction, which raises `Conflict` if the job is no longer this process's."""
        with self.database.writing() as connection:
            self._advance(connection, {"active_seconds": 0})
            yield connection

    def commit(self, unsaved: Unsaved | None, spend: Spend, message: str) -> OutsideChanges:
        """Save what is new, and read what the user has asked of the job since."""
        self.count_time()
        if not (unsaved or spend or message != self._message or self._unsaved_seconds > _LONGEST_STEP_SECONDS):
            with self.database.reading() as connection:
                return job_store.outside_changes(connection, self.job.id)
        with self.database.writing() as connection:
            self.write(connection, unsaved, spend, message)
            return job_store.outside_changes(connection, self.job.id)

    def count_time(self) -> None:
        """Add the time since this was last called to what the next write saves."""
        now = time.monotonic()
        self._unsaved_seconds += min(now - self._last_commit, _LONGEST_STEP_SECONDS)
        self._last_commit = now

    def write(self, connection: Connection, unsaved: Unsaved | None, spend: Spend, message: str) -> None:
        """Save what is new. A child job does so within its parent's commit."""
        increments = {"done": unsaved.done if unsaved else 0, "active_seconds": self._unsaved_seconds}
        self._advance(connection, increments | job_store.increments_for(spend), message=message)
        self._unsaved_seconds = 0.0
        self._message = message
        if unsaved:
            unsaved.write(connection)

    def end(self, ending: JobEnding) -> None:
        with self.database.writing() as connection:
            seconds = {"active_seconds": self._unsaved_seconds}
            self._advance(connection, seconds, **ending._asdict(), requested_status=None)
            job_store.end_children(connection, self.job, ending.status)
            if self.job.parent_id:
                job_store.add_up_children(connection, self.job.parent_id)

    def _advance(self, connection: Connection, increments: Mapping[str, float], **values: object) -> None:
        if not job_store.advance(connection, self.job.id, self._fence, increments, **values):
            raise Conflict(tr("Another process has taken this run over."))
