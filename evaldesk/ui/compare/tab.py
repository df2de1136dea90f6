"""The A|B Regression tab: the conclusion first, and the cases, charts, slices and set-up behind it."""

import asyncio
from functools import cached_property, partial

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
from evaldesk.presentation.comparison_wording import conclusion_text, conclusion_tone, evidence_text, warning_texts
from evaldesk.presentation.run_wording import slice_name
from evaldesk.presentation.setup_wording import difference_text
from evaldesk.presentation.tones import Tone
from evaldesk.services.results.blind_review import blind_review
from evaldesk.services.results.comparisons import compare_runs, is_large
from evaldesk.services.results.figure_tables import slice_shift_table
from evaldesk.services.results.reports import RunReport, run_report
from evaldesk.services.results.run_comparison import RunComparison
from evaldesk.services.results.runs import result_ids
from evaldesk.services.results.settling import can_be_settled, open_in_comparison
from evaldesk.ui.commands import Commands
from evaldesk.ui.compare.chart_view import ChartView
from evaldesk.ui.compare.pair_view import PairView
from evaldesk.ui.compare.pairwise_dialog import judge_with_dialog
from evaldesk.ui.compare.pairwise_view import PairwiseView
from evaldesk.ui.compare.regression_dialog import RegressionTestDialog, run_choice
from evaldesk.ui.compare.saved_tests import SavedTests
from evaldesk.ui.grading.grading import Grading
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
    """Compares the page's run, B, with a baseline, A, that the user chooses."""

    pair_chosen = Signal(int, int)
    """A baseline's id, and the id of the run to show against it."""
    compared = Signal()

    def __init__(self, grading: Grading, commands: Commands) -> None:
        super().__init__()
        self._grading = grading
        self._backend = backend = grading.backend
        self._run: Run | None = None
        self._baseline_id: int | None = None
        self._compared: tuple[object, ...] = ()
        """The state of both runs when they were last compared."""
        self._grades: tuple[object, ...] = ()
        self._new_test: Item | None = None
        """A regression test that has been saved and not yet shown."""
        self.comparison: RunComparison | None = None
        self._rescores_b = False
        self._reports: list[RunReport] = []
        self.pairs = PairView(grading)
        self.preferences = PairwiseView(backend, commands)
        self._chart_holder = panel(column())
        self.saved = SavedTests(backend)
        self.slices = Table(tr("Slices"))
        self.setup = ReadingPane(tr("Set-up"))
        self.slices.set_empty_text(
            tr("Tag the cases, or add a column of categories, to see which kinds of case moved.")
        )
        self.views = Segments(
            {
                tr("Cases"): self.pairs,
                tr("Pairwise"): self.preferences,
                tr("Charts"): self._chart_holder,
                tr("Slices"): self.slices,
                tr("Set-up"): self.setup,
                tr("Tests"): self.saved,
            }
        )
        self._body = panel(
            column(
                self._conclusion_card(commands),
                row(
                    self.views,
                    commands.button("blind_review", tr("Blind A/B"), "eye-slash", "quiet"),
                    STRETCH,
                    self.pairs.filters,
                ),
                self.views.stack,
                spacing=8,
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
        self.views.stack.currentChanged.connect(self._follow_judging)
        backend.runs_changed.connect(self._follow_judging)
        self.slices.clicked.connect(self._show_slice)
        self.slices.activated.connect(self._show_slice)
        self.saved.pair_chosen.connect(self.pair_chosen)

    @cached_property
    def charts(self) -> ChartView:
        """The charts, made when first shown, since three plots would stall the opening of a run."""
        charts = ChartView()
        layout = self._chart_holder.layout()
        assert layout
        layout.addWidget(charts)
        charts.rows_wanted.connect(self._show_rows)
        return charts

    def set_baseline(self, run_id: int | None) -> None:
        self._baseline_id = run_id
        has_several_candidates = self._new_test and len(self._new_test.body["candidates"]) > 1
        self.views.choose(self.saved if has_several_candidates else self.pairs)

    def present(self, run: Run) -> None:
        self._run = run
        others = self._possible_baselines(run)
        set_choices(self.baseline, [("A: " + run_choice(other, run), other.id) for other in others], self._baseline_id)
        self._states.setCurrentWidget(self._body if others else self.empty)
        if others:
            self._choose_baseline()

    @task
    async def judge_in_pairs(self) -> None:
        baseline = self._backend.runs.get(self._baseline_id or 0)
        if self._run and baseline and await judge_with_dialog(self, self._backend, [baseline, self._run]):
            self.views.choose(self.preferences)

    @property
    def obstacle_to_settling(self) -> str:
        return "" if self.comparison and can_be_settled(self.comparison) else tr("No grade would change the result.")

    @task
    async def settle(self) -> None:
        from evaldesk.ui.grading.settle_dialog import SettleDialog

        if comparison := self.comparison:
            a, b = comparison.a, comparison.b
            ask = partial(self._backend.abandonable_work, open_in_comparison, a.id, b.id, large=is_large(a, b))
            await accepted(SettleDialog(self._grading, ask))
            await self._backend.refresh()

    @task
    async def review_blind(self) -> None:
        from evaldesk.ui.grading.blind_dialog import BlindDialog, tell_blind_result

        if run := self._run:
            page = self._grading.page
            review = await page.call_with_progress(
                tr("Comparing…"), blind_review, run.id, self._baseline_id, cases=run.total
            )
            if await accepted(BlindDialog(self, self._backend, review)):
                await tell_blind_result(self, self._backend, review)

    def _follow_judging(self) -> None:
        """Shows the newest pairwise judging of the two runs, whichever of them was its baseline."""
        if self._run and self.views.stack.currentWidget() is self.preferences:
            pair = {self._baseline_id, self._run.id}
            judgings = self._backend.pairwise.values()
            self.preferences.present(next((each for each in judgings if {each.a_id, each.b_id} == pair), None))

    def _possible_baselines(self, run: Run) -> list[Run]:
        """The other runs, with the likeliest baseline first.

        That is a saved test's, or else the latest earlier run that finished on the same dataset and was scored alike.
        """
        saved_baselines = {test.body["baseline"] for test in self.saved.of_run(run)}

        def drawbacks(other: Run) -> tuple[bool, ...]:
            return (
                other.uuid not in saved_baselines,
                other.dataset_id != run.dataset_id,
                not other.has_pass_rate,
                other.scoring_key != run.scoring_key,
                other.id > run.id,
            )

        return sorted((other for other in self._backend.runs.values() if other.id != run.id), key=drawbacks)

    def forget(self) -> None:
        """Makes the next `present` compare the runs afresh."""
        self._compared = ()

    def step_to_regression(self, step: int) -> None:
        self.views.choose(self.pairs)
        self.pairs.step_to_regression(step)

    @task
    async def new_test(self) -> None:
        """Asks for a new regression test, and then shows it."""
        assert self._run
        dialog = RegressionTestDialog(self, self._backend, self._run, self._baseline_id)
        if await accepted(dialog) and (test := dialog.saved):
            ids = {run.uuid: run.id for run in self._backend.runs.values()}
            self._new_test = test
            candidates = test.body["candidates"]
            shown = self._run.uuid if self._run.uuid in candidates else candidates[0]
            self.pair_chosen.emit(ids[test.body["baseline"]], ids[shown])

    def _conclusion_card(self, commands: Commands) -> QWidget:
        self.baseline = combo(tr("Baseline (A)"))
        self.baseline.setMinimumContentsLength(33)
        self.baseline.activated.connect(self._choose_baseline)
        self.swap = icon_button("arrows-left-right", tr("Swap A and B"), self._swap, kind="")
        self.headline = label(kind="heading", wrap=True)
        self.evidence = label(kind="muted", wrap=True)
        self.warnings = label(wrap=True)
        set_tone(self.warnings, Tone.WARNING)
        self.rescore = button(tr("Re-score A Like B"), self._rescore, kind="link")
        new = commands.button("new_regression_test", tr("New Regression Test"), "plus", "quiet")
        self.settles = commands.button("settle", tr("Settle This…"), kind="link")
        head = filled_row(self.headline, self.baseline, self.swap, new)
        remedies = filled_row(self.warnings, self.settles, self.rescore, spacing=16)
        layout = column(head, self.evidence, remedies, spacing=2)
        self.settles.hide()
        layout.setContentsMargins(16, 8, 8, 8)
        self.rescore.hide()
        card = panel(layout, "card")
        card.setSizePolicy(card.sizePolicy().horizontalPolicy(), card.sizePolicy().Policy.Maximum)
        return card

    def _choose_baseline(self) -> None:
        self._baseline_id = self.baseline.currentData()
        self._follow_judging()
        baseline = self._backend.runs.get(self._baseline_id or 0)
        if not self._run or not baseline:
            return
        state = _compared_state(baseline), _compared_state(self._run)
        grades = baseline.grades, self._run.grades
        if state != self._compared or grades != self._grades:
            keeps_place = state == self._compared and self.comparison is not None
            self._compared = state
            self._grades = grades
            self._compare(baseline, self._run, keeps_place=keeps_place)
        elif self._new_test:
            self._present_view()

    @latest_task
    async def _compare(self, a: Run, b: Run, *, keeps_place: bool) -> None:
        """After a grade it `keeps_place`: the list stays as it is while the runs are compared anew."""
        set_tone(self.headline, Tone.MUTED)
        if not keeps_place:
            self.comparison = None
            self.pairs.present(None)
            self.headline.setText(tr("Comparing…"))
            for part in (self.evidence, self.warnings, self.rescore, self.settles):
                part.hide()
        try:
            comparison = await self._backend.abandonable_work(compare_runs, a.id, b.id, large=is_large(a, b))
            self._reports = [await self._backend.call(run_report, run.id) for run in (a, b)]
        except EvaldeskError as error:
            self.forget()
            self.headline.setText(str(error))
            set_tone(self.headline, Tone.BAD)
            return
        self.comparison = comparison
        self._present_conclusion(comparison)
        self._offer_rescoring(comparison)
        self.settles.setVisible(can_be_settled(comparison))
        if keeps_place:
            self.pairs.follow_grades(comparison, self._reports)
        else:
            self.pairs.present(comparison, self._reports)
        self._present_view()
        self.compared.emit()

    def _present_conclusion(self, comparison: RunComparison) -> None:
        self.headline.setText(conclusion_text(comparison))
        set_tone(self.headline, conclusion_tone(comparison))
        evidence = evidence_text(comparison.result) if comparison.result.decided else ""
        warnings = " ".join(warning_texts(comparison))
        for part, text in ((self.evidence, evidence), (self.warnings, warnings)):
            part.setText(text)
            part.setVisible(bool(text))

    @latest_task
    async def _present_view(self) -> None:
        view = self.views.stack.currentWidget()
        comparison = self.comparison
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
            sections = await asyncio.to_thread(_setup_sections, comparison)
            self.setup.present(sections or [Section(tr("The two runs were set up alike."))])
        self._new_test = None

    def _show_rows(self, wanted: tuple[str, Numbers]) -> None:
        title, rows = wanted
        self.pairs.narrow(title, rows)
        self.views.choose(self.pairs)

    @task
    async def _show_slice(self, index: QModelIndex) -> None:
        comparison = self.comparison
        if not comparison:
            return
        chosen = comparison.slices[index.row()]
        case_ids = await self._backend.call(result_ids, comparison.b.id, ResultFilter(group=(chosen.key, chosen.value)))
        rows = np.flatnonzero(np.isin(comparison.result.case_ids_in_b, case_ids))
        self._show_rows((slice_name(chosen.key, chosen.value), rows))

    def _swap(self) -> None:
        if self._run and self._baseline_id:
            self.pair_chosen.emit(self._run.id, self._baseline_id)

    def _offer_rescoring(self, comparison: RunComparison) -> None:
        """Offers to score one run like the other: one that is imported or outdated, or else A."""
        report_a, report_b = self._reports
        # The metrics of an imported run cannot be run here.
        can_copy_a = not is_imported(report_a.spec)
        can_copy_b = not is_imported(report_b.spec)
        is_only_b_outdated = [run.id for run in comparison.outdated_runs] == [comparison.b.id]
        self._rescores_b = can_copy_a and (not can_copy_b or is_only_b_outdated)
        self.rescore.setText(tr("Re-score B Like A") if self._rescores_b else tr("Re-score A Like B"))
        self.rescore.setVisible(bool(comparison.scored_differently) and (can_copy_a or can_copy_b))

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


def _compared_state(run: Run) -> tuple[object, ...]:
    """What calls for a new comparison when it changes. A live run's progress does not."""
    errors = 0 if run.is_active else run.with_errors
    return run.id, run.name, run.status, errors


def _setup_sections(comparison: RunComparison) -> list[Section]:
    differences = map(difference_text, comparison.setup)
    return [Section(difference.title, merged_diff(difference.a, difference.b)) for difference in differences]
