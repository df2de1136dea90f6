"""A|B: this run against a baseline."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from evaldesk.analysis.comparison import Change, Conclusion
from evaldesk.domain.cases import field_label
from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import Run, RunCase
from evaldesk.domain.text import one_line
from evaldesk.services.comparing import RunComparison, compare_runs, load_pairs
from evaldesk.services.runs import RunReport, run_report
from evaldesk.ui.backend import Backend
from evaldesk.ui.commands import Commands
from evaldesk.ui.run.result_sections import outcome_sections, question_sections
from evaldesk.ui.tasks import latest_task
from evaldesk.ui.widgets.basics import STRETCH, column, combo, icon_button, label, panel, row, set_choices, set_tone
from evaldesk.ui.widgets.chips import Chips
from evaldesk.ui.widgets.empty_state import EmptyState
from evaldesk.ui.widgets.page import Splitter
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow
from evaldesk.ui.wording import metric_title, moment_text, verdict_text

_MANY_PAIRS = 20_000
_LOOK = {Change.REGRESSED: ("▼ ", "bad"), Change.IMPROVED: ("▲ ", "good"), Change.ERRORED: ("", "warning")}
_CONCLUSION_TONES = {Conclusion.BETTER: "good", Conclusion.WORSE: "bad"}


class CompareTab(QWidget):
    def __init__(self, backend: Backend, commands: Commands) -> None:
        super().__init__()
        self._backend = backend
        self._run: Run | None = None
        self._baseline_id: int | None = None
        self._compared: tuple[object, ...] = ()
        self.comparison: RunComparison | None = None
        self._reports: tuple[RunReport, ...] = ()
        self._listed: list[Change] = []
        self._ends: list[int] = []
        self.baseline = combo(tr("Baseline (A)"))
        self.baseline.setMinimumContentsLength(28)
        self.baseline.activated.connect(self._choose_baseline)
        self.swap = icon_button("arrows-left-right", tr("Swap A and B"), kind="")
        self.headline, self.evidence = label(kind="heading", wrap=True), label(kind="muted", wrap=True)
        self.warnings = label(wrap=True)
        set_tone(self.warnings, "warning")
        picker = column(label(tr("Baseline (A)"), "muted"), row(self.baseline, self.swap), STRETCH, spacing=4)
        verdict = row(column(self.headline, self.evidence, self.warnings, spacing=4), picker, spacing=24, margin=14)
        verdict.setStretch(0, 1)
        self.changes = Chips({None: tr("All"), **{change: _change_text(change)[0] for change in Change}})
        self.changes.changed.connect(self._list)
        self.table = Table(tr("Compared cases"), self._load_rows)
        self.table.current_changed.connect(self._show_current)
        self.question, self.side_a, self.side_b = (ReadingPane(name) for name in (tr("Case"), "A", "B"))
        panes = panel(row(self.question, self.side_a, self.side_b, spacing=12))
        body = column(
            panel(verdict, "card"),
            row(self.changes, STRETCH),
            Splitter("compare", Qt.Orientation.Vertical, (self.table, 3), (panes, 2)),
            spacing=12,
        )
        body.setStretch(2, 1)
        self._body = panel(body)
        self.empty = EmptyState(
            "git-diff",
            tr("Nothing to compare with yet"),
            tr("Change your app or prompt, evaluate this dataset again, and see here what got better or worse."),
            commands.button("evaluate", tr("Evaluate Again"), "play"),
        )
        self._views = QStackedWidget()
        self._views.addWidget(self._body)
        self._views.addWidget(self.empty)
        layout = column(self._views)
        layout.setContentsMargins(0, 14, 0, 0)
        self.setLayout(layout)

    def set_baseline(self, run_id: int | None) -> None:
        self._baseline_id = run_id

    def present(self, run: Run) -> None:
        self._run = run
        others = [other for other in self._backend.runs.values() if other.id != run.id]
        # The likeliest baseline is the latest earlier, finished run on the same dataset.
        others.sort(key=lambda other: (other.dataset_id != run.dataset_id, other.id > run.id, other.done < other.total))
        choices = [(_run_choice(other, run), other.id) for other in others]
        set_choices(self.baseline, choices, self._baseline_id)
        self._views.setCurrentWidget(self._body if others else self.empty)
        if others:
            self._choose_baseline()

    def step_to_regression(self, step: int) -> None:
        count = self.comparison.result.count(Change.REGRESSED) if self.comparison else 0
        if not count:
            return
        position = self.table.currentIndex().row()
        if self.changes.value() not in (None, Change.REGRESSED):
            self.changes.choose(Change.REGRESSED)
            self._list()
            position = count
        # Regressions head the list.
        self.table.select_position((position + step) % count if position < count else 0)

    def current_case_id(self) -> int | None:
        position = self.table.current_key()
        return None if position is None else self._pair_at(position)[2] or None

    def _choose_baseline(self) -> None:
        self._baseline_id = self.baseline.currentData()
        baseline = self._backend.runs.get(self._baseline_id or 0)
        if self._run and baseline:
            state = tuple((run.id, run.name, run.status) for run in (baseline, self._run))
            if state != self._compared:
                self._compared = state
                self._compare(baseline, self._run)

    @latest_task
    async def _compare(self, a: Run, b: Run) -> None:
        self.comparison = None
        self.table.rows.show([], [])
        self._show_current()
        self.headline.setText(tr("Comparing…"))
        set_tone(self.headline, "muted")
        self.evidence.clear()
        self.warnings.hide()
        large = a.total + b.total > 2 * _MANY_PAIRS
        comparison = await self._backend.job(compare_runs, a.id, b.id, large=large, progress=lambda _: None)
        self._reports = (await self._backend.call(run_report, a.id), await self._backend.call(run_report, b.id))
        self.comparison, result = comparison, comparison.result
        self.headline.setText(comparison.headline)
        set_tone(self.headline, _CONCLUSION_TONES.get(result.conclusion, ""))
        flips = tr(
            "{worse:,} pass → fail, {better:,} fail → pass.", worse=result.pass_to_fail, better=result.fail_to_pass
        )
        self.evidence.setText(f"{flips} {comparison.evidence}" if result.matched else "")
        self.warnings.setText("\n".join(comparison.warnings))
        self.warnings.setVisible(bool(comparison.warnings))
        counts = {change: result.count(change) for change in Change}
        self.changes.choose(None)
        self.changes.set_counts({None: sum(counts.values()), **counts})
        self._list()

    def _list(self) -> None:
        if not self.comparison:
            return
        chosen = self.changes.value()
        self._listed = [chosen] if chosen else list(Change)
        self._ends = list(accumulate(self.comparison.result.count(change) for change in self._listed))
        columns = [
            Column(tr("Change"), 13, is_badge=True),
            Column("#", len(str(self.comparison.b.total)) + 1, alignment=RIGHT),
            Column(field_label("input"), 20, grows=True),
            Column("A", 9),
            Column("B", 9),
            *(Column(metric_title(metric.name), 13, alignment=RIGHT) for metric in self.comparison.metrics),
        ]
        self.table.rows.show(columns, range(self._ends[-1]), same_subject=False)
        if self._ends[-1]:
            self.table.select_position(0)
        self._show_current()

    def _pair_at(self, position: int) -> tuple[Change, int, int]:
        assert self.comparison
        group = bisect_right(self._ends, position)
        pairs = self.comparison.result.pairs[self._listed[group]]
        offset = position - (self._ends[group - 1] if group else 0)
        return self._listed[group], pairs.a[offset], pairs.b[offset]

    async def _load_rows(self, positions: Sequence[int]) -> list[TableRow]:
        if not (comparison := self.comparison):
            return []
        located = [self._pair_at(position) for position in positions]
        cases = await self._backend.call(load_pairs, comparison.a.id, comparison.b.id, [(a, b) for _, a, b in located])
        return [_row(comparison, change, a, b) for (change, _, _), (a, b) in zip(located, cases, strict=True)]

    @latest_task
    async def _show_current(self) -> None:
        position, comparison = self.table.current_key(), self.comparison
        if position is None or not comparison:
            for pane in (self.question, self.side_a, self.side_b):
                pane.present([])
            return
        change, *pair = self._pair_at(position)
        (cases,) = await self._backend.call(load_pairs, comparison.a.id, comparison.b.id, [(pair[0], pair[1])])
        either = cases[1] or cases[0]
        self.question.present(question_sections(either) if either else [])
        for letter, pane, case, report in zip("AB", (self.side_a, self.side_b), cases, self._reports, strict=True):
            verdict, tone = verdict_text(case.verdict) if case else (tr("Not in this run"), "muted")
            sections = [Section(f"{letter}: {report.run.name}  ·  {verdict}", "", tone)]
            if case:
                sections += (question_sections(case) if change is Change.EDITED else []) + outcome_sections(
                    case, report.metrics
                )
            pane.present(sections)


def _run_choice(other: Run, run: Run) -> str:
    dataset = [] if other.dataset_id == run.dataset_id else [other.dataset_name]
    return "  ·  ".join([other.name, *dataset, moment_text(other.created_at)])


def _change_text(change: Change) -> tuple[str, str]:
    sign, tone = _LOOK.get(change, ("", "muted"))
    return sign + change.label, tone


def _row(comparison: RunComparison, change: Change, a: RunCase | None, b: RunCase | None) -> TableRow:
    either = b or a
    text, tone = _change_text(change)
    return TableRow(
        [
            (text, tone),
            (str(either.case_order) if either else "", "muted"),
            one_line(either.content.input) if either else "",
            *(verdict_text(case.verdict) if case else ("–", "faint") for case in (a, b)),
            *(_shift(_value(a, metric.in_a), _value(b, metric.in_b)) for metric in comparison.metrics),
        ],
        tint=tone if tone in ("good", "bad") else "",
    )


def _value(case: RunCase | None, metric: int) -> float | None:
    return case.scores[metric].value if case and metric in case.scores else None


def _shift(before: float | None, after: float | None) -> tuple[str, str]:
    if before is None and after is None:
        return "–", "faint"
    text = " → ".join("–" if value is None else f"{value:.2f}" for value in (before, after))
    if before is None or after is None or before == after:
        return text, "muted"
    return text, "good" if after > before else "bad"
