"""One metric's distribution in a run. A click on a bar lists its cases."""

from math import floor

import pyqtgraph
from PySide6.QtCore import QPointF

from evaldesk.analysis.distributions import BINS, MetricSummary, bin_range
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.runs import ResultFilter
from evaldesk.metrics.registry import metric_title
from evaldesk.ui import theme
from evaldesk.ui.charts.chart import SCORE_TICKS, Chart, Hit

CENTRES = [(index + 0.5) / BINS for index in range(BINS)]
# Left of the scale, since an unsure case has no score.
_UNSURE_CENTRE = -0.15


class Histogram(Chart):
    def __init__(self, position: int) -> None:
        super().__init__()
        self._position = position
        self.summary: MetricSummary | None = None
        self._totals = [0] * BINS
        self.plot.hideAxis("left")
        self.set_ticks("bottom", SCORE_TICKS)

    def present(self, summary: MetricSummary) -> None:
        if summary != self.summary:
            self.summary = summary
            self._totals = [good + bad for good, bad in zip(summary.passing_bins, summary.failing_bins, strict=True)]
            self.title.setText(metric_title(summary.name))
            self.figure.setText(
                tr("Nothing scored") if summary.mean is None else "◆ " + tr("Mean {value:.2f}", value=summary.mean)
            )
            self.caption.setText("  ·  ".join(_facts(summary)))
            self.plot.setVisible(summary.scored + summary.unsure > 0)
            self.redraw()

    def draw(self) -> None:
        summary = self.summary
        assert summary
        top = max(*self._totals, summary.unsure, 1) * 1.22
        if summary.informs:
            self._add_bars(CENTRES, 0, self._totals, "scroll")
        else:
            self._add_bars(CENTRES, 0, summary.failing_bins, "bad_fill")
            self._add_bars(CENTRES, summary.failing_bins, summary.passing_bins, "good_fill")
            self.add_line([summary.threshold] * 2, [0, top], "faint", dashed=True)
        for centre, total, failing in zip(CENTRES, self._totals, summary.failing_bins, strict=True):
            if total:
                self.add_text(f"{'' if summary.informs else _sign(total, failing)}{total:,}", centre, total)
        if summary.unsure:
            self._add_bars([_UNSURE_CENTRE], 0, [summary.unsure], "focus")
            self.add_text(f"{summary.unsure:,}", _UNSURE_CENTRE, summary.unsure)
        self.set_ticks("bottom", [(_UNSURE_CENTRE, tr("Unsure")), *SCORE_TICKS] if summary.unsure else SCORE_TICKS)
        if summary.mean is not None and summary.median is not None:
            # A box plot under the bars.
            spread, y = summary.percentiles, -top * 0.075
            self.add_line([spread["p10"], spread["p90"]], [y, y], "scroll", 2)
            self.add_line([spread["p25"], spread["p75"]], [y, y], "scroll", 7)
            self.add_dots([summary.median], [y], "muted", 9, "s")
            self.add_dots([summary.mean], [y], "text", 12, "d")
        left = _UNSURE_CENTRE - 0.1 if summary.unsure else -0.03
        self.plot.setRange(xRange=(left, 1.03), yRange=(-top * 0.15, top), padding=0)

    def _add_bars(self, centres: list[float], base: int | list[int], heights: list[int], tone: str) -> None:
        pen = pyqtgraph.mkPen(None)
        self.plot.addItem(
            pyqtgraph.BarGraphItem(
                x=centres, y0=base, height=heights, width=0.88 / BINS, brush=theme.color(tone), pen=pen
            )
        )

    def hit(self, point: QPointF) -> Hit | None:
        summary = self.summary
        assert summary
        if point.y() < 0 and summary.percentiles:
            text = tr(
                "◆ Mean {mean:.3f}, ■ median {median:.3f}. Percentiles: 10th {p10:.3f}, 25th {p25:.3f}, 75th "
                "{p75:.3f}, 90th {p90:.3f}.",
                mean=summary.mean,
                median=summary.median,
                **summary.percentiles,
            )
            return text, None
        if summary.unsure and abs(point.x() - _UNSURE_CENTRE) < 0.5 / BINS:
            return _unsure_text(summary), ResultFilter(unsure_metric=self._position)
        index = floor(point.x() * BINS)
        if not 0 <= index < BINS or not self._totals[index]:
            return None
        text = trn(
            "{n} case from {low:g} to {high:g}",
            "{n} cases from {low:g} to {high:g}",
            self._totals[index],
            low=index / BINS,
            high=(index + 1) / BINS,
        )
        return text, ResultFilter(score_range=(self._position, *bin_range(index)))


def _sign(total: int, failing: int) -> str:
    """For a bar of one colour, where the count leaves room for it."""
    if total >= 10_000 or 0 < failing < total:
        return ""
    return "✕ " if failing else "✓ "


def _unsure_text(summary: MetricSummary) -> str:
    return tr("{count:,} unsure", count=summary.unsure)


def _facts(summary: MetricSummary) -> list[str]:
    facts = []
    if summary.informs:
        facts.append(tr("Only informs"))
    elif summary.median is not None:
        facts.append(
            tr(
                "{passed:,} of {scored:,} reach {threshold:g}",
                passed=summary.passed,
                scored=summary.scored,
                threshold=summary.threshold,
            )
        )
    if summary.unsure:
        facts.append(_unsure_text(summary))
    if summary.median is not None:
        facts.append("■ " + tr("median {value:.2f}", value=summary.median))
    if "corpus" in summary.overall:
        facts.append(tr("corpus {value:.3f}", value=summary.overall["corpus"]))
    if summary.errors:
        facts.append(trn("{n} error", "{n} errors", summary.errors))
    if summary.not_applicable:
        facts.append(tr("{count:,} not applicable", count=summary.not_applicable))
    return facts
