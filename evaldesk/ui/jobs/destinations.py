"""Where the window shows what a job makes."""

from evaldesk.domain.jobs import Job, JobKind
from evaldesk.ui.page import Destination


def destination_of(job: Job) -> Destination:
    """A kind with no page of its own leads to the dataset that it works on."""
    if job.kind is JobKind.RUN:
        return Destination("run", job.id)
    return Destination("dataset", job.dataset_id)
