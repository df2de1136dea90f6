"""Pausing and resuming a job of any kind."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Job, JobStatus, PauseCause
from evaldesk.domain.runs import MissingResults
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.consent import obtain_consent
from evaldesk.ui.page import Destination, Page
from evaldesk.ui.widgets.dialogs import ConfirmKind, Question, accepted


async def pause_job(page: Page, job: Job) -> None:
    if job.creator != page.backend.workspace.user:
        text = tr("“{run}” belongs to {creator}, who can resume it later.", run=job.name, creator=job.creator)
        if not await accepted(
            Question(page, tr("End someone else's run?"), text, tr("Pause"), ConfirmKind.DESTRUCTIVE)
        ):
            return
    await page.backend.end_jobs([job.id], JobStatus.PAUSED)


async def resume_or_start_anew(page: Page, job: Job, retry_errors: bool, start_anew: Callable[[], object]) -> None:
    """Resume a job. If its set-up has been edited since it began, the user may rather start anew."""
    from evaldesk.presentation.setup_wording import spec_changes_text
    from evaldesk.services.evaluation.resumption import edits_since_start

    if changes := await page.backend.call(edits_since_start, job.id):
        question = Question(page, tr("The set-up has been edited"), spec_changes_text(changes), tr("Start a New Run…"))
        question.offer(tr("Go On with the Old Set-up"))
        if not await accepted(question):
            return
        if not question.took_alternative:
            start_anew()
            return
    page.notice.hide()
    await resume(page, page.backend, job, retry_errors)


async def resume(
    parent: QWidget, backend: Backend, job: Job, retry_errors: bool, missing: MissingResults = MissingResults.WAIT
) -> None:
    """Go on with a job, first asking for a higher cap and for secrets if it needs them."""
    from evaldesk.services.evaluation.caps import cap_on_resuming
    from evaldesk.services.evaluation.job_process import launch_resume
    from evaldesk.services.evaluation.resumption import sections_to_resume
    from evaldesk.ui.jobs.cap_fields import RaiseCapDialog

    capped = backend.jobs.get(job.parent_id or job.id, job)
    cap = await backend.call(cap_on_resuming, job.id)
    needs_calls = capped.is_held_by_cap or retry_errors or job.status is JobStatus.DROPPED
    if (cap.is_reached_by(capped.spend) and needs_calls) or capped.pause_cause is PauseCause.COST_UNKNOWN:
        dialog = RaiseCapDialog(parent, capped)
        if not await accepted(dialog):
            return
        cap = dialog.cap
    await obtain_consent(parent, backend, await backend.call(sections_to_resume, job.id, retry_errors))
    await backend.call(launch_resume, job.id, retry_errors, missing, cap)
    await backend.refresh()


def remedy_for(page: Page, job: Job) -> tuple[str, Callable[[], object]] | None:
    """The title and the action of a button that lets a job go on after it paused by itself."""
    if job.is_held_by_cap:
        return tr("Raise the Cap…"), page.commands.actions["resume"].trigger
    if job.pause_cause is PauseCause.CALLS_FAIL:
        item_id = next((item.id for item in page.backend.items.values() if item.uuid == job.failing_item), None)
        return tr("Open Settings"), partial(page.navigate.emit, Destination("settings", detail=item_id))
    return None
