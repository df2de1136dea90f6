"""The compared cases, with the chosen pair side by side."""

import asyncio
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from evaldesk.analysis.comparison import Change, Numbers
from evaldesk.analysis.pairing import GRADING_FIELDS
from evaldesk.analysis.text_diff import Segments, text_diff
from evaldesk.domain.cases import field_label, is_shown
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Score, ScoreState
from evaldesk.domain.runs import RunCase
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.wording import verdict_text
from evaldesk.services.results.comparisons import load_pairs
from evaldesk.services.results.reports import RunReport
from evaldesk.services.results.run_comparison import Pair, RunComparison
from evaldesk.services.results.runs import load_in_full
from evaldesk.ui.backend import Backend
from evaldesk.ui.run.result_pane import ResultPane
from evaldesk.ui.run.result_sections import field_sections, question_sections
from evaldesk.ui.tasks import latest_task
from evaldesk.ui.widgets.chips import Chips, FilterChip
from evaldesk.ui.widgets.layouts import column, panel, row, shared_row
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section
from evaldesk.ui.widgets.splitter import Splitter
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow


class PairView(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._comparison: RunComparison | None = None
        self._reports: Sequence[RunReport] = ()
        self._narrowed: Numbers | None = None
        self.rows: Numbers = np.empty(0, np.int64)
        """The comparison's rows that the table lists."""
        self.changes = Chips({None: tr("All"), **{change: change.toned[0] for change in Change}})
        self.narrowing = FilterChip()
        self.filters = panel(row(self.changes, self.narrowing))
        self.filters.setMinimumWidth(1)
        self.changes.changed.connect(self._list)
        self.narrowing.clicked.connect(self._widen)
        self.table = Table(tr("Compared cases"), self._load_rows)
        self.table.current_changed.connect(self._show_current)
        self.question, self.side_a, self.side_b = ReadingPane(tr("Case")), ResultPane("A"), ResultPane("B")
        self._is_following = False
        for pane in (self.side_a, self.side_b):
            pane.view.verticalScrollBar().valueChanged.connect(self._scroll_together)
        panes = panel(shared_row(self.question, self.side_a, self.side_b, shares=(2, 3, 3)))
        self.setLayout(column(Splitter("compare", Qt.Orientation.Vertical, (self.table, 1), (panes, 1))))

    def present(self, comparison: RunComparison | None, reports: Sequence[RunReport] = ()) -> None:
        self._comparison, self._reports = comparison, reports
        self.changes.setVisible(comparison is not None)
        self.table.set_empty_text(tr("No case matches.") if comparison else "")
        self.narrow("", None)

    def narrow(self, title: str, rows: Numbers | None) -> None:
        self._narrowed = rows
        self.narrowing.show_filter(title)
        self.changes.choose(None)
        self._list()

    def step_to_regression(self, step: int) -> None:
        if self.changes.value() not in (None, Change.REGRESSED):
            self.changes.choose(Change.REGRESSED)
            self._list()
            step = 0
        if count := len(self._rows_of(Change.REGRESSED)):
            # Regressions head the list.
            position = self.table.currentIndex().row()
            self.table.select_position((position + step) % count if position < count else 0)

    def current_case_id(self) -> int | None:
        position = self.table.current_key()
        return (
            None
            if position is None or not self._comparison
            else self._comparison.result.pair(self.rows[position])[2] or None
        )

    def _rows_of(self, change: Change | None) -> Numbers:
        if not self._comparison:
            return np.empty(0, np.int64)
        result = self._comparison.result
        rows = result.rows(change) if change else np.arange(len(result.changes))
        return rows if self._narrowed is None else rows[np.isin(rows, self._narrowed)]

    def _widen(self) -> None:
        self.narrow("", None)

    def _list(self) -> None:
        self.changes.set_counts({change: len(self._rows_of(change)) for change in (None, *Change)})
        self.table.rows.show([], [])
        self.rows = self._rows_of(self.changes.value())
        if comparison := self._comparison:
            columns = [
                Column(tr("Change"), 14, is_badge=True),
                Column("#", self._backend.order_digits(comparison.b) + 1, alignment=RIGHT),
                Column(field_label("input"), 30, grows=True),
                Column("A", 7),
                Column("B", 7),
                *(
                    Column(metric_title(metric.name), 11, alignment=RIGHT, wraps=len(comparison.metrics) > 3)
                    for metric in comparison.metrics
                ),
            ]
            self.table.rows.show(columns, range(len(self.rows)))
        if len(self.rows):
            self.table.select_position(0)
        self._show_current()

    async def _load_rows(self, positions: Sequence[int]) -> list[TableRow]:
        if not (comparison := self._comparison):
            return []
        located = [comparison.result.pair(self.rows[position]) for position in positions]
        pairs = await self._backend.call(load_pairs, comparison.a.id, comparison.b.id, [(a, b) for _, a, b in located])
        return [_row(comparison, change, pair) for (change, _, _), pair in zip(located, pairs, strict=True)]

    @latest_task
    async def _show_current(self) -> None:
        position, comparison, reports = self.table.current_key(), self._comparison, self._reports
        if position is None or not comparison:
            for pane in (self.question, self.side_a, self.side_b):
                pane.present([])
            return
        change, *case_ids = comparison.result.pair(self.rows[position])
        a, b = [
            await self._backend.call(load_in_full, report.run.id, case_id)
            for report, case_id in zip(reports, case_ids, strict=True)
        ]
        outputs = [case.generation.output for case in (a, b) if case and case.generation and case.generation.output]
        diffs: Sequence[Segments] = await asyncio.to_thread(text_diff, *outputs) if len(outputs) == 2 else ([], [])
        remark = comparison.remark_on((a, b))
        noise = [Section(remark, tr("The output did not change, yet the verdict did."), "warning")] if remark else []
        self.question.present(noise + (question_sections(either) if (either := b or a) else []))
        for letter, pane, case, report, diff in zip(
            "AB", (self.side_a, self.side_b), (a, b), reports, diffs, strict=True
        ):
            verdict, verdict_tone = verdict_text(case.verdict) if case else (tr("Not in this run"), "muted")
            sections = [Section(f"{letter}: {one_line(report.run.name, 30)}  ·  {verdict}", tone=verdict_tone)]
            if case:
                edited = _edited_fields(a, b) if change is Change.EDITED else []
                # Neither red nor green: a changed word is not thereby wrong or right.
                marked = (
                    [(text, "accent" * is_changed) for text, is_changed in diff]
                    if any(not changed for _, changed in diff)
                    else None
                )
                sections += field_sections(case.as_scored, edited) + pane.case_sections(case, report, marked)
                if (generation := case.generation) and generation.fields:
                    sections += field_sections(generation.supplied_to(case.content), list(generation.fields))
            pane.present(sections)
            # Each long text takes its own turn of the event loop.
            await asyncio.sleep(0)

    def _scroll_together(self) -> None:
        bars = [pane.view.verticalScrollBar() for pane in (self.side_a, self.side_b)]
        moved, other = bars if self.sender() is bars[0] else bars[::-1]
        if not self._is_following:
            self._is_following = True
            other.setValue(round(moved.value() / max(moved.maximum(), 1) * other.maximum()))
            self._is_following = False


def _row(comparison: RunComparison, change: Change, pair: Pair) -> TableRow:
    (a, b), (text, tone), remark = pair, change.toned, comparison.remark_on(pair)
    either = b or a
    return TableRow(
        [
            (f"{text[:2]}{remark}", "warning") if remark else (text, tone),
            (str(either.case_order) if either else "", "muted"),
            one_line(either.content.input) if either else "",
            *(verdict_text(case.verdict) if case else ("–", "faint") for case in pair),
            *(_shift(_score(a, metric.in_a), _score(b, metric.in_b)) for metric in comparison.metrics),
        ],
        tint=tone if tone in ("good", "bad") else "",
    )


def _edited_fields(a: RunCase | None, b: RunCase | None) -> list[str]:
    if not a or not b:
        return []
    keys = dict.fromkeys(["input", *a.as_scored.filled_keys(), *b.as_scored.filled_keys()])
    differing = [key for key in keys if a.content.field(key) != b.content.field(key) or key in GRADING_FIELDS]
    return ["input", *(key for key in differing if is_shown(key) and key not in ("input", "actual_output"))]


def _score(case: RunCase | None, metric: int) -> Score | None:
    return case.scores.get(metric) if case else None


def _shift(in_a: Score | None, in_b: Score | None) -> tuple[str, str]:
    texts = [_short_text(score) for score in (in_a, in_b)]
    if texts == ["–", "–"]:
        return "–", "faint"
    before, after = (score.value if score else None for score in (in_a, in_b))
    if before is None or after is None or before == after:
        return " → ".join(texts), "muted"
    return " → ".join(texts), "good" if after > before else "bad"


def _short_text(score: Score | None) -> str:
    if score and score.value is not None:
        return f"{score.value:.2f}"
    return "?" if score and score.state is ScoreState.UNSURE else "–"
