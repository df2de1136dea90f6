"""A run's cases, with the chosen one in full."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from evaldesk.domain.cases import field_label
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import ResultFilter, RunCase
from evaldesk.domain.text import one_line
from evaldesk.services.runs import RunReport, load_results, result_ids
from evaldesk.ui.backend import Backend
from evaldesk.ui.run.result_sections import other_sections, outcome_sections, question_sections
from evaldesk.ui.tasks import latest_task
from evaldesk.ui.widgets.basics import STRETCH, SearchBox, button, column, row
from evaldesk.ui.widgets.chips import Chips
from evaldesk.ui.widgets.page import Splitter
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow
from evaldesk.ui.wording import metric_title, score_text, verdict_text


class CasesTab(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._report: RunReport | None = None
        self._listed: tuple[int, ResultFilter] | None = None
        self._score_range: tuple[int, float, float] | None = None
        self.is_loading = False
        self.verdicts = Chips({None: tr("All"), **{verdict: verdict_text(verdict)[0] for verdict in Verdict}})
        self.verdicts.changed.connect(self._list)
        self.range_chip = button("", self._drop_range, icon="x", kind="chip")
        self.range_chip.hide()
        self.search = SearchBox(tr("Search cases and outputs"))
        self.search.settled.connect(self._list)
        self.table = Table(tr("Cases"), self._load_rows)
        self.table.current_changed.connect(self._show_current)
        self.detail = ReadingPane(tr("Case"))
        layout = column(
            row(self.verdicts, self.range_chip, STRETCH, self.search),
            Splitter("run_cases", Qt.Orientation.Horizontal, (self.table, 7), (self.detail, 3)),
            spacing=12,
        )
        layout.setStretch(1, 1)
        layout.setContentsMargins(0, 14, 0, 0)
        self.setLayout(layout)

    def present(self, report: RunReport) -> None:
        self._report = report
        self.verdicts.set_counts(
            {None: report.run.total, **{verdict: getattr(report.run, verdict) for verdict in Verdict}}
        )
        # A live run reports faster than a large list loads; cancelling each load would show nothing.
        if not (self.is_loading and report.run.is_active):
            self._list()

    def set_filter(self, wanted: ResultFilter, report: RunReport | None = None) -> None:
        self.verdicts.choose(wanted.verdict)
        self.search.setText(wanted.search)
        self._score_range = wanted.score_range
        if wanted.score_range and report:
            metric, low, high = wanted.score_range
            self.range_chip.setText(
                f"{metric_title(report.metrics[metric].name)} {low:g}–{min(high, 1):g}".replace("&", "&&")
            )
        self.range_chip.setVisible(wanted.score_range is not None)

    def _drop_range(self) -> None:
        self.set_filter(ResultFilter(self.search.text(), self.verdicts.value()))
        self._list()

    @latest_task
    async def _list(self) -> None:
        if not (report := self._report):
            return
        wanted = ResultFilter(self.search.text().strip(), self.verdicts.value(), self._score_range)
        is_same_list = self._listed == (report.run.id, wanted)
        self.is_loading = True
        try:
            unfiltered = is_same_list and wanted == ResultFilter()
            ids = self.table.rows.keys if unfiltered else await self._backend.call(result_ids, report.run.id, wanted)
        finally:
            self.is_loading = False
        self._listed = report.run.id, wanted
        columns = [
            Column("#", len(str(report.run.total)) + 1, alignment=RIGHT),
            Column(tr("Result"), 10, is_badge=True),
            Column(field_label("input"), 14, grows=True),
            Column(tr("Output"), 14, grows=True),
            *(Column(metric_title(metric.name), 6, alignment=RIGHT) for metric in report.metrics),
        ]
        self.table.rows.show(columns, ids, same_subject=is_same_list)
        if ids and self.table.current_key() is None:
            self.table.select_position(0)
        self._show_current()

    async def _load_rows(self, ids: Sequence[int]) -> list[TableRow]:
        assert self._report
        report = self._report
        return [_row(case, report) for case in await self._backend.call(load_results, report.run.id, ids)]

    @latest_task
    async def _show_current(self) -> None:
        report, case_id = self._report, self.table.current_key()
        if report and case_id and (found := await self._backend.call(load_results, report.run.id, [case_id])):
            case = found[0]
            self.detail.present(
                [*question_sections(case), *outcome_sections(case, report.metrics), *other_sections(case)]
            )
        else:
            self.detail.present([Section(tr("No case matches."), tr("Clear the search, or choose All."))])


def _row(case: RunCase, report: RunReport) -> TableRow:
    output, error = case.generation[:2] if case.generation else (None, None)
    return TableRow(
        [
            (str(case.case_order), "muted"),
            verdict_text(case.verdict),
            one_line(case.content.input),
            (one_line(error), "warning") if error else one_line(output or ""),
            *(score_text(case.scores.get(n), metric.threshold) for n, metric in enumerate(report.metrics)),
        ]
    )
