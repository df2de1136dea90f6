"""The one place that shows every job that is going, or that its spending cap holds."""

from functools import partial

from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import KIND_TITLES, Job
from evaldesk.presentation.job_wording import calls_text, progress_text, spent_money_text
from evaldesk.presentation.wording import status_text
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.jobs.actions import pause_job
from evaldesk.ui.page import Destination, Offer, Page
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.layouts import Views
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow


class JobsPage(Page):
    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__(backend, commands)
        self.title.setText(tr("Jobs"))
        self.subtitle.setText(tr("Long work goes on when you leave this page. Open a job to see its results."))
        self.table = Table(tr("Jobs"))
        self.table.activated.connect(self._open)
        self.table.current_changed.connect(self.offers_changed)
        self.table.addAction(commands.actions["pause"])
        self.empty = EmptyState(
            "play-circle",
            tr("No job is going"),
            tr("A run shows here while it goes, whoever started it."),
            commands.button("go_runs", tr("Show Runs")),
        )
        self._views = Views(self.table, self.empty)
        self.arrange([commands.button("pause", tr("Pause"), "pause")], self._views)
        backend.jobs_changed.connect(self._list)

    def arrive(self, destination: Destination) -> None:
        super().arrive(destination)
        self._list()
        self.table.setFocus()

    def offers(self) -> dict[str, Offer]:
        job = self.backend.jobs.get(self.table.current_key() or 0)
        if job is None or not job.is_active:
            return {}
        return {"pause": Offer(partial(self._pause, job))}

    def _list(self) -> None:
        if self.isHidden():
            return
        jobs = [
            job for job in self.backend.jobs.values() if (job.is_active or job.is_held_by_cap) and not job.parent_id
        ]
        columns = [
            Column(tr("Name"), 16, grows=True),
            Column(tr("Kind"), 10),
            Column(tr("Status"), 13, is_badge=True),
            Column(tr("Progress"), 24, grows=True),
            Column(tr("Calls"), 12, alignment=RIGHT),
            Column(tr("Cost"), 14, alignment=RIGHT),
            Column(tr("Note"), 22, grows=True),
        ]
        was_empty = not self.table.rows.keys
        self.table.rows.show_rows(columns, {job.id: self._row(job) for job in jobs})
        self._views.setCurrentWidget(self.table if jobs else self.empty)
        # When the chosen job leaves the list, a second press of Pause must not reach another.
        if jobs and was_empty:
            self.table.select_position(0)
        self.offers_changed.emit()

    def _row(self, job: Job) -> TableRow:
        return TableRow(
            [
                job.title_for(self.backend.workspace.user),
                (tr(KIND_TITLES[job.kind]), "muted"),
                status_text(job.status),
                progress_text(job, self.backend.seconds_left(job)),
                calls_text(job),
                spent_money_text(job),
                (job.message, "muted"),
            ]
        )

    def _open(self) -> None:
        if job := self.backend.jobs.get(self.table.current_key() or 0):
            self.navigate.emit(Destination("job", job.id))

    @task
    async def _pause(self, job: Job) -> None:
        await pause_job(self, job)
