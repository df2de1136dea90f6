"""One metric's distribution. Hovering gives a bar's count, and clicking it lists its cases."""

from typing import Any

import pyqtgraph
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtWidgets import QFrame

from evaldesk.analysis.distributions import BINS, MetricSummary
from evaldesk.domain.i18n import tr, trn
from evaldesk.ui import theme
from evaldesk.ui.widgets.basics import ElidedLabel, column, label, row, tooltip
from evaldesk.ui.wording import metric_title

_CENTRES = [(index + 0.5) / BINS for index in range(BINS)]


class Histogram(QFrame):
    bin_clicked = Signal(int, int)

    def __init__(self, position: int) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self._position = position
        self.summary: MetricSummary | None = None
        self._title, self.mean = ElidedLabel("heading"), label(kind="heading")
        self.counts = label(kind="muted", wrap=True)
        self.plot = pyqtgraph.PlotWidget(background=None, enableMenu=False)
        self.plot.setStyleSheet("background: transparent")
        self.plot.setFixedHeight(self.fontMetrics().height() * 14)
        self.plot.setMouseEnabled(False, False)
        self.plot.hideButtons()
        self.plot.scene().contextMenu[0].setText("")
        self.plot.setXRange(0, 1, padding=0.03)
        self.plot.getAxis("bottom").setTicks([[(n / 5, f"{n / 5:g}") for n in range(6)]])
        self.plot.hideAxis("left")
        self.plot.scene().sigMouseClicked.connect(self._click)
        self.plot.scene().sigMouseMoved.connect(self._hover)
        self.bars = {
            tone: pyqtgraph.BarGraphItem(x=_CENTRES, height=[0] * BINS, width=0.88 / BINS) for tone in ("bad", "good")
        }
        self._threshold = pyqtgraph.InfiniteLine()
        self._bar_counts = [pyqtgraph.TextItem(anchor=(0.5, 1)) for _ in range(BINS)]
        for item in (*self.bars.values(), self._threshold, *self._bar_counts):
            self.plot.addItem(item)
        heading = row(self._title, self.mean)
        heading.setStretch(0, 1)
        self.setLayout(column(heading, self.counts, self.plot, spacing=4, margin=16))

    def present(self, summary: MetricSummary) -> None:
        if summary != self.summary:
            self.summary = summary
            self._draw(summary)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.StyleChange and self.summary:
            self._draw(self.summary)

    def _draw(self, summary: MetricSummary) -> None:
        self._title.setText(metric_title(summary.name))
        self.plot.setAccessibleName(metric_title(summary.name))
        self.mean.setText(tr("Nothing scored") if summary.mean is None else tr("Mean {value:.2f}", value=summary.mean))
        facts = [
            tr(
                "{passed:,} of {scored:,} reach {threshold:g}",
                passed=summary.passed,
                scored=summary.scored,
                threshold=summary.threshold,
            )
        ]
        if summary.median is not None:
            facts.append(tr("median {value:.2f}", value=summary.median))
        if summary.errors:
            facts.append(trn("{n} error", "{n} errors", summary.errors))
        if summary.not_applicable:
            facts.append(tr("{count:,} not applicable", count=summary.not_applicable))
        self.counts.setText("  ·  ".join(facts))
        no_pen = pyqtgraph.mkPen(None)
        self.bars["bad"].setOpts(height=summary.failing_bins, brush=theme.color("bad_fill"), pen=no_pen)
        self.bars["good"].setOpts(
            y0=summary.failing_bins, height=summary.passing_bins, brush=theme.color("good_fill"), pen=no_pen
        )
        totals = self._totals()
        for text, centre, total, failing in zip(self._bar_counts, _CENTRES, totals, summary.failing_bins, strict=True):
            sign = "✕ " if failing == total else "" if failing else "✓ "
            text.setText(f"{sign}{total:,}" if total else "", color=theme.color("text"))
            text.setPos(centre, total)
        self._threshold.setPos(summary.threshold)
        self._threshold.setPen(pyqtgraph.mkPen(theme.color("faint"), style=Qt.PenStyle.DashLine))
        self.plot.getAxis("bottom").setPen(theme.color("border"))
        self.plot.getAxis("bottom").setTextPen(theme.color("muted"))
        self.plot.setYRange(0, max(*totals, 1) * 1.2, padding=0)

    def _totals(self) -> list[int]:
        if not self.summary:
            return [0] * BINS
        return [good + bad for good, bad in zip(self.summary.passing_bins, self.summary.failing_bins, strict=True)]

    def _filled_bin_at(self, point: QPointF) -> int | None:
        index = int(self.plot.getViewBox().mapSceneToView(point).x() * BINS)
        return index if 0 <= index < BINS and self._totals()[index] else None

    def _hover(self, point: QPointF) -> None:
        index, text = self._filled_bin_at(point), ""
        if index is not None:
            span = {"low": index / BINS, "high": (index + 1) / BINS}
            text = trn(
                "{n} case from {low:g} to {high:g}", "{n} cases from {low:g} to {high:g}", self._totals()[index], **span
            )
        self.plot.setToolTip(tooltip(text))
        self.plot.viewport().setCursor(Qt.CursorShape.PointingHandCursor if text else Qt.CursorShape.ArrowCursor)

    def _click(self, event: Any) -> None:
        if (index := self._filled_bin_at(event.scenePos())) is not None:
            self.bin_clicked.emit(self._position, index)
