"""Where the work on a dataset stands, and the step that moves it on."""

from typing import NamedTuple

from evaldesk.domain.datasets import Dataset
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.runs import Run
from evaldesk.presentation.wording import pass_rate_text
from evaldesk.ui.backend import Backend
from evaldesk.ui.page import Destination

_CASES_TAB = 1


class NextStep(NamedTuple):
    standing: str
    title: str
    place: Destination | None
    """None if the step is to evaluate the dataset."""


def next_step(backend: Backend, dataset: Dataset) -> NextStep:
    runs = [run for run in backend.runs.values() if run.dataset_id == dataset.id]
    if not dataset.total_cases:
        return NextStep(tr("It has no cases yet."), tr("Add Cases"), Destination("dataset", dataset.id))
    if not runs:
        return NextStep(tr("It has not been evaluated yet."), tr("Evaluate"), None)
    newest, *earlier = runs
    job = backend.jobs.get(newest.job.parent_id or newest.id, newest.job)
    place = Destination("job", job.id)
    if job.status is not JobStatus.COMPLETED:
        counts = {"name": job.name, "done": job.done, "total": job.total}
        if job.is_active:
            return NextStep(tr("“{name}” is going: {done:,} of {total:,}.", **counts), tr("Open"), place)
        return NextStep(tr("“{name}” stopped at {done:,} of {total:,}.", **counts), tr("Open"), place)
    if newest.job.parent_id:
        return NextStep(tr("The variants of “{name}” are ranked.", name=job.name), tr("Leaderboard"), place)
    return _after_a_run(newest, earlier)


def _after_a_run(run: Run, earlier: list[Run]) -> NextStep:
    if not run.has_pass_rate:
        return NextStep(tr("“{name}” scored nothing.", name=run.name), tr("Open"), Destination("run", run.id))
    rate = tr("“{name}” passed {rate}.", name=run.name, rate=pass_rate_text(run))
    cases = Destination("run", run.id, tab=_CASES_TAB)
    if run.unsure:
        return NextStep(
            f"{rate} " + trn("{n} case is unsure.", "{n} cases are unsure.", run.unsure), tr("Grade Them"), cases
        )
    if alike := [other for other in earlier if other.has_pass_rate and other.scoring_key == run.scoring_key]:
        return NextStep(rate, tr("Compare with the Run Before"), Destination("run", run.id, alike[0].id))
    return NextStep(rate, tr("Read the Cases"), cases)
