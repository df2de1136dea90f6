"""A run's cases, with the chosen one in full."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from evaldesk.domain.cases import field_label
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Generation, ScoreState, Verdict
from evaldesk.domain.runs import GradeFilter, ResultFilter, RunCase
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.tones import Tone, TonedText
from evaldesk.presentation.wording import latency_text, score_text, verdict_text
from evaldesk.services.results.grades import load_graded
from evaldesk.services.results.reports import RunReport
from evaldesk.services.results.runs import load_results, result_ids
from evaldesk.ui.grading.grade_bar import GradeBar
from evaldesk.ui.grading.grading import Grading
from evaldesk.ui.results.result_pane import ResultPane
from evaldesk.ui.results.result_sections import decisive_points, other_sections, question_sections, verdict_sections
from evaldesk.ui.tasks import latest_task
from evaldesk.ui.widgets.basics import SearchBox
from evaldesk.ui.widgets.chips import Chips, FilterChip
from evaldesk.ui.widgets.layouts import STRETCH, below_tabs, column, panel, row
from evaldesk.ui.widgets.reading_pane import Section
from evaldesk.ui.widgets.splitter import Splitter
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow

# The chip for the cases that have no verdict yet.
_PENDING = "pending"
_UNSTABLE_MARK = " ±"
_EDITED_MARK = " ✎"
_GRADED_MARK = " ●"
_GRADE_TITLES = {
    GradeFilter.GRADED: later("Graded"),
    GradeFilter.OVERRULED: later("Overruled"),
    GradeFilter.DISPUTED: later("Disputed"),
}
_LINES_IN_A_ROW = 3
_LONGEST_REASON = 240
_CHARACTERS_IN_A_CELL = 300


class Bookmark(NamedTuple):
    """What the tab lists, and where in the list the user is."""

    wanted: ResultFilter
    title: str
    chip: object
    search: str
    sort_by: str | None
    descending: bool
    case_id: int | None
    scroll: int


class CasesTab(QWidget):
    """Lists a run's cases by verdict, search and a filter from the dashboard, and shows the current one."""

    def __init__(self, grading: Grading) -> None:
        super().__init__()
        self._backend = grading.backend
        self._place_to_restore: Bookmark | None = None
        self._report: RunReport | None = None
        self._listed: tuple[int, ResultFilter] | None = None
        """The run and the filter whose cases the table holds."""
        self._given_filter = ResultFilter()
        """The filter that another tab set. The chips and the search add to it."""
        self._is_loading = False
        verdict_titles = {verdict: verdict_text(verdict).text for verdict in Verdict}
        grade_titles = {wanted: tr(title) for wanted, title in _GRADE_TITLES.items()}
        self.verdicts = Chips({None: tr("All"), **verdict_titles, _PENDING: verdict_text(None).text, **grade_titles})
        self.narrowing = FilterChip()
        self.search = SearchBox(tr("Search cases and outputs"))
        self.table = Table(tr("Cases"), self._load_rows)
        self.detail = ResultPane(tr("Case"))
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.table.allow_sorting()
        self.table.wrap_text(_LINES_IN_A_ROW)
        self.grade_bar = GradeBar(grading, self, self.table)
        self.table.current_changed.connect(self.grade_bar.hold)
        self.grade_bar.graded.connect(self._step_on)
        self.grade_bar.stored.connect(self._show_current)
        grading.undone.connect(self._return_to_case)
        self.search.lead_to(self.table)
        self.table.set_empty_text(tr("No case matches.") + " " + tr("Clear the search, or choose All."))
        self.table.current_changed.connect(self._show_current)
        self.narrowing.clicked.connect(self._widen)
        for signal in (self.verdicts.changed, self.search.settled, self.table.sort_changed):
            signal.connect(self._list)
        open_case = panel(column(self.detail, self.grade_bar))
        splitter = Splitter("run_cases", Qt.Orientation.Horizontal, (self.table, 3), (open_case, 2))
        self.setLayout(below_tabs(row(self.verdicts, self.narrowing, STRETCH, self.search), splitter, fill=1))

    def present(self, report: RunReport) -> None:
        run = report.run
        are_errors_being_retried = self._report and self._report.run.errored and not run.errored
        if are_errors_being_retried and self.verdicts.value() is Verdict.ERRORED:
            self.set_filter(ResultFilter())
        self._report = report
        graded = dict(zip(_GRADE_TITLES, (run.grades.graded, run.grades.overruled, run.grades.disputed), strict=True))
        self.verdicts.set_counts({None: run.total, _PENDING: run.total - run.done, **report.verdict_counts, **graded})
        # A live run reports faster than a large list loads; cancelling each load would show nothing.
        if not (self._is_loading and run.is_active):
            self._list()

    def set_filter(self, wanted: ResultFilter, title: str = "") -> None:
        """Sets what the next listing shows. `title` names whatever the filter asks for besides a verdict."""
        self._given_filter = wanted
        self.table.sort_by = None
        self.table.descending = False
        self.verdicts.choose(wanted.verdict)
        self.search.setText(wanted.search)
        is_only_a_verdict = wanted == ResultFilter(verdict=wanted.verdict)
        self.narrowing.show_filter("" if is_only_a_verdict else title)

    def bookmark(self) -> Bookmark:
        table = self.table
        return Bookmark(
            wanted=self._given_filter,
            title=self.narrowing.text().replace("&&", "&"),
            chip=self.verdicts.value(),
            search=self.search.text(),
            sort_by=table.sort_by,
            descending=table.descending,
            case_id=table.current_key(),
            scroll=table.verticalScrollBar().value(),
        )

    def return_to(self, bookmark: Bookmark) -> None:
        """Makes the next listing show what the bookmark says."""
        self.set_filter(bookmark.wanted, bookmark.title)
        self.verdicts.choose(bookmark.chip)
        self.search.setText(bookmark.search)
        self.table.sort_by = bookmark.sort_by
        self.table.descending = bookmark.descending
        self._place_to_restore = bookmark

    def _step_on(self) -> None:
        position = self.table.currentIndex().row() + 1
        if position < len(self.table.rows.keys):
            self.table.select_position(position)

    def _return_to_case(self, run_id: int, case_id: int) -> None:
        if self._report and self._report.run.id == run_id and self.isVisible():
            # It may not be listed yet, if its grade had taken it out of the list.
            self._place_to_restore = self.bookmark()._replace(case_id=case_id)
            self._list()

    def _widen(self) -> None:
        self._given_filter = ResultFilter()
        self.narrowing.show_filter("")
        self._list()

    def _current_filter(self) -> ResultFilter:
        chip = self.verdicts.value()
        # The key of a metric's column is the metric's position.
        key = self.table.sort_by
        return replace(
            self._given_filter,
            search=self.search.query(),
            verdict=chip if isinstance(chip, Verdict) else None,
            graded=chip if isinstance(chip, GradeFilter) else self._given_filter.graded,
            pending=chip == _PENDING,
            sort_by=int(key) if key and key.isdecimal() else key,
            descending=self.table.descending,
        )

    @latest_task
    async def _list(self) -> None:
        report = self._report
        if not report:
            return
        wanted = self._current_filter()
        is_same_list = self._listed == (report.run.id, wanted)
        self._is_loading = True
        try:
            if is_same_list and wanted == ResultFilter():
                # The list of all cases never changes while a run goes.
                case_ids = self.table.rows.keys
            else:
                case_ids = await self._backend.call(result_ids, report.run.id, wanted)
        finally:
            self._is_loading = False
        self._listed = report.run.id, wanted
        self.table.rows.show(self._columns(report), case_ids, same_subject=is_same_list)
        self.table.show_sort_order()
        if place := self._place_to_restore:
            self._place_to_restore = None
            self.table.select_key(place.case_id)
            self.table.scroll_to(place.scroll)
        if case_ids and self.table.current_key() is None:
            self.table.select_position(0)
        self._show_current()

    def _columns(self, report: RunReport) -> list[Column]:
        columns = [
            Column("#", self._backend.order_digits(report.run) + 1, alignment=RIGHT),
            Column(tr("Result"), 13, is_badge=True, key="verdict"),
            Column(field_label("input"), 24, grows=True, key="input"),
            Column(tr("Output"), 24, grows=True, key="output"),
        ]
        wraps = len(report.metrics) > 1
        for position, metric in enumerate(report.metrics):
            columns.append(Column(metric_title(metric.name), 8, alignment=RIGHT, key=str(position), wraps=wraps))
        if _is_timed(report):
            columns.append(Column(tr("Latency"), 7, alignment=RIGHT, key="latency_ms"))
        return columns

    async def _load_rows(self, case_ids: Sequence[int]) -> list[TableRow]:
        report = self._report
        assert report
        cases = await self._backend.call(load_results, report.run.id, case_ids)
        return [_row(case, report) for case in cases]

    @latest_task
    async def _show_current(self) -> None:
        report = self._report
        case_id = self.table.current_key()
        case = await self._backend.call(load_graded, report.run.id, case_id) if report and case_id else None
        self.grade_bar.present(report.run.id if report else 0, case)
        if not report or not case:
            self.detail.present([])
            return
        points = decisive_points(case.repeats[0].scores.values()) if case.repeats else ()
        self.detail.present(
            [
                *verdict_sections(case),
                *_reason_sections(case, report),
                *question_sections(case, points),
                *self.detail.case_sections(case, report),
                *other_sections(case.content, case.generation, points),
            ]
        )


def _reason_sections(case: RunCase, report: RunReport) -> list[Section]:
    """Why the metrics did not pass a case, since its scores may stand far below a long output."""
    sections = []
    for position, metric in enumerate(report.metrics):
        score = case.scores.get(position)
        threshold = metric.deciding_threshold
        if not score or not score.reason or threshold is None:
            continue
        if score.state is ScoreState.UNSURE or (score.value is not None and score.value < threshold):
            sections.append(Section(metric_title(metric.name), one_line(score.reason, _LONGEST_REASON), is_minor=True))
    return sections


def _is_timed(report: RunReport) -> bool:
    return report.spec.source is not None or bool(report.latency_ms)


def _row(case: RunCase, report: RunReport) -> TableRow:
    generation = case.generation or Generation(None)
    cells: list[str | TonedText] = [
        TonedText(str(case.case_order), Tone.MUTED),
        _result_badge(case),
        one_line(case.content.input, _CHARACTERS_IN_A_CELL),
    ]
    if generation.error:
        cells.append(TonedText(one_line(generation.error), Tone.WARNING))
    else:
        cells.append(one_line(generation.output or "", _CHARACTERS_IN_A_CELL))
    for position, metric in enumerate(report.metrics):
        cells.append(score_text(case.scores.get(position), metric.deciding_threshold))
    if _is_timed(report):
        latency = "" if generation.latency_ms is None else latency_text(generation.latency_ms)
        cells.append(TonedText(latency, Tone.MUTED))
    return TableRow(cells)


def _result_badge(case: RunCase) -> TonedText:
    is_waiting_for_scores = case.generation and not case.verdict
    text, tone = TonedText(tr("Received"), Tone.ACCENT) if is_waiting_for_scores else verdict_text(case.verdict)
    if case.is_unstable:
        text += _UNSTABLE_MARK
    if case.grade:
        text += _GRADED_MARK
    if case.edited_since:
        text += _EDITED_MARK
    return TonedText(text, tone)
