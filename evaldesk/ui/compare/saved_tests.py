"""The saved regression tests that a run is part of, each candidate with its conclusion."""

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QWidget

from evaldesk.domain.comparisons import ComparisonTotals
from evaldesk.domain.i18n import tr
from evaldesk.domain.items import Item, ItemKind
from evaldesk.domain.runs import Run
from evaldesk.presentation.comparison_wording import conclusion_badge
from evaldesk.presentation.tones import Tone, TonedText
from evaldesk.presentation.wording import facts_text, pass_rate_text
from evaldesk.services.library.items import delete_item
from evaldesk.services.results.comparisons import compare_runs, is_large
from evaldesk.ui.backend import Backend
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button, combo, label, set_choices
from evaldesk.ui.widgets.layouts import STRETCH, column, row
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow


class SavedTests(QWidget):
    """Compares each candidate of the chosen test with its baseline, one after another."""

    pair_chosen = Signal(int, int)
    """The baseline's id, and the candidate's."""

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._baseline_id = 0
        self.tests = combo(tr("Regression test"))
        self.table = Table(tr("Regression test"))
        self.table.set_empty_text(tr("A regression test sets several runs against one baseline."))
        self.tests.setMinimumContentsLength(36)
        self.delete = button(tr("Delete"), self._delete, icon="trash", kind="quiet")
        self._baseline = label(kind="muted")
        self.tests.activated.connect(self._fill)
        self.table.clicked.connect(self._open)
        self.table.activated.connect(self._open)
        self.setLayout(column(row(self.tests, self.delete, STRETCH, self._baseline), self.table))

    def of_run(self, run: Run) -> list[Item]:
        """The saved tests that have the run as their baseline or as a candidate."""
        tests = self._backend.items_of(ItemKind.COMPARISON)
        return [test for test in tests if run.uuid in (test.body["baseline"], *test.body["candidates"])]

    def present(self, run: Run, chosen: Item | None = None) -> None:
        self._run = run
        choices = [(test.name, test.id) for test in self.of_run(run)] or [(tr("No saved test has this run"), 0)]
        set_choices(self.tests, choices, chosen.id if chosen else self.tests.currentData())
        self._fill()

    @latest_task
    async def _fill(self) -> None:
        test = self._backend.items.get(self.tests.currentData())
        self.delete.setEnabled(test is not None and test.creator == self._backend.workspace.user)
        runs = {run.uuid: run for run in self._backend.runs.values()}
        baseline = runs.get(test.body["baseline"]) if test else None
        if not test or not baseline:
            self._baseline.setText(tr("The run has been deleted.") if test else "")
            self.table.rows.show_rows(_columns(), {})
            return
        self._baseline_id = baseline.id
        self._baseline.setText(facts_text([f"A: {baseline.name}", pass_rate_text(baseline)]))
        candidates = [runs[uuid] for uuid in test.body["candidates"] if uuid in runs]
        rows = {run.id: TableRow([run.name, TonedText(tr("Comparing…"), Tone.MUTED)]) for run in candidates}
        self.table.rows.show_rows(_columns(), rows)
        for run in candidates:
            large = is_large(baseline, run)
            comparison = await self._backend.abandonable_work(compare_runs, baseline.id, run.id, large=large)
            rows[run.id] = _row(run, comparison.result)
            self.table.rows.show_rows(_columns(), rows)

    def _open(self, index: QModelIndex) -> None:
        self.pair_chosen.emit(self._baseline_id, self.table.rows.keys[index.row()])

    @task
    async def _delete(self) -> None:
        await self._backend.call(delete_item, self._backend.items[self.tests.currentData()])
        await self._backend.refresh()
        self.present(self._run)


def _columns() -> list[Column]:
    figure_titles = tr("Pass rate"), tr("Points"), tr("Pass → fail"), tr("Fail → pass")
    return [
        Column("B", 16, grows=True),
        Column(tr("Verdict"), 16, is_badge=True),
        *(Column(title, 10, alignment=RIGHT) for title in figure_titles),
    ]


def _row(candidate: Run, result: ComparisonTotals) -> TableRow:
    return TableRow(
        [
            candidate.name,
            conclusion_badge(result.conclusion),
            pass_rate_text(candidate),
            f"{result.measured.gap * 100:+.1f}",
            f"{result.pass_to_fail:,}",
            f"{result.fail_to_pass:,}",
        ]
    )
