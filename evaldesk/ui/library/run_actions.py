"""The commands on a run, which its own page and the list both offer."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject

from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.runs import MissingResults, Run
from evaldesk.services.results import runs
from evaldesk.services.workspace.access import why_not_editable
from evaldesk.ui.jobs.actions import resume, resume_or_start_anew
from evaldesk.ui.page import Destination, Offer, Page
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.dialogs import ConfirmKind, Question, accepted, ask_for_text, choose_file
from evaldesk.ui.widgets.table import table_filters


def result_filters(*, only_tables: bool) -> list[str]:
    tables = [*table_filters(), "JSON (*.json)"]
    return tables if only_tables else [tr("Report") + " (*.html)", *tables, "Markdown (*.md)", "JUnit (*.xml)"]


class RunActions(QObject):
    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._page = page
        self._backend = page.backend

    def obstacle_to_changing(self, run: Run) -> str:
        if reason := why_not_editable(self._backend.workspace, run.name, run.creator):
            return reason
        # A variant that has ended cannot go on while its experiment does.
        going = self._backend.jobs.get(run.job.parent_id or run.id, run.job)
        return tr("The run “{run}” is still going. Stop it first.", run=going.name) if going.is_active else ""

    def offers(self, run: Run | None) -> dict[str, Offer]:
        if run is None:
            return {}
        ended = "" if run.is_active else tr("The run is not going.")
        obstacle = self.obstacle_to_changing(run)
        not_owner = why_not_editable(self._backend.workspace, run.name, run.creator)
        is_live = any(dataset.id == run.dataset_id for dataset in self._backend.live_datasets())
        experiment = self._backend.experiment_with(run.id)
        completed = tr("The run is complete.") if run.status is JobStatus.COMPLETED else ""
        return {
            "evaluate": Offer(
                partial(self._evaluate_again, run),
                "" if is_live else tr("The dataset does not exist, or is in the trash."),
            ),
            "pause": Offer(partial(self._end, run, JobStatus.PAUSED), ended),
            "stop": Offer(partial(self._end, run, JobStatus.CANCELLED), ended),
            "resume": Offer(partial(self._resume, run, False), obstacle or completed),
            "retry_errors": Offer(
                partial(self._resume, run, True), obstacle or ("" if run.with_errors else tr("No case erred."))
            ),
            "stop_waiting": Offer(
                partial(self._stop_waiting, run),
                not_owner or ("" if run.awaited else tr("No agent owes this run a result.")),
            ),
            "rescore": Offer(partial(self._rescore, run), "" if run.done else tr("Not evaluated yet.")),
            "open_experiment": Offer(
                partial(self._page.navigate.emit, Destination("experiment", experiment.id if experiment else None)),
                "" if experiment else tr("The run is in no experiment."),
            ),
            "export": Offer(partial(self.export, run, None)),
            "rename_run": Offer(partial(self._rename, run), not_owner),
            "delete_run": Offer(partial(self._delete, run), obstacle),
        }

    @task
    async def export(self, run: Run, case_ids: Sequence[int] | None) -> None:
        from evaldesk.services.results.exports import export_run

        if path := await choose_file(
            self._page, tr("Export"), result_filters(only_tables=case_ids is not None), run.name
        ):
            await self._page.call_with_progress(
                tr("Exporting…"),
                export_run,
                run.id,
                path,
                case_ids,
                cases=run.total,
            )
            self._page.report_export(path)

    @task
    async def export_comparison(self, a: Run, b: Run, rows: Sequence[int] | None) -> None:
        from evaldesk.services.results.exports import export_comparison

        filters = result_filters(only_tables=rows is not None)
        if path := await choose_file(self._page, tr("Export"), filters, f"{a.name} - {b.name}"):
            await self._page.call_with_progress(
                tr("Exporting…"), export_comparison, a.id, b.id, path, rows, cases=b.total
            )
            self._page.report_export(path)

    @task
    async def _end(self, run: Run, status: JobStatus) -> None:
        if run.creator != self._backend.workspace.user:
            text = tr("“{run}” belongs to {creator}, who can resume it later.", run=run.name, creator=run.creator)
            if not await accepted(
                Question(self._page, tr("End someone else's run?"), text, tr("Stop"), ConfirmKind.DESTRUCTIVE)
            ):
                return
        elif status is JobStatus.CANCELLED and run.awaited:
            text = trn(
                "The agent still owes {n} result, and will get HTTP 409 for what it posts. Those results are "
                "kept, and scored only if you resume.",
                "The agent still owes {n} results, and will get HTTP 409 for what it posts. Those results are "
                "kept, and scored only if you resume.",
                run.awaited,
            )
            question = Question(self._page, tr("Stop the run?"), text, tr("Stop"), ConfirmKind.DESTRUCTIVE)
            question.offer(tr("Pause"))
            if not await accepted(question):
                return
            status = JobStatus.PAUSED if question.took_alternative else status
        await self._backend.end_jobs([run.id], status)

    @task
    async def _stop_waiting(self, run: Run) -> None:
        text = tr(
            "Sending them again makes the agent do the work again, under new ids. Either way, a late result for "
            "the old request is refused."
        )
        title = trn("{n} result is missing", "{n} results are missing", run.awaited)
        question = Question(self._page, title, text, tr("Send Again"))
        question.offer(tr("Count as Errors"))
        if await accepted(question):
            missing = MissingResults.GIVE_UP if question.took_alternative else MissingResults.RESEND
            await self._backend.end_jobs([run.id], JobStatus.PAUSED)
            await resume(self._page, self._backend, run.job, False, missing)

    @task
    async def _resume(self, run: Run, retry_errors: bool) -> None:
        await resume_or_start_anew(self._page, run.job, retry_errors, partial(self._evaluate_again, run))

    @task
    async def _evaluate_again(self, run: Run) -> None:
        from evaldesk.ui.wizard.opening import evaluate_again

        if await self._page.settle() and (job_id := await evaluate_again(self._page, self._backend, run)):
            self._page.navigate.emit(Destination("job", job_id))

    @task
    async def _rescore(self, run: Run) -> None:
        from evaldesk.ui.wizard.rescore_dialog import rescore_with_dialog

        if run_id := await rescore_with_dialog(self._page, self._backend, run):
            self._page.navigate.emit(Destination("run", run_id))

    @task
    async def bring_up_to_date(self, run: Run) -> None:
        """Re-score it with today's version of its own metrics."""
        from evaldesk.ui.wizard.rescore_dialog import rescore_like

        self._page.navigate.emit(Destination("run", await rescore_like(self._page, self._backend, run, run)))

    @task
    async def _rename(self, run: Run) -> None:
        if (name := await ask_for_text(self._page, tr("Rename run"), run.name, tr("Rename"))) is not None:
            await self._backend.call(runs.rename_run, run.id, name)
            await self._backend.refresh()

    @task
    async def _delete(self, run: Run) -> None:
        from evaldesk.services.results.pairwise import is_judged_in_pairs

        text = tr("The outputs and scores of “{run}” will be deleted for good.", run=run.name)
        if await self._backend.call(is_judged_in_pairs, run.id):
            text += " " + tr("So will the verdicts of all pairwise judging that it took part in.")
        if await accepted(Question(self._page, tr("Delete this run?"), text, tr("Delete"), ConfirmKind.DESTRUCTIVE)):
            await self._backend.call(runs.delete_run, run.id)
            self._page.navigate.emit(Destination("runs"))
