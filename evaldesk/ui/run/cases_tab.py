"""A run's cases, with the chosen one in full."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from evaldesk.domain.cases import field_label
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import ResultFilter, RunCase
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.wording import latency_text, score_text, verdict_text
from evaldesk.services.results.reports import RunReport
from evaldesk.services.results.runs import load_in_full, load_results, result_ids
from evaldesk.ui.backend import Backend
from evaldesk.ui.run.result_pane import ResultPane
from evaldesk.ui.run.result_sections import objections, other_sections, question_sections
from evaldesk.ui.tasks import latest_task
from evaldesk.ui.widgets.basics import SearchBox
from evaldesk.ui.widgets.chips import Chips, FilterChip
from evaldesk.ui.widgets.layouts import STRETCH, below_tabs, row
from evaldesk.ui.widgets.splitter import Splitter
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow

_PENDING = "pending"


class CasesTab(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._report: RunReport | None = None
        self._listed: tuple[int, ResultFilter] | None = None
        self._narrowed = ResultFilter()
        self._is_loading = False
        self.verdicts = Chips(
            {
                None: tr("All"),
                **{verdict: verdict_text(verdict)[0] for verdict in Verdict},
                _PENDING: verdict_text(None)[0],
            }
        )
        self.narrowing, self.search = FilterChip(), SearchBox(tr("Search cases and outputs"))
        self.table, self.detail = Table(tr("Cases"), self._load_rows), ResultPane(tr("Case"))
        self.table.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.table.allow_sorting()
        self.search.lead_to(self.table)
        self.table.set_empty_text(tr("No case matches.") + " " + tr("Clear the search, or choose All."))
        self.table.current_changed.connect(self._show_current)
        self.narrowing.clicked.connect(self._widen)
        for signal in (self.verdicts.changed, self.search.settled, self.table.sort_changed):
            signal.connect(self._list)
        splitter = Splitter("run_cases", Qt.Orientation.Horizontal, (self.table, 13), (self.detail, 7))
        self.setLayout(below_tabs(row(self.verdicts, self.narrowing, STRETCH, self.search), splitter, fill=1))

    def present(self, report: RunReport) -> None:
        if (
            self._report
            and self._report.run.errored
            and not report.run.errored
            and self.verdicts.value() is Verdict.ERRORED
        ):
            # The errors are being retried.
            self.set_filter(ResultFilter())
        self._report = report
        self.verdicts.set_counts(
            {
                None: report.run.total,
                _PENDING: report.run.total - report.run.done,
                **{verdict: getattr(report.run, verdict) for verdict in Verdict},
            }
        )
        # A live run reports faster than a large list loads; cancelling each load would show nothing.
        if not (self._is_loading and report.run.is_active):
            self._list()

    def set_filter(self, wanted: ResultFilter, title: str = "") -> None:
        self._narrowed, self.table.sort_by, self.table.descending = wanted, None, False
        self.verdicts.choose(wanted.verdict)
        self.search.setText(wanted.search)
        self.narrowing.show_filter(title if replace(wanted, verdict=None) != ResultFilter() else "")

    def _widen(self) -> None:
        self._narrowed = ResultFilter()
        self.narrowing.show_filter("")
        self._list()

    @latest_task
    async def _list(self) -> None:
        if not (report := self._report):
            return
        key, chosen = self.table.sort_by, self.verdicts.value()
        sort_by = int(key) if key and key.isdecimal() else key
        wanted = replace(
            self._narrowed,
            search=self.search.query(),
            verdict=None if chosen == _PENDING else chosen,
            pending=chosen == _PENDING,
            sort_by=sort_by,
            descending=self.table.descending,
        )
        is_same_list = self._listed == (report.run.id, wanted)
        self._is_loading = True
        try:
            unfiltered = is_same_list and wanted == ResultFilter()
            ids = self.table.rows.keys if unfiltered else await self._backend.call(result_ids, report.run.id, wanted)
        finally:
            self._is_loading = False
        self._listed = report.run.id, wanted
        columns = [
            Column("#", self._backend.order_digits(report.run) + 1, alignment=RIGHT),
            Column(tr("Result"), 11, is_badge=True, key="verdict"),
            Column(field_label("input"), 24, grows=True, key="input"),
            Column(tr("Output"), 24, grows=True, key="output"),
            *(
                Column(metric_title(metric.name), 8, alignment=RIGHT, key=str(n), wraps=len(report.metrics) > 1)
                for n, metric in enumerate(report.metrics)
            ),
            *([Column(tr("Latency"), 7, alignment=RIGHT, key="latency_ms")] if _is_timed(report) else []),
        ]
        self.table.rows.show(columns, ids, same_subject=is_same_list)
        self.table.show_sort_order()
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
        if not (report and case_id and (case := await self._backend.call(load_in_full, report.run.id, case_id))):
            self.detail.present([])
            return
        points = objections(case.repeats[0].scores.values()) if case.repeats else ()
        self.detail.present(
            [
                *question_sections(case, points),
                *self.detail.case_sections(case, report),
                *other_sections(case.content, case.generation, points),
            ]
        )


def _is_timed(report: RunReport) -> bool:
    return report.spec.source is not None or bool(report.latency_ms)


def _row(case: RunCase, report: RunReport) -> TableRow:
    output, error, latency_ms = case.generation[:3] if case.generation else (None, None, None)
    verdict, tone = (tr("Received"), "accent") if case.generation and not case.verdict else verdict_text(case.verdict)
    return TableRow(
        [
            (str(case.case_order), "muted"),
            (verdict + " ±" * case.is_unstable + " ✎" * case.edited_since, tone),
            one_line(case.content.input),
            (one_line(error), "warning") if error else one_line(output or ""),
            *(score_text(case.scores.get(n), metric.deciding_threshold) for n, metric in enumerate(report.metrics)),
            *([("" if latency_ms is None else latency_text(latency_ms), "muted")] if _is_timed(report) else []),
        ]
    )
