"""One metric's distribution in a run. A click on a bar lists its cases."""

from math import floor

from PySide6.QtCore import QPointF

from evaldesk.analysis.distributions import BINS, MetricSummary, bin_range
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.runs import ResultFilter
from evaldesk.metrics.registry import metric_title
from evaldesk.ui.charts.chart import DIAMOND, SCORE_TICKS, SQUARE, Chart, Hit

CENTRES = [(index + 0.5) / BINS for index in range(BINS)]
BAR_WIDTH = 0.88 / BINS
# A count this long leaves no room for a sign beside it.
_LONG_COUNT = 10_000
# Left of the scale, since an unsure case has no score.
_UNSURE_CENTRE = -0.15


class Histogram(Chart):
    """The scores of the metric at `position` in a run, as bars above a box plot."""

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
            if summary.mean is None:
                self.figure.setText(tr("Nothing scored"))
            else:
                self.figure.setText("◆ " + tr("Mean {value:.2f}", value=summary.mean))
            self.caption.setText("  ·  ".join(_facts(summary)))
            self.plot.setVisible(summary.scored + summary.unsure > 0)
            self.redraw()

    def draw(self) -> None:
        summary = self.summary
        assert summary
        # With room above the highest bar for its count.
        top = max(*self._totals, summary.unsure, 1) * 1.22
        self._draw_scores(summary, top)
        if summary.unsure:
            self.add_bars([_UNSURE_CENTRE], [summary.unsure], "focus", BAR_WIDTH)
            self.add_text(f"{summary.unsure:,}", _UNSURE_CENTRE, summary.unsure)
            self.set_ticks("bottom", [(_UNSURE_CENTRE, tr("Unsure")), *SCORE_TICKS])
        else:
            self.set_ticks("bottom", SCORE_TICKS)
        bottom = -top * 0.15
        self._draw_box_plot(summary, y=bottom / 2)
        left = _UNSURE_CENTRE - 0.1 if summary.unsure else -0.03
        self.plot.setRange(xRange=(left, 1.03), yRange=(bottom, top), padding=0)

    def _draw_scores(self, summary: MetricSummary, top: float) -> None:
        if summary.informs:
            self.add_bars(CENTRES, self._totals, "scroll", BAR_WIDTH)
        else:
            self.add_bars(CENTRES, summary.failing_bins, "bad_fill", BAR_WIDTH)
            self.add_bars(CENTRES, summary.passing_bins, "good_fill", BAR_WIDTH, base=summary.failing_bins)
            self.add_line([summary.threshold, summary.threshold], [0, top], "faint", dashed=True)
        for centre, total, failing in zip(CENTRES, self._totals, summary.failing_bins, strict=True):
            if total:
                sign = "" if summary.informs else _sign(total, failing)
                self.add_text(f"{sign}{total:,}", centre, total)

    def _draw_box_plot(self, summary: MetricSummary, y: float) -> None:
        if summary.mean is None or summary.median is None:
            return
        percentiles = summary.percentiles
        self.add_line([percentiles["p10"], percentiles["p90"]], [y, y], "scroll", width=2)
        self.add_line([percentiles["p25"], percentiles["p75"]], [y, y], "scroll", width=7)
        self.add_dots([summary.median], [y], "muted", size=9, symbol=SQUARE)
        self.add_dots([summary.mean], [y], "text", size=12, symbol=DIAMOND)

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
            return Hit(text)
        if summary.unsure and abs(point.x() - _UNSURE_CENTRE) < 0.5 / BINS:
            return Hit(_unsure_text(summary), ResultFilter(unsure_metric=self._position))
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
        return Hit(text, ResultFilter(score_range=(self._position, *bin_range(index))))


def _sign(total: int, failing: int) -> str:
    """The ✓ or ✕ for a bar whose cases all pass or all fail, so that it does not rest on colour alone."""
    if total >= _LONG_COUNT or 0 < failing < total:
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
