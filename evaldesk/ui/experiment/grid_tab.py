"""The grid: cases down, variants across, and the chosen output in full below."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from evaldesk.analysis.comparison import Flags, Numbers
from evaldesk.analysis.result_matrix import GridFilter
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import Run
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.tones import Tone
from evaldesk.presentation.wording import verdict_text
from evaldesk.services.results.grades import load_graded
from evaldesk.services.results.grids import GridRow, cases_holding, load_rows
from evaldesk.services.results.leaderboards import Ranking
from evaldesk.ui.experiment.grid_table import Caption, GridItem, GridTable
from evaldesk.ui.grading.grade_bar import GradeBar
from evaldesk.ui.grading.grading import Grading
from evaldesk.ui.results.result_pane import ResultPane
from evaldesk.ui.results.result_sections import question_sections, verdict_sections
from evaldesk.ui.tasks import latest_task
from evaldesk.ui.widgets.basics import SearchBox, combo, label, set_choices
from evaldesk.ui.widgets.chips import Chips
from evaldesk.ui.widgets.layouts import STRETCH, below_tabs, column, panel, row, shared_row
from evaldesk.ui.widgets.reading_pane import ReadingPane
from evaldesk.ui.widgets.splitter import Splitter
from evaldesk.ui.widgets.table_model import Column, TableRow

# More than three lines of the widest cell hold.
_CHARACTERS_IN_A_CELL = 300
_FILTER_TITLES = {
    None: later("All"),
    GridFilter.DISAGREE: later("They disagree"),
    GridFilter.ALL_FAIL: later("All fail"),
    GridFilter.ONLY_ONE_FAILS: later("Only one fails"),
    GridFilter.UNSURE: later("Unsure"),
    GridFilter.ERRORED: later("Errored"),
}
_SIGNS = {Verdict.PASSED: "✓ ", Verdict.FAILED: "✕ ", Verdict.UNSURE: "? "}


class GridTab(QWidget):
    """The table's keys are positions in `columns`, and its columns are the variants, the best first."""

    def __init__(self, grading: Grading) -> None:
        super().__init__()
        self._backend = grading.backend
        self.ranking: Ranking | None = None
        self._given: Ranking | None = None
        self.columns: Numbers = np.empty(0, np.int64)
        """The cases that are listed, as columns of the ranking's matrix."""
        self.filters = Chips({value: tr(title) for value, title in _FILTER_TITLES.items()})
        self.failing = combo(tr("The variant that fails"))
        self.failing.setMinimumContentsLength(16)
        self.search = SearchBox(tr("Search cases"))
        self.hint = label(tr("If every variant fails a case, suspect its reference answer."), "muted", wrap=True)
        self.table = GridTable(tr("Outputs"), self._load_rows)
        self.question = ReadingPane(tr("Case"))
        self.output = ResultPane(tr("Output"))
        self.grade_bar = GradeBar(grading, self, self.table)
        self.table.selectionModel().currentChanged.connect(self.grade_bar.hold)
        self.grade_bar.stored.connect(self._show_current)
        panes = panel(shared_row(self.question, panel(column(self.output, self.grade_bar, spacing=4)), shares=(2, 3)))
        splitter = Splitter("grid", Qt.Orientation.Vertical, (self.table, 13), (panes, 7))
        self.setLayout(
            below_tabs(row(self.filters, self.failing, STRETCH, self.search), self.hint, splitter, fill=2, spacing=8)
        )
        self.search.lead_to(self.table)
        for signal in (self.filters.changed, self.failing.activated, self.search.settled):
            signal.connect(self._list)
        self.table.selectionModel().currentChanged.connect(self._show_current)

    def reset(self) -> None:
        """Forget the last experiment, and how its cases were filtered."""
        self.filters.choose(None)
        self.search.setText("")
        self.present(None)

    def present(self, ranking: Ranking | None) -> None:
        if ranking is self._given and ranking:
            return
        earlier = self.ranking
        self.ranking = self._given = ranking
        if earlier and ranking and _differ_only_in_grades(earlier, ranking):
            # The columns stay where they are, too.
            self.ranking = ranking._replace(board=replace(ranking.board, standings=earlier.board.standings))
            self._list(keeps_rows=True)
            return
        self.table.rows.show([], [])
        self.table.set_empty_text(tr("No case matches.") if ranking else tr("Loading…"))
        if ranking:
            names = [(ranking.board.runs[each.position].name, each.position) for each in ranking.board.standings]
            set_choices(self.failing, [(tr("Any variant"), None), *names])
        self._list()

    def current_case(self) -> tuple[Run, int] | None:
        """The run and the case's id of the chosen cell."""
        index = self.table.currentIndex()
        if not self.ranking or not index.isValid():
            return None
        line = self.ranking.board.standings[index.column()].position
        return self.ranking.board.runs[line], int(self.ranking.matrix.case_ids[line, self.columns[index.row()]])

    @latest_task
    async def _list(self, *, keeps_rows: bool = False) -> None:
        """After a grade it `keeps_rows`, so that none moves away while it is read."""
        wanted = self.filters.value()
        self.failing.setVisible(wanted is GridFilter.ONLY_ONE_FAILS)
        self.hint.setVisible(wanted is GridFilter.ALL_FAIL)
        if not (ranking := self.ranking):
            self.filters.set_counts({})
            self._show_current()
            return
        is_found = np.ones(ranking.matrix.case_count, np.bool_)
        if text := self.search.query():
            is_found = await self._backend.call(cases_holding, ranking, text)
        line = self.failing.currentData() if wanted is GridFilter.ONLY_ONE_FAILS else None
        by_filter = await asyncio.to_thread(_cases_by_filter, ranking, is_found, line)
        self.filters.set_counts({value: len(cases) for value, cases in by_filter.items()})
        if not keeps_rows:
            self.table.rows.show([], [])
            self.columns = by_filter[wanted]
        board = ranking.board
        names = [
            Column(board.runs[each.position].name, 33, grows=True, key=str(each.position), is_a_name=True)
            for each in board.standings
        ]
        self.table.rows.show(names, range(len(self.columns)))
        if len(self.columns) and not keeps_rows:
            self.table.select_position(0, 0 if line is None else self.table.column_of(str(line)))
        self._show_current()

    async def _load_rows(self, positions: Sequence[int]) -> list[TableRow]:
        if not self.ranking:
            return []
        columns = self.columns[list(positions)].tolist()
        rows = list(map(_row, await self._backend.call(load_rows, self.ranking, columns, _CHARACTERS_IN_A_CELL * 2)))
        if positions[0] == 0:
            self.table.fit_rows_to([str(text) for row in rows for text in (row.item.question, *row.cells)])
        return rows

    @latest_task
    async def _show_current(self) -> None:
        ranking = self.ranking
        chosen = self.current_case()
        case = await self._backend.call(load_graded, chosen[0].id, chosen[1]) if chosen else None
        self.grade_bar.present(chosen[0].id if chosen else 0, case)
        if not ranking or not chosen or not case:
            self.question.present([])
            self.output.present([])
            return
        run = chosen[0]
        report = next(report for report in ranking.reports if report.run.id == run.id)
        self.question.present(question_sections(case))
        self.output.present([*verdict_sections(case, run.name), *self.output.case_sections(case, report)])


def _differ_only_in_grades(earlier: Ranking, newer: Ranking) -> bool:
    old, new = ([(run.id, run.name, run.done, run.errored) for run in each.board.runs] for each in (earlier, newer))
    return old == new and earlier.matrix.case_count == newer.matrix.case_count


def _cases_by_filter(ranking: Ranking, is_found: Flags, failing_line: int | None) -> dict[GridFilter | None, Numbers]:
    matching = {wanted: ranking.matrix.matching(wanted, failing_line) & is_found for wanted in GridFilter}
    return {wanted: np.flatnonzero(flags) for wanted, flags in ((None, is_found), *matching.items())}


def _row(row: GridRow) -> TableRow:
    captions = []
    for cell in row.cells:
        title, tone = verdict_text(cell.verdict) if cell.verdict else (tr("Not run"), Tone.FAINT)
        captions.append(Caption(_SIGNS.get(cell.verdict or Verdict.UNSCORED, "") + title, tone))
    outputs = [one_line(cell.output or cell.error or "", _CHARACTERS_IN_A_CELL) for cell in row.cells]
    question = one_line(row.content.input, _CHARACTERS_IN_A_CELL)
    return TableRow(outputs, GridItem(Caption(f"#{row.case_order}", Tone.MUTED), question, captions))
