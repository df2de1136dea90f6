"""The A|B Regression tab: the verdict first, and the cases, charts, slices and set-up behind it."""

import asyncio
from functools import cached_property

import numpy as np
from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from evaldesk.analysis.comparison import Numbers
from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.i18n import tr
from evaldesk.domain.items import Item
from evaldesk.domain.runs import ResultFilter, Run
from evaldesk.metrics.comparability import is_imported
from evaldesk.services.results.comparisons import compare_runs, is_large
from evaldesk.services.results.figure_tables import slice_shift_table
from evaldesk.services.results.reports import RunReport, run_report, slice_name
from evaldesk.services.results.run_comparison import RunComparison
from evaldesk.services.results.runs import result_ids
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.compare.chart_view import ChartView
from evaldesk.ui.compare.pair_view import PairView
from evaldesk.ui.compare.regression_dialog import RegressionTestDialog, run_choice
from evaldesk.ui.compare.saved_tests import SavedTests
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button, combo, icon_button, label, set_choices, set_tone
from evaldesk.ui.widgets.chips import Segments
from evaldesk.ui.widgets.dialogs import accepted
from evaldesk.ui.widgets.diffs import merged_diff
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.layouts import STRETCH, Views, below_tabs, column, filled_row, panel, row
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.wizard.rescore_dialog import rescore_like


class CompareTab(QWidget):
    pair_chosen = Signal(int, int)
    """A baseline's id, and the id of the run to show against it."""

    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__()
        self._backend = backend
        self._run: Run | None = None
        self._baseline_id: int | None = None
        self._compared: tuple[object, ...] = ()
        self._new_test: Item | None = None
        self.comparison: RunComparison | None = None
        self._rescores_b = False
        self._reports: list[RunReport] = []
        self.pairs, self._chart_holder, self.saved = PairView(backend), panel(column()), SavedTests(backend)
        self.slices, self.setup = Table(tr("Slices")), ReadingPane(tr("Set-up"))
        self.slices.set_empty_text(
            tr("Tag the cases, or add a column of categories, to see which kinds of case moved.")
        )
        self.views = Segments(
            {
                tr("Cases"): self.pairs,
                tr("Charts"): self._chart_holder,
                tr("Slices"): self.slices,
                tr("Set-up"): self.setup,
                tr("Tests"): self.saved,
            }
        )
        self._body = panel(
            column(
                self._verdict_card(commands), row(self.views, STRETCH, self.pairs.filters), self.views.stack, spacing=8
            )
        )
        self.empty = EmptyState(
            "git-diff",
            tr("Nothing to compare with yet"),
            tr("Change your app or prompt, evaluate this dataset again, and see here what got better or worse."),
            commands.button("evaluate", tr("Evaluate Again"), "play"),
        )
        self._states = Views(self._body, self.empty)
        self.setLayout(below_tabs(self._states))
        self.views.stack.currentChanged.connect(self._present_view)
        self.slices.clicked.connect(self._show_slice)
        self.slices.activated.connect(self._show_slice)
        self.saved.pair_chosen.connect(self.pair_chosen)

    @cached_property
    def charts(self) -> ChartView:
        """Made when first shown, since its three plots would stall the opening of a run."""
        charts, layout = ChartView(), self._chart_holder.layout()
        assert layout
        layout.addWidget(charts)
        charts.rows_wanted.connect(self._show_rows)
        return charts

    def set_baseline(self, run_id: int | None) -> None:
        self._baseline_id = run_id
        self.views.choose(self.saved if self._new_test and len(self._new_test.body["candidates"]) > 1 else self.pairs)

    def present(self, run: Run) -> None:
        self._run = run
        others = [other for other in self._backend.runs.values() if other.id != run.id]
        # The likeliest baseline is a saved test's, or else the latest finished run on the same dataset, scored alike.
        tested = {test.body["baseline"] for test in self.saved.of_run(run)}
        others.sort(
            key=lambda other: (
                other.uuid not in tested,
                other.dataset_id != run.dataset_id,
                not other.has_pass_rate,
                other.scoring_key != run.scoring_key,
                other.id > run.id,
            )
        )
        set_choices(self.baseline, [("A: " + run_choice(other, run), other.id) for other in others], self._baseline_id)
        self._states.setCurrentWidget(self._body if others else self.empty)
        if others:
            self._choose_baseline()

    def forget(self) -> None:
        """The next look compares afresh."""
        self._compared = ()

    def step_to_regression(self, step: int) -> None:
        self.views.choose(self.pairs)
        self.pairs.step_to_regression(step)

    @task
    async def new_test(self) -> None:
        assert self._run
        dialog = RegressionTestDialog(self, self._backend, self._run, self._baseline_id)
        if await accepted(dialog) and (test := dialog.saved):
            ids = {run.uuid: run.id for run in self._backend.runs.values()}
            self._new_test = test
            shown = self._run.uuid if self._run.uuid in test.body["candidates"] else test.body["candidates"][0]
            self.pair_chosen.emit(ids[test.body["baseline"]], ids[shown])

    def _verdict_card(self, commands: Commands) -> QWidget:
        self.baseline = combo(tr("Baseline (A)"))
        self.baseline.setMinimumContentsLength(33)
        self.baseline.activated.connect(self._choose_baseline)
        self.swap = icon_button("arrows-left-right", tr("Swap A and B"), self._swap, kind="")
        self.headline = label(kind="heading", wrap=True)
        self.evidence = label(kind="muted", wrap=True)
        self.warnings = label(wrap=True)
        set_tone(self.warnings, "warning")
        self.rescore = button(tr("Re-score A Like B"), self._rescore, kind="link")
        new = commands.button("new_regression_test", tr("New Regression Test"), "plus", "quiet")
        head = filled_row(self.headline, self.baseline, self.swap, new)
        layout = column(head, self.evidence, self.warnings, row(self.rescore, STRETCH), spacing=2)
        layout.setContentsMargins(16, 8, 8, 8)
        self.rescore.hide()
        card = panel(layout, "card")
        card.setSizePolicy(card.sizePolicy().horizontalPolicy(), card.sizePolicy().Policy.Maximum)
        return card

    def _choose_baseline(self) -> None:
        self._baseline_id = self.baseline.currentData()
        if self._run and (baseline := self._backend.runs.get(self._baseline_id or 0)):
            state = tuple(
                (run.id, run.name, run.status, 0 if run.is_active else run.with_errors) for run in (baseline, self._run)
            )
            if state != self._compared:
                self._compared = state
                self._compare(baseline, self._run)
            elif self._new_test:
                self._present_view()

    @latest_task
    async def _compare(self, a: Run, b: Run) -> None:
        self.comparison = None
        self.pairs.present(None)
        self.headline.setText(tr("Comparing…"))
        set_tone(self.headline, "muted")
        for part in (self.evidence, self.warnings, self.rescore):
            part.hide()
        try:
            comparison = await self._backend.abandonable_work(compare_runs, a.id, b.id, large=is_large(a, b))
            self._reports = [await self._backend.call(run_report, run.id) for run in (a, b)]
        except EvaldeskError as error:
            self.forget()
            self.headline.setText(str(error))
            set_tone(self.headline, "bad")
            return
        self.comparison = comparison
        self.headline.setText(comparison.headline)
        set_tone(self.headline, comparison.headline_tone)
        for part, text in (
            (self.evidence, f"{comparison.flips} {comparison.evidence}" * bool(comparison.result.decided)),
            (self.warnings, "\n".join(comparison.warnings)),
        ):
            part.setText(text)
            part.setVisible(bool(text))
        self._offer_rescoring(comparison)
        self.pairs.present(comparison, self._reports)
        self._present_view()

    @latest_task
    async def _present_view(self) -> None:
        view, comparison = self.views.stack.currentWidget(), self.comparison
        self.pairs.filters.setVisible(view is self.pairs)
        if not comparison:
            return
        if view is self._chart_holder:
            self.charts.present(comparison)
        elif view is self.slices:
            self.slices.show_grid(slice_shift_table(comparison), (16, 8, 8, 8, 9, 16))
        elif view is self.saved:
            self.saved.present(comparison.b, self._new_test)
        elif view is self.setup:
            sections = await asyncio.to_thread(
                lambda: [Section(each.title, merged_diff(each.a, each.b)) for each in comparison.setup]
            )
            self.setup.present(sections or [Section(tr("The two runs were set up alike."))])
        self._new_test = None

    def _show_rows(self, wanted: tuple[str, Numbers]) -> None:
        self.pairs.narrow(*wanted)
        self.views.choose(self.pairs)

    @task
    async def _show_slice(self, index: QModelIndex) -> None:
        if comparison := self.comparison:
            key, value = comparison.slices[index.row()][:2]
            case_ids = await self._backend.call(result_ids, comparison.b.id, ResultFilter(group=(key, value)))
            self._show_rows((slice_name(key, value), np.flatnonzero(np.isin(comparison.result.case_ids[1], case_ids))))

    def _swap(self) -> None:
        if self._run and self._baseline_id:
            self.pair_chosen.emit(self._run.id, self._baseline_id)

    def _offer_rescoring(self, comparison: RunComparison) -> None:
        """The run that is behind gets the other's scoring: one from DeepEval, or by earlier metrics, or else A."""
        a, b = self._reports
        can_lead = [not is_imported(report.spec) for report in (a, b)]
        self._rescores_b = can_lead[0] and (not can_lead[1] or comparison.outdated == [b.run])
        self.rescore.setText(tr("Re-score B Like A") if self._rescores_b else tr("Re-score A Like B"))
        self.rescore.setVisible(bool(comparison.scored_differently) and any(can_lead))

    @task
    async def _rescore(self) -> None:
        a, b = (report.run for report in self._reports)
        self.rescore.setEnabled(False)
        try:
            if self._rescores_b:
                self.pair_chosen.emit(a.id, await rescore_like(self, self._backend, b, a))
            else:
                self.pair_chosen.emit(await rescore_like(self, self._backend, a, b), b.id)
        finally:
            if isValid(self):
                self.rescore.setEnabled(True)
