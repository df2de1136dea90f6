"""What becomes of the user's jobs when the window closes."""

from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import JobStatus
from evaldesk.presentation.wording import awaited_text
from evaldesk.ui.backend import Backend
from evaldesk.ui.widgets.dialogs import Question, accepted


async def settle_runs(parent: QWidget, backend: Backend, *, is_demo: bool) -> bool:
    """Ask whether jobs should go on or pause. False if the user would rather keep the window open."""
    if backend.outage:
        return True
    own = [run for run in backend.runs.values() if run.creator == backend.workspace.user]
    running = [job for job in backend.active_jobs() if job.creator == backend.workspace.user]
    if running and not is_demo:
        text = tr("“{run}” can go on after the window closes, or pause until you resume it.", run=running[0].name)
        if waiting := next((run for run in own if run.is_active and run.awaited), None):
            text += f" {awaited_text(waiting)}"
        question = Question(parent, tr("A run is in progress"), text, tr("Go On in the Background"))
        question.offer(tr("Pause and Close"))
        if not await accepted(question):
            return False
        if not question.took_alternative:
            return True
    if owed := next((run for run in own if run.status is JobStatus.PAUSED and run.awaited), None):
        title = tr("“{run}” is waiting for results", run=owed.name)
        if not await accepted(Question(parent, title, awaited_text(owed), tr("Close Anyway"))):
            return False
    await backend.end_jobs([job.id for job in running], JobStatus.PAUSED)
    return True
