"""Where the window shows what a job makes."""

from evaldesk.domain.jobs import JobKind
from evaldesk.ui.backend import Backend
from evaldesk.ui.page import Destination


def destination_of(backend: Backend, job_id: int) -> Destination:
    """A kind with no page of its own leads to the dataset that it works on."""
    job = backend.jobs.get(job_id)
    if job is None:
        return Destination("runs")
    if job.kind is JobKind.RUN:
        return Destination("run", job.id)
    if job.kind is JobKind.EXPERIMENT:
        return Destination("experiment", job.id)
    if judging := backend.pairwise.get(job.id):
        return Destination("run", judging.b_id, judging.a_id, shows_preferences=True)
    return Destination("dataset", job.dataset_id)
