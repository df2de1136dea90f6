"""Following a job on the terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import inf
from typing import TYPE_CHECKING

from evaldesk.cli.datasets import describe_import
from evaldesk.cli.output import note, plain
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Job, JobKind
from evaldesk.presentation.job_wording import spend_text

if TYPE_CHECKING:
    from evaldesk.services.evaluation.job_session import Observer

_QUIET_SECONDS = 30


@contextmanager
def watching() -> Iterator[Observer]:
    """Shows a progress bar when a person is looking."""
    from evaldesk.services.evaluation.job_session import Observer

    if not sys.stderr.isatty():
        last_told = -inf

        def saved(count: int, reason: str) -> None:
            nonlocal last_told
            if reason and time.monotonic() - last_told > _QUIET_SECONDS:
                last_told = time.monotonic()
                note(reason)

        yield Observer(imported=describe_import, saved=saved, told=note)
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    task = bar.add_task("")
    with ExitStack() as stack:

        def started(job: Job) -> None:
            stack.enter_context(bar).reset(task, total=job.total, completed=job.done)

        yield Observer(
            describe_import,
            started,
            lambda count, reason: bar.update(task, advance=count, description=plain(reason)),
            note,
        )


def note_how_to_resume(job: Job) -> None:
    from evaldesk.services.results.runs import SHORT_ID_LENGTH

    facts = {"done": job.done, "total": job.total, "id": job.uuid[:SHORT_ID_LENGTH]}
    if job.kind is JobKind.RUN:
        text = tr(
            "The run did not complete: {done:,} of {total:,} cases are saved. Continue with: evaldesk resume {id}",
            **facts,
        )
    else:
        text = tr(
            "It did not complete: {done:,} of {total:,} results are saved. Continue with: evaldesk resume {id}", **facts
        )
    note(text)
    if job.is_held_by_cap:
        note(spend_text(job) + " " + tr("Add --cap-calls, --cap-cost or --no-cap to that command."))
