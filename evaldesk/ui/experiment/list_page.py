"""The list of experiments."""

from evaldesk.domain.experiments import Experiment
from evaldesk.domain.i18n import tr
from evaldesk.presentation.job_wording import spent_money_text
from evaldesk.presentation.wording import moment_text, status_text
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.experiment.actions import ExperimentActions
from evaldesk.ui.page import Destination, Offer, Page
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.layouts import Views
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow


class ExperimentsPage(Page):
    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__(backend, commands)
        self._actions = ExperimentActions(self)
        self.title.setText(tr("Experiments"))
        self.subtitle.setText(tr("Several prompts, models or apps on the same cases, ranked."))
        self.table = Table(tr("Experiments"))
        self.table.activated.connect(self._open)
        self.table.current_changed.connect(self.offers_changed)
        menu = "open_experiment", "resume", "add_variant", "rename_experiment", "delete_experiment"
        self.table.addActions([commands.actions[command_id] for command_id in menu])
        self.empty = EmptyState(
            "flask",
            tr("No experiments yet"),
            tr("Open a dataset, press Evaluate and choose Several variants. Or select three runs and compare them."),
            commands.button("go_datasets", tr("Choose a Dataset"), kind="primary"),
        )
        self._views = Views(self.table, self.empty)
        self._open_button = commands.button("open_experiment", tr("Open the Leaderboard"), "trophy", "primary")
        self._more = self.more_button(*menu[1:])
        self.arrange([self._more, self._open_button], self._views)
        backend.runs_changed.connect(self._list)

    def arrive(self, destination: Destination) -> None:
        super().arrive(destination)
        self._list()
        self.table.setFocus()

    def offers(self) -> dict[str, Offer]:
        experiment = self.backend.experiments.get(self.table.current_key() or 0)
        return self._actions.offers(experiment) | ({"open_experiment": Offer(self._open)} if experiment else {})

    def _list(self) -> None:
        if self.isHidden():
            return
        experiments = self.backend.experiments
        columns = [
            Column(tr("Name"), 20, grows=True),
            Column(tr("Dataset"), 14, grows=True),
            Column(tr("Variants"), 28, grows=True),
            Column(tr("Status"), 12, is_badge=True),
            Column(tr("Cost"), 12, alignment=RIGHT),
            Column(tr("Started"), 16),
        ]
        self.table.rows.show_rows(columns, {each.id: self._row(each) for each in experiments.values()})
        self._views.setCurrentWidget(self.table if experiments else self.empty)
        for part in (self._more, self._open_button):
            part.setVisible(bool(experiments))
        if experiments and self.table.current_key() is None:
            self.table.select_position(0)

    def _row(self, experiment: Experiment) -> TableRow:
        job = experiment.job
        runs = self.backend.runs_of(experiment)
        return TableRow(
            [
                job.title_for(self.backend.workspace.user),
                runs[0].dataset_name if runs else "",
                (", ".join(run.name for run in runs), "muted"),
                status_text(job.status),
                (spent_money_text(job), "muted"),
                (moment_text(runs[0].created_at) if runs else "", "muted"),
            ]
        )

    def _open(self) -> None:
        self.navigate.emit(Destination("experiment", self.table.current_key()))
