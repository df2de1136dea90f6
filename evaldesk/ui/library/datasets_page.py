"""The first page, which lists the datasets with the next step on each, and the trash."""

from PySide6.QtWidgets import QWidget

from evaldesk.domain.datasets import Dataset
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.runs import Run
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.wording import moment_text, pass_rate_text
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.library.dataset_actions import DatasetActions
from evaldesk.ui.library.dataset_dialog import scope_text
from evaldesk.ui.library.next_step import NextStep, next_step
from evaldesk.ui.page import Destination, Offer, Page
from evaldesk.ui.widgets.basics import ElidedLabel, button
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.layouts import Views, column, filled_row, panel
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow


class DatasetsPage(Page):
    def __init__(self, backend: Backend, commands: Commands, *, shows_trash: bool) -> None:
        super().__init__(backend, commands)
        self._shows_trash = shows_trash
        self._actions = DatasetActions(self)
        self.title.setText(tr("Trash") if shows_trash else tr("Datasets"))
        self.table = Table(self.title.text())
        self.table.set_empty_text(tr("Loading…"))
        self.table.activated.connect(self._open)
        self.table.selection_changed.connect(self.offers_changed)
        buttons: list[QWidget]
        if shows_trash:
            menu = ["restore", "take_ownership", "erase_dataset"]
            buttons = [
                commands.button("erase_dataset", tr("Delete for Good…"), "trash"),
                commands.button("restore", tr("Restore"), "arrow-counter-clockwise", "primary"),
            ]
            self.empty = EmptyState(
                "trash",
                tr("The trash is empty"),
                tr("Datasets that you delete wait here, and can be restored."),
                commands.button("go_datasets", tr("Back to Datasets")),
            )
        else:
            menu = ["evaluate", "export", "edit_dataset", "duplicate", "copy_dataset", "take_ownership", "trash"]
            buttons = [
                commands.button("new_dataset", tr("New"), "plus"),
                commands.button("import", tr("Import"), "upload-simple", "primary"),
            ]
            self.empty = EmptyState(
                "stack",
                tr("Start with your questions"),
                tr("Import a CSV, Excel or JSON file of questions and reference answers, or drop one here."),
                commands.button("import", tr("Import a File"), "upload-simple", "primary"),
                commands.button("new_dataset", tr("Start Empty")),
                commands.button("demo", tr("Open the Demo")),
            )
        self._buttons = buttons
        self.table.addActions([commands.actions[command_id] for command_id in menu])
        self._views = Views(self.table, self.empty)
        self._step: NextStep | None = None
        self._chosen_name = ElidedLabel("heading")
        self.standing = ElidedLabel("muted")
        self.step_button = button("", self._take_step, icon="arrow-right")
        card = filled_row(column(self._chosen_name, self.standing, spacing=2), self.step_button)
        card.setContentsMargins(16, 12, 16, 12)
        self._step_card = panel(card, "card")
        self.table.current_changed.connect(self._show_step)
        self.arrange(buttons, self._step_card, self._views)
        self._step_card.hide()
        backend.datasets_changed.connect(self._list)
        backend.runs_changed.connect(self._list)

    def arrive(self, destination: Destination) -> None:
        super().arrive(destination)
        self._list()
        self.table.setFocus()
        if trashed := self.backend.datasets.get(destination.detail or 0):
            restore = self._actions.offers(trashed).get("restore")
            self.notice.say(
                tr("Moved “{name}” to the trash.", name=trashed.name), action=restore and (tr("Restore"), restore.run)
            )

    def offers(self) -> dict[str, Offer]:
        return self._actions.offers(self.backend.datasets.get(self.table.current_key() or 0))

    def _list(self) -> None:
        if not self.backend.is_loaded:
            return
        datasets = [
            dataset for dataset in self.backend.datasets.values() if bool(dataset.deleted_at) == self._shows_trash
        ]
        datasets.sort(key=lambda dataset: dataset.deleted_at or dataset.updated_at, reverse=True)
        columns = [
            Column(tr("Name"), 16, grows=True),
            Column(tr("Description"), 16, grows=True),
            Column(tr("Cases"), 8, alignment=RIGHT),
            Column(tr("Last pass rate"), 16, alignment=RIGHT),
            Column(tr("Scored by"), 12, grows=True),
            Column(tr("Scope"), 10),
            Column(tr("Creator"), 10),
            Column(tr("Deleted") if self._shows_trash else tr("Changed"), 16),
        ]
        self.table.rows.show_rows(columns, {dataset.id: self._row(dataset) for dataset in datasets})
        if datasets and self.table.current_key() is None:
            self.table.select_position(0)
        self.subtitle.setText(trn("{n} dataset", "{n} datasets", len(datasets)))
        self._views.setCurrentWidget(self.table if datasets else self.empty)
        for made in self._buttons:
            made.setVisible(bool(datasets))
        self._show_step()

    def _show_step(self) -> None:
        dataset = None if self._shows_trash else self.backend.datasets.get(self.table.current_key() or 0)
        self._step_card.setVisible(dataset is not None)
        if dataset:
            self._step = next_step(self.backend, dataset)
            self._chosen_name.setText(dataset.name)
            self.standing.setText(self._step.standing)
            self.step_button.setText(self._step.title)

    def _take_step(self) -> None:
        if self._step and self._step.place:
            self.navigate.emit(self._step.place)
        else:
            self.commands.actions["evaluate"].trigger()

    def _row(self, dataset: Dataset) -> TableRow:
        finished = (run for run in self.backend.runs.values() if run.dataset_id == dataset.id and run.has_pass_rate)
        last = next(finished, None)
        details = (scope_text(dataset.scope), dataset.creator, moment_text(dataset.deleted_at or dataset.updated_at))
        return TableRow(
            [
                dataset.name,
                (one_line(dataset.description), "muted"),
                f"{dataset.total_cases:,}",
                pass_rate_text(last) if last else ("–", "faint"),
                (_scored_by(last) if last else "", "muted"),
                *((text, "muted") for text in details),
            ]
        )

    def _open(self) -> None:
        if not self._shows_trash:
            self.navigate.emit(Destination("dataset", self.table.current_key()))


def _scored_by(run: Run) -> str:
    # Only now, since the first window should not wait for the metrics.
    from evaldesk.metrics.registry import metric_title

    return ", ".join(map(metric_title, run.scored_by))
