"""The charts of a comparison. A click reports a title and the comparison's rows that lie under it."""

from collections.abc import Sequence
from math import floor
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF

from evaldesk.analysis.distributions import BINS
from evaldesk.analysis.score_gaps import ScoreGap, Values, binned, bins_of
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.text.normalization import one_line
from evaldesk.ui.charts.chart import CIRCLE, SCORE_TICKS, TRIANGLE_DOWN, TRIANGLE_UP, Chart, Hit
from evaldesk.ui.charts.histogram import BAR_WIDTH, CENTRES

# Cases whose scores round alike share a dot, so 100,000 draw as fast as 100.
_STEPS = 40
_NO_DOT = -1
# Narrower than A's bar, which it stands in front of.
_BAR_WIDTH_OF_B = 0.46 / BINS


class ClickedRows(NamedTuple):
    title: str
    rows: Sequence[int] | np.ndarray


class _MetricChart(Chart):
    """A chart of one metric's scores in runs A and B, which have a value for each row of the comparison."""

    def __init__(self) -> None:
        super().__init__(lines_high=12)
        self._name = ""
        self._a = np.empty(0)
        self._b = np.empty(0)
        self.set_ticks("bottom", SCORE_TICKS)

    def present(self, name: str, a: Values, b: Values) -> None:
        self._name = name
        self._a = a
        self._b = b
        self.redraw()


class Overlay(_MetricChart):
    """The histograms of both runs, one in front of the other."""

    def draw(self) -> None:
        self.title.setText(tr("Distributions"))
        self.caption.setText(tr("{metric}: A in grey, B in blue.", metric=self._name))
        self.plot.hideAxis("left")
        self._counts_a = binned(self._a)
        self._counts_b = binned(self._b)
        self.add_bars(CENTRES, self._counts_a, "scroll", BAR_WIDTH)
        self.add_bars(CENTRES, self._counts_b, "accent", _BAR_WIDTH_OF_B)
        for centre, in_a, in_b in zip(CENTRES, self._counts_a, self._counts_b, strict=True):
            if in_a != in_b:
                self.add_text(f"{in_b - in_a:+,}", centre, max(in_a, in_b))
        # With room above the highest bar for its difference.
        top = max(*self._counts_a, *self._counts_b, 1) * 1.18
        self.plot.setRange(xRange=(-0.03, 1.03), yRange=(0, top), padding=0)

    def hit(self, point: QPointF) -> Hit | None:
        index = floor(point.x() * BINS)
        if not 0 <= index < BINS:
            return None
        span = f"{self._name} {index / BINS:g}–{(index + 1) / BINS:g}"
        text = f"{span}\nA {self._counts_a[index]:,}, B {self._counts_b[index]:,}"
        rows = np.flatnonzero((bins_of(self._b) == index) & ~np.isnan(self._b))
        if len(rows) == 0:
            return Hit(text)
        return Hit(text, ClickedRows(f"B: {span}", rows))


class Scatter(_MetricChart):
    """Each case's score in B against its score in A."""

    def draw(self) -> None:
        self.title.setText(tr("A against B"))
        self.caption.setText(tr("A runs across and B up, so a case below the line fell. Larger marks hold more cases."))
        self.set_ticks("left", SCORE_TICKS)
        self._group_into_dots()
        self.add_line([0, 1], [0, 1], "faint", dashed=True)
        # From 8 pixels for one case to about 20 for the fullest dot. A few cases do not make a dot that large.
        sizes = 8 + 12 * np.sqrt((self._case_counts - 1) / self._case_counts.max(initial=20))
        for chosen, tone, symbol in (
            (self._y == self._x, "faint", CIRCLE),
            (self._y > self._x, "good_fill", TRIANGLE_UP),
            (self._y < self._x, "bad_fill", TRIANGLE_DOWN),
        ):
            self.add_dots(self._x[chosen].tolist(), self._y[chosen].tolist(), tone, sizes[chosen].tolist(), symbol)
        self.plot.setRange(xRange=(-0.05, 1.05), yRange=(-0.08, 1.08), padding=0)

    def hit(self, point: QPointF) -> Hit | None:
        position = self.nearest(point, self._x.tolist(), self._y.tolist())
        if position is None:
            return None
        move = f"{self._name} {self._x[position]:.2f} → {self._y[position]:.2f}"
        cases = trn("{n} case", "{n} cases", int(self._case_counts[position]))
        rows = np.flatnonzero(self._dot_of_row == self._dots[position])
        return Hit(f"{move}\n{cases}", ClickedRows(move, rows))

    def _group_into_dots(self) -> None:
        """Round the scores to a grid, whose points are numbered column by column. A row that lacks a score has none."""
        points_per_column = _STEPS + 1
        numbers = np.round(self._a * _STEPS) * points_per_column + np.round(self._b * _STEPS)
        self._dot_of_row = np.nan_to_num(numbers, nan=_NO_DOT).astype(int)
        self._dots, self._case_counts = np.unique(self._dot_of_row[self._dot_of_row > _NO_DOT], return_counts=True)
        steps_across, steps_up = np.divmod(self._dots, points_per_column)
        self._x = steps_across / _STEPS
        self._y = steps_up / _STEPS


class Gaps(Chart):
    """Each metric's mean difference with its interval, one under another. A click reports the metric's name."""

    def __init__(self) -> None:
        super().__init__()
        self._gaps: Sequence[tuple[str, ScoreGap]] = ()
        self.caption.setText(tr("The mean of B minus A, with its interval. One that crosses zero may be chance."))

    def present(self, gaps: Sequence[tuple[str, ScoreGap]]) -> None:
        self._gaps = gaps
        self.title.setText(tr("Differences"))
        self.plot.setFixedHeight(self.fontMetrics().height() * (2 * len(gaps) + 2))
        self.redraw()

    def draw(self) -> None:
        bottom = 0.5 - len(self._gaps)
        self.add_line([0, 0], [0.5, bottom], "faint", dashed=True)
        # Tiny differences are not blown up to fill the chart.
        farthest = 0.05
        ticks = []
        for position, (name, gap) in enumerate(self._gaps):
            y = -position
            sign, tone = _sign_and_tone(gap)
            low, high = gap.interval or (gap.gap, gap.gap)
            self.add_line([low, high], [y, y], tone, width=2)
            self.add_dots([gap.gap], [y], tone, size=11)
            self.add_text(f" {sign}{gap.gap:+.3f}", high, y, tone, anchor=(0, 0.5))
            ticks.append((y, one_line(name, 24)))
            farthest = max(farthest, abs(low), abs(high))
        self.set_ticks("left", ticks)
        # With room for the figure beside the interval.
        reach = farthest * 1.35
        self.plot.setRange(xRange=(-reach, reach), yRange=(bottom, 0.5), padding=0)

    def hit(self, point: QPointF) -> Hit | None:
        position = round(-point.y())
        if not 0 <= position < len(self._gaps):
            return None
        name, gap = self._gaps[position]
        return Hit(f"{name}: {gap.mean_a:.3f} → {gap.mean_b:.3f}", name)


def _sign_and_tone(gap: ScoreGap) -> tuple[str, str]:
    if not gap.is_real:
        return "", "muted"
    return ("▲ ", "good") if gap.gap > 0 else ("▼ ", "bad")
