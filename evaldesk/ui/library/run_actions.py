"""The commands on a run, which its own page and the list both offer."""

from functools import partial

from PySide6.QtCore import QObject

from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.runs import Run, RunStatus
from evaldesk.services import runs
from evaldesk.ui.backend import MANY_CASES
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.dialogs import Question, accepted, ask_for_text, choose_file
from evaldesk.ui.widgets.job_dialog import run_job
from evaldesk.ui.widgets.page import Destination, Offer, Page


class RunActions(QObject):
    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._page, self._backend = page, page.backend

    def offers(self, run: Run | None) -> dict[str, Offer]:
        if run is None:
            return {}
        ended = "" if run.is_active else tr("The run has ended.")
        going = tr("The run “{run}” is still going. Stop it first.", run=run.name) if run.is_active else ""
        completed = tr("The run is complete.") if run.status is RunStatus.COMPLETED else ""
        return {
            "pause": Offer(partial(self._end, run, RunStatus.PAUSED), ended),
            "stop": Offer(partial(self._end, run, RunStatus.CANCELLED), ended),
            "resume": Offer(partial(self._resume, run), going or completed),
            "export": Offer(partial(self._export, run)),
            "rename_run": Offer(partial(self._rename, run)),
            "delete_run": Offer(partial(self._delete, run), going),
        }

    @task
    async def _end(self, run: Run, status: RunStatus) -> None:
        await self._backend.call(runs.request_end, run.id, status)
        await self._backend.until_ended([run.id])

    @task
    async def _resume(self, run: Run) -> None:
        from evaldesk.services.runner_process import launch_resume

        self._page.notice.hide()
        self._backend.launched_runs.add(await self._backend.call(launch_resume, run.id))
        await self._backend.refresh()

    @task
    async def _export(self, run: Run) -> None:
        if path := await choose_file(self._page, tr("Export"), ["JSON (*.json)"], run.name):
            await run_job(
                self._page, self._backend, tr("Exporting…"), runs.export_run, run.id, path, large=run.total > MANY_CASES
            )
            self._page.notice.say(
                trn("Exported {n} case to {file}", "Exported {n} cases to {file}", run.total, file=path), "good"
            )

    @task
    async def _rename(self, run: Run) -> None:
        if (name := await ask_for_text(self._page, tr("Rename run"), run.name, tr("Rename"))) is not None:
            await self._backend.call(runs.rename_run, run.id, name)
            await self._backend.refresh()

    @task
    async def _delete(self, run: Run) -> None:
        text = tr("The outputs and scores of “{run}” will be deleted for good.", run=run.name)
        if await accepted(Question(self._page, tr("Delete this run?"), text, tr("Delete"), "danger")):
            await self._backend.call(runs.delete_run, run.id)
            self._page.navigate.emit(Destination("runs"))
