"""Picks a baseline and the runs to set against it, and saves that as a regression test."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidgetItem, QWidget

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.items import Item, ItemKind
from evaldesk.domain.runs import Run
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.wording import facts_text, moment_text
from evaldesk.services.library.items import save_item
from evaldesk.ui.backend import Backend
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import PlainList, combo, set_choices
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.dialogs import Dialog
from evaldesk.ui.widgets.layouts import captioned, fit_on_screen

_LONGEST_DEFAULT_NAME = 150


def run_choice(other: Run, run: Run) -> str:
    """How a run reads in a list of those to compare `run` with. Its dataset is named only if it differs."""
    facts = [other.name]
    if other.dataset_id != run.dataset_id:
        facts.append(other.dataset_name)
    facts.append(moment_text(other.created_at))
    return facts_text(facts)


class RegressionTestDialog(Dialog):
    """Makes a regression test, which is in `saved` once the dialog is accepted."""

    def __init__(self, parent: QWidget, backend: Backend, run: Run, baseline_id: int | None) -> None:
        super().__init__(parent, tr("New regression test"), tr("Compare"))
        self._backend = backend
        self.saved: Item | None = None
        # Both lists hold these, in this order. Those of the same dataset come first.
        self._runs = sorted(backend.runs.values(), key=lambda other: other.dataset_id != run.dataset_id)
        self.baseline = combo(tr("Baseline (A)"))
        self.candidates = PlainList("checklist")
        self.name = LineEdit(tr("Named after the runs"))
        set_choices(self.baseline, [(run_choice(other, run), other.id) for other in self._runs], baseline_id)
        for other in self._runs:
            item = QListWidgetItem(run_choice(other, run), self.candidates)
            item.setCheckState(Qt.CheckState.Checked if other.id == run.id else Qt.CheckState.Unchecked)
        self.baseline.activated.connect(self._hide_baseline)
        self._hide_baseline()
        self.arrange(
            captioned(tr("Baseline (A)"), self.baseline),
            captioned(tr("Runs to set against it (B)"), self.candidates),
            captioned(tr("Name"), self.name),
        )
        fit_on_screen(self, 620, 520)

    @task
    async def submit(self) -> None:
        baseline = self._runs[self.baseline.currentIndex()]
        checked = [run for run in self._checked_runs() if run is not baseline]
        if not checked:
            raise InvalidInput(tr("Tick at least one run to set against the baseline."))
        candidate_names = ", ".join(run.name for run in checked)
        name = self.name.text().strip() or one_line(f"{baseline.name} | {candidate_names}", _LONGEST_DEFAULT_NAME)
        body = {"baseline": baseline.uuid, "candidates": [run.uuid for run in checked]}
        self.saved = await self._backend.call(save_item, ItemKind.COMPARISON, name, body)
        await self._backend.refresh()
        self.accept()

    def _checked_runs(self) -> list[Run]:
        return [
            run
            for position, run in enumerate(self._runs)
            if self.candidates.item(position).checkState() is Qt.CheckState.Checked
        ]

    def _hide_baseline(self) -> None:
        for position in range(self.candidates.count()):
            self.candidates.setRowHidden(position, position == self.baseline.currentIndex())
