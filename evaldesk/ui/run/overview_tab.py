"""A run's dashboard. Every count leads to its cases."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from evaldesk.analysis.distributions import bin_range
from evaldesk.analysis.statistics import wilson_interval
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import ResultFilter
from evaldesk.services.runs import RunReport
from evaldesk.ui.run.histogram import Histogram
from evaldesk.ui.widgets.basics import STRETCH, ElidedLabel, clear, column, grid, label, row, scrolling, set_tone
from evaldesk.ui.widgets.notice import Notice
from evaldesk.ui.wording import verdict_text

_CHARTS_PER_ROW = 2


class Tile(QPushButton):
    chosen = Signal(object)

    def __init__(self, caption: str, tone: str, verdict: Verdict | None) -> None:
        super().__init__()
        self.setProperty("kind", "tile")
        self.setAccessibleName(caption)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._verdict, self._tone = verdict, tone
        self.figure, self.detail = label(kind="figure"), ElidedLabel("muted")
        self._layout = column(label(caption, "muted"), self.figure, self.detail, spacing=2, margin=16)
        self.setLayout(self._layout)
        self.clicked.connect(self._choose)

    def present(self, figure: str, detail: str) -> None:
        self.figure.setText(figure)
        self.detail.setText(detail)
        set_tone(self.figure, "muted" if figure == "0" else self._tone)

    def sizeHint(self) -> QSize:
        return QSize(120, self._layout.sizeHint().height())

    def _choose(self) -> None:
        self.chosen.emit(ResultFilter(verdict=self._verdict))


class OverviewTab(QWidget):
    cases_wanted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.pass_rate = Tile(tr("Pass rate"), "", None)
        self.tiles = {verdict: Tile(*verdict_text(verdict), verdict) for verdict in Verdict}
        tiles = row(self.pass_rate, *self.tiles.values(), spacing=12)
        for position, tile in enumerate((self.pass_rate, *self.tiles.values())):
            tile.chosen.connect(self.cases_wanted)
            tiles.setStretch(position, 2 if position else 3)
        self.errors = Notice()
        self.histograms: list[Histogram] = []
        self._charts = grid()
        content = column(tiles, self.errors, self._charts, STRETCH, spacing=12)
        content.setContentsMargins(0, 14, 0, 0)
        self.setLayout(column(scrolling(content)))

    def present(self, report: RunReport) -> None:
        run = report.run
        if run.done == run.total:
            low, high = wilson_interval(run.passed, run.total)
            self.pass_rate.present(
                f"{run.pass_rate:.1%}", tr("95% interval {low:.1%} to {high:.1%}", low=low, high=high)
            )
        else:
            so_far = tr("of the {done:,} evaluated so far", done=run.done)
            self.pass_rate.present(f"{run.passed / run.done:.1%}" if run.done else "–", so_far)
        for verdict, tile in self.tiles.items():
            tile.present(f"{getattr(run, verdict):,}", trn("of {n} case", "of {n} cases", run.total))
        message, count = report.commonest_error or ("", 0)
        text = (
            trn("{n} case erred with: {error}", "{n} cases erred with: {error}", count, error=message) if count else ""
        )
        self.errors.say(text, "warning", (tr("Show Cases"), self.tiles[Verdict.ERRORED].click))
        if len(self.histograms) != len(report.metrics):
            self._lay_out_charts(len(report.metrics))
        for histogram, summary in zip(self.histograms, report.metrics, strict=True):
            histogram.present(summary)

    def _lay_out_charts(self, count: int) -> None:
        clear(self._charts)
        self.histograms = [Histogram(position) for position in range(count)]
        for position, histogram in enumerate(self.histograms):
            histogram.bin_clicked.connect(self._choose_bin)
            self._charts.addWidget(histogram, *divmod(position, _CHARTS_PER_ROW))
        for position in range(_CHARTS_PER_ROW):
            self._charts.setColumnStretch(position, int(position < count))

    def _choose_bin(self, metric: int, index: int) -> None:
        self.cases_wanted.emit(ResultFilter(score_range=(metric, *bin_range(index))))
