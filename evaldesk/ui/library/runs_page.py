"""The list of runs."""

from typing import TYPE_CHECKING

from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.runs import Run
from evaldesk.domain.text.normalization import composed
from evaldesk.presentation.wording import (
    cost_text,
    duration_text,
    moment_text,
    pass_rate_text,
    source_text,
    status_text,
)
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.library.run_actions import RunActions
from evaldesk.ui.page import Destination, Offer, Page
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import SearchBox
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.layouts import Views, column, panel
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow

if TYPE_CHECKING:
    from evaldesk.ui.charts.trend import Trend


class RunsPage(Page):
    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__(backend, commands)
        self._actions = RunActions(self)
        self.title.setText(tr("Runs"))
        self.search = SearchBox(tr("Search runs"))
        self.search.settled.connect(self._list)
        self.table = Table(tr("Runs"))
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.table.set_empty_text(tr("Nothing matches."))
        self.search.lead_to(self.table)
        self.trend: Trend | None = None
        self._listing = column(self.table, spacing=12)
        self._listing.setStretch(0, 1)
        self.table.current_changed.connect(self._show_trend)
        menu = (
            "compare",
            "open_experiment",
            "evaluate",
            "resume",
            "retry_errors",
            "rescore",
            "stop",
            "export",
            "rename_run",
            "delete_run",
        )
        self.table.addActions([commands.actions[command_id] for command_id in menu])
        self.table.activated.connect(self._open)
        self.table.selection_changed.connect(self.offers_changed)
        self.empty = EmptyState(
            "chart-bar",
            tr("No runs yet"),
            tr("Open a dataset and press Evaluate."),
            commands.button("go_datasets", tr("Choose a Dataset"), kind="primary"),
            commands.button("import_run", tr("Import a DeepEval Run")),
        )
        self._views = Views(panel(self._listing), self.empty)
        self._compare = commands.button("compare", tr("Compare"), "git-diff", "primary")
        self.arrange(
            [self.search, self.more_button("import_run", "export", "rename_run", "-", "delete_run"), self._compare],
            self._views,
        )
        backend.runs_changed.connect(self._list)

    def arrive(self, destination: Destination) -> None:
        super().arrive(destination)
        self._list()
        self.table.setFocus()

    def offers(self) -> dict[str, Offer]:
        chosen = self.table.selected_keys()
        return self._actions.offers(self.backend.runs.get(chosen[0]) if len(chosen) == 1 else None) | {
            "find": Offer(self.search.setFocus),
            "compare": Offer(self._open_comparison, "" if len(chosen) > 1 else tr("Select two runs or more.")),
        }

    def _list(self) -> None:
        needle = composed(self.search.query()).casefold()
        runs = [
            run
            for run in self.backend.runs.values()
            if needle in f"{run.name}\n{run.dataset_name}\n{run.source}".casefold()
        ]
        columns = [
            Column(tr("Name"), 16, grows=True),
            Column(tr("Dataset"), 12, grows=True),
            Column(tr("Source"), 14, grows=True),
            Column(tr("Status"), 12, is_badge=True),
            Column(tr("Pass rate"), 16, alignment=RIGHT),
            Column(tr("Passed"), 13, alignment=RIGHT),
            Column(tr("Time"), 7, alignment=RIGHT),
            Column(tr("Cost of outputs"), 7, alignment=RIGHT, wraps=True),
            Column(tr("Cost of scoring"), 7, alignment=RIGHT, wraps=True),
            Column(tr("Started"), 16),
        ]
        is_shared = self.backend.workspace.is_shared
        if is_shared:
            columns.append(Column(tr("Creator"), 8))
        self.table.rows.show_rows(columns, {run.id: _row(run, is_shared) for run in runs})
        self.subtitle.setText(
            trn(
                "{n} run. Select two to compare them, or more to rank them.",
                "{n} runs. Select two to compare them, or more to rank them.",
                len(runs),
            )
        )
        self._views.setCurrentIndex(0 if self.backend.runs else 1)
        if runs and self.table.current_key() is None:
            self.table.select_position(0)
        self._show_trend()
        for part in (self.search, self._compare, self.subtitle):
            part.setVisible(bool(self.backend.runs))

    def _show_trend(self) -> None:
        """Chart the pass rates of the runs on this one's dataset that were scored alike."""
        current = self.backend.runs.get(self.table.current_key() or 0)
        finished = [
            run
            for run in self.backend.runs.values()
            if current
            and (run.dataset_id, run.scoring_key) == (current.dataset_id, current.scoring_key)
            and run.has_pass_rate
        ]
        if len(finished) > 1 and not self.isHidden():
            if not self.trend:
                from evaldesk.ui.charts import trend

                self.trend = trend.Trend()
                self.trend.clicked.connect(self._open_run)
                self._listing.addWidget(self.trend)
            self.trend.present(finished[::-1])
        if self.trend:
            self.trend.setVisible(len(finished) > 1)

    def _open_run(self, run_id: int) -> None:
        self.navigate.emit(Destination("run", run_id))

    def _open(self) -> None:
        self.navigate.emit(Destination("run", self.table.current_key()))

    @task
    async def _open_comparison(self) -> None:
        from evaldesk.services.results.experiments import rank_together

        run_ids = sorted(self.table.selected_keys())
        if len(run_ids) == 2:
            older, newer = run_ids
            self.navigate.emit(Destination("run", newer, older))
        else:
            self.navigate.emit(Destination("experiment", await self.backend.call(rank_together, run_ids)))


def _row(run: Run, with_creator: bool) -> TableRow:
    return TableRow(
        [
            run.name,
            run.dataset_name,
            (source_text(run), "muted"),
            (trn("{n} error", "{n} errors", run.errored), "warning")
            if run.errored and run.status is JobStatus.COMPLETED
            else status_text(run.status),
            pass_rate_text(run) if run.has_pass_rate else ("–", "faint"),
            f"{run.passed:,} / {run.total:,}",
            (duration_text(run.job.active_seconds), "muted"),
            (cost_text(run.whole_cost), "muted"),
            (cost_text(run.whole_scoring_cost), "muted"),
            (moment_text(run.created_at), "muted"),
            *([(run.creator, "muted")] if with_creator else []),
        ]
    )
