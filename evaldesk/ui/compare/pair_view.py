"""The compared cases, with the chosen pair side by side."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from evaldesk.analysis.comparison import NO_CASE, Numbers
from evaldesk.analysis.pairing import GRADING_FIELDS
from evaldesk.analysis.text_diff import Segments, text_diff
from evaldesk.domain.cases import field_label, is_shown
from evaldesk.domain.comparisons import CasePair, Change
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Score, ScoreState
from evaldesk.domain.runs import RunCase
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.comparison_wording import change_badge, change_text, flip_cause_text
from evaldesk.presentation.tones import Tone, TonedText
from evaldesk.presentation.wording import facts_text, verdict_text
from evaldesk.services.results.comparisons import load_pairs
from evaldesk.services.results.grades import load_graded
from evaldesk.services.results.reports import RunReport
from evaldesk.services.results.run_comparison import RunComparison
from evaldesk.ui.grading.grade_bar import GradeBar
from evaldesk.ui.grading.grading import Grading
from evaldesk.ui.results.result_pane import ResultPane
from evaldesk.ui.results.result_sections import field_sections, question_sections, verdict_sections
from evaldesk.ui.tasks import latest_task
from evaldesk.ui.widgets.chips import Chips, FilterChip
from evaldesk.ui.widgets.layouts import column, panel, row, shared_row
from evaldesk.ui.widgets.reading_pane import Parts, ReadingPane, Section
from evaldesk.ui.widgets.splitter import Splitter
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow

_LONGEST_RUN_NAME = 30
_LINES_IN_A_ROW = 2
# With more metrics than this, their headings take two lines.
_MOST_UNWRAPPED_METRICS = 3
_TINTS = {Change.REGRESSED: Tone.BAD, Change.IMPROVED: Tone.GOOD}
_NOTHING = TonedText("–", Tone.FAINT)


class Bookmark(NamedTuple):
    change: Change | None
    position: int | None
    scroll: int


class PairView(QWidget):
    """Lists a comparison's pairs of cases by their change, and shows the current pair beside them."""

    def __init__(self, grading: Grading) -> None:
        super().__init__()
        self._backend = grading.backend
        self._place_to_restore: Bookmark | None = None
        self._is_order_stale = False
        self._comparison: RunComparison | None = None
        self._reports: Sequence[RunReport] = ()
        self._narrowed: Numbers | None = None
        """The rows that a chart or a slice has limited the list to."""
        self.rows: Numbers = np.empty(0, np.int64)
        """The comparison's rows that the table lists."""
        self.changes = Chips({None: tr("All"), **{change: change_text(change).text for change in Change}})
        self.narrowing = FilterChip()
        self.filters = panel(row(self.changes, self.narrowing))
        self.filters.setMinimumWidth(1)
        self.changes.changed.connect(self._list)
        self.narrowing.clicked.connect(self._widen)
        self.table = Table(tr("Compared cases"), self._load_rows)
        self.table.current_changed.connect(self._show_current)
        self.question = ReadingPane(tr("Case"))
        self.side_a = ResultPane("A")
        self.side_b = ResultPane("B")
        self._is_scrolling_together = False
        for pane in (self.side_a, self.side_b):
            pane.view.verticalScrollBar().valueChanged.connect(self._scroll_together)
        self.grade_bars = GradeBar(grading, self, self.table, "Shift+"), GradeBar(grading, self, self.table)
        for bar in self.grade_bars:
            self.table.current_changed.connect(bar.hold)
            bar.stored.connect(self._show_current)
        bar_a, bar_b = self.grade_bars
        sides = panel(column(self.side_a, bar_a, spacing=4)), panel(column(self.side_b, bar_b, spacing=4))
        outputs = panel(shared_row(*sides, spacing=8))
        open_pair = Splitter("compared_pair", Qt.Orientation.Vertical, (self.question, 1), (outputs, 3))
        self.table.wrap_text(_LINES_IN_A_ROW)
        self.setLayout(column(Splitter("compared_cases", Qt.Orientation.Horizontal, (self.table, 1), (open_pair, 2))))

    def present(self, comparison: RunComparison | None, reports: Sequence[RunReport] = ()) -> None:
        self._comparison = comparison
        self._reports = reports
        self.changes.setVisible(comparison is not None)
        self.table.set_empty_text(tr("No case matches.") if comparison else "")
        self.narrow("", None)
        if comparison and (place := self._place_to_restore):
            self._place_to_restore = None
            self.changes.choose(place.change)
            self._list()
            self.table.select_key(place.position)
            self.table.scroll_to(place.scroll)

    def follow_grades(self, comparison: RunComparison, reports: Sequence[RunReport]) -> None:
        """Shows the new verdicts of the pairs that are listed. None moves until the list is asked for again."""
        earlier = self._comparison
        if not earlier or earlier.result.row_count != comparison.result.row_count:
            self.present(comparison, reports)
            return
        old, new = (
            np.lexsort((each.result.case_ids_in_a, each.result.case_ids_in_b)) for each in (earlier, comparison)
        )
        new_rows = np.empty_like(new)
        new_rows[old] = new
        self._comparison = comparison
        self._reports = reports
        self.rows = new_rows[self.rows]
        self._narrowed = None if self._narrowed is None else new_rows[self._narrowed]
        self._is_order_stale = True
        self._count_changes()
        self.table.rows.show(self._columns(comparison), range(len(self.rows)))
        self._show_current()

    def bookmark(self) -> Bookmark:
        return Bookmark(self.changes.value(), self.table.current_key(), self.table.verticalScrollBar().value())

    def return_to(self, bookmark: Bookmark | None) -> None:
        """Makes the next comparison open as the bookmark says."""
        self._place_to_restore = bookmark if bookmark != self.bookmark() else None

    def narrow(self, title: str, rows: Numbers | None) -> None:
        """Lists only the given rows of the comparison, or all of them for None."""
        self._narrowed = rows
        self.narrowing.show_filter(title)
        self.changes.choose(None)
        self._list()

    def step_to_regression(self, step: int) -> None:
        """Selects the next regression for a step of 1, and the previous one for -1."""
        if self._is_order_stale or self.changes.value() not in (None, Change.REGRESSED):
            self.changes.choose(Change.REGRESSED)
            self._list()
            step = 0
        if count := len(self._rows_of(Change.REGRESSED)):
            # Regressions head the list.
            position = self.table.currentIndex().row()
            self.table.select_position((position + step) % count if position < count else 0)

    def current_case_id(self) -> int | None:
        """The id of the current pair's case in B, if B has it."""
        position = self.table.current_key()
        if position is None or not self._comparison:
            return None
        case_id = self._comparison.result.pair(self.rows[position]).in_b
        return None if case_id == NO_CASE else case_id

    def _rows_of(self, change: Change | None) -> Numbers:
        if not self._comparison:
            return np.empty(0, np.int64)
        result = self._comparison.result
        rows = result.rows(change) if change else np.arange(result.row_count)
        return rows if self._narrowed is None else rows[np.isin(rows, self._narrowed)]

    def _widen(self) -> None:
        self.narrow("", None)

    def _count_changes(self) -> None:
        self.changes.set_counts({change: len(self._rows_of(change)) for change in (None, *Change)})

    def _list(self) -> None:
        self._is_order_stale = False
        self._count_changes()
        self.table.rows.show([], [])
        self.rows = self._rows_of(self.changes.value())
        if self._comparison:
            self.table.rows.show(self._columns(self._comparison), range(len(self.rows)))
        if len(self.rows):
            self.table.select_position(0)
        self._show_current()

    def _columns(self, comparison: RunComparison) -> list[Column]:
        wraps = len(comparison.metrics) > _MOST_UNWRAPPED_METRICS
        return [
            Column(tr("Change"), 14, is_badge=True),
            Column("#", self._backend.order_digits(comparison.b) + 1, alignment=RIGHT),
            Column(field_label("input"), 24, grows=True),
            Column("A", 7),
            Column("B", 7),
            *(Column(metric_title(metric.name), 11, alignment=RIGHT, wraps=wraps) for metric in comparison.metrics),
        ]

    async def _load_rows(self, positions: Sequence[int]) -> list[TableRow]:
        comparison = self._comparison
        if not comparison:
            return []
        pairs = await self._backend.call(load_pairs, comparison, [self.rows[position] for position in positions])
        return [_row(comparison, pair) for pair in pairs]

    @latest_task
    async def _show_current(self) -> None:
        position = self.table.current_key()
        comparison = self._comparison
        reports = self._reports
        if position is None or not comparison:
            for pane in (self.question, self.side_a, self.side_b):
                pane.present([])
            for bar in self.grade_bars:
                bar.present(0, None)
            return
        ids = comparison.result.pair(self.rows[position])
        a = await self._backend.call(load_graded, comparison.a.id, ids.in_a)
        b = await self._backend.call(load_graded, comparison.b.id, ids.in_b)
        pair = CasePair(ids.change, a, b)
        outputs = await _marked_outputs(pair)
        self.question.present(_question_sections(comparison, pair))
        sides = zip("AB", (self.side_a, self.side_b), self.grade_bars, pair.sides, reports, outputs, strict=True)
        for letter, pane, bar, case, report, output in sides:
            bar.present(report.run.id, case)
            sections = _side_heading(letter, report, case)
            if case:
                sections += field_sections(case.as_scored, _edited_fields(pair))
                sections += pane.case_sections(case, report, output)
                sections += _supplied_sections(case)
            pane.present(sections)
            # Each long text takes its own turn of the event loop.
            await asyncio.sleep(0)

    def _scroll_together(self) -> None:
        # Moving the other bar calls this again.
        if self._is_scrolling_together:
            return
        bar_a = self.side_a.view.verticalScrollBar()
        bar_b = self.side_b.view.verticalScrollBar()
        moved, other = (bar_a, bar_b) if self.sender() is bar_a else (bar_b, bar_a)
        self._is_scrolling_together = True
        other.setValue(round(moved.value() / max(moved.maximum(), 1) * other.maximum()))
        self._is_scrolling_together = False


async def _marked_outputs(pair: CasePair) -> list[Parts | None]:
    """Both outputs with their differences marked. None stands for one that is to be shown as it is."""
    outputs = [case.generation.output for case in pair.sides if case and case.generation and case.generation.output]
    if len(outputs) < len(pair.sides):
        return [None, None]
    return [_marked(segments) for segments in await asyncio.to_thread(text_diff, *outputs)]


def _marked(segments: Segments) -> Parts | None:
    if all(is_changed for _, is_changed in segments):
        return None
    # Neither red nor green: a changed word is not thereby wrong or right.
    return [TonedText(text, Tone.ACCENT if is_changed else Tone.PLAIN) for text, is_changed in segments]


def _question_sections(comparison: RunComparison, pair: CasePair) -> list[Section]:
    sections = []
    if cause := comparison.flip_cause(pair):
        explanation = tr("The output did not change, yet the verdict did.")
        sections.append(Section(flip_cause_text(cause), explanation, Tone.WARNING))
    if pair.either:
        # Each on the line of its caption, to leave the height to the outputs.
        sections += [section._replace(is_minor=True) for section in question_sections(pair.either)]
    return sections


def _side_heading(letter: str, report: RunReport, case: RunCase | None) -> list[Section]:
    name = f"{letter}: {one_line(report.run.name, _LONGEST_RUN_NAME)}"
    return verdict_sections(case, name) if case else [Section(facts_text([name, tr("Not in this run")]))]


def _edited_fields(pair: CasePair) -> list[str]:
    """The keys to show on each side of an edited case: the question, what it is graded by, and what differs."""
    a, b = pair.sides
    if pair.change is not Change.EDITED or not a or not b:
        return []
    keys = ["input"]
    for key in a.as_scored.filled_keys() + b.as_scored.filled_keys():
        is_relevant = key in GRADING_FIELDS or a.content.field(key) != b.content.field(key)
        if is_relevant and is_shown(key) and key != "actual_output" and key not in keys:
            keys.append(key)
    return keys


def _supplied_sections(case: RunCase) -> list[Section]:
    """The fields that the app supplied with its output."""
    if not case.generation or not case.generation.fields:
        return []
    return field_sections(case.as_scored, list(case.generation.fields))


def _row(comparison: RunComparison, pair: CasePair) -> TableRow:
    either = pair.either
    cells: list[str | TonedText] = [
        change_badge(pair.change, comparison.flip_cause(pair)),
        TonedText(str(either.case_order) if either else "", Tone.MUTED),
        one_line(either.content.input) if either else "",
    ]
    cells += [verdict_text(case.verdict) if case else _NOTHING for case in pair.sides]
    cells += [_shift_text(_score(pair.a, metric.in_a), _score(pair.b, metric.in_b)) for metric in comparison.metrics]
    return TableRow(cells, tint=_TINTS.get(pair.change, Tone.PLAIN))


def _score(case: RunCase | None, position: int) -> Score | None:
    """A case's score on one metric, if that is a value or unsure."""
    score = case.scores.get(position) if case else None
    if score and (score.value is not None or score.state is ScoreState.UNSURE):
        return score
    return None


def _shift_text(in_a: Score | None, in_b: Score | None) -> TonedText:
    if not in_a and not in_b:
        return _NOTHING
    text = f"{_short_text(in_a)} → {_short_text(in_b)}"
    before = in_a.value if in_a else None
    after = in_b.value if in_b else None
    if before is None or after is None or before == after:
        return TonedText(text, Tone.MUTED)
    return TonedText(text, Tone.GOOD if after > before else Tone.BAD)


def _short_text(score: Score | None) -> str:
    if not score:
        return "–"
    return "?" if score.value is None else f"{score.value:.2f}"
