"""The charts of a comparison. A click reports a title and the comparison's rows that lie under it."""

from collections.abc import Sequence
from math import floor

import numpy as np
import pyqtgraph
from PySide6.QtCore import QPointF

from evaldesk.analysis.distributions import BINS
from evaldesk.analysis.score_gaps import ScoreGap, Values, binned, bins_of
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.text.normalization import one_line
from evaldesk.ui import theme
from evaldesk.ui.charts.chart import SCORE_TICKS, Chart, Hit
from evaldesk.ui.charts.histogram import CENTRES

# Cases whose scores round alike share a dot, so 100,000 draw as fast as 100.
_STEPS = 40


class _MetricChart(Chart):
    def __init__(self) -> None:
        super().__init__(lines_high=12)
        self._name, self._a, self._b = "", np.empty(0), np.empty(0)
        self.set_ticks("bottom", SCORE_TICKS)

    def present(self, name: str, a: Values, b: Values) -> None:
        self._name, self._a, self._b = name, a, b
        self.redraw()


class Overlay(_MetricChart):
    def draw(self) -> None:
        self.title.setText(tr("Distributions"))
        self.caption.setText(tr("{metric}: A in grey, B in blue.", metric=self._name))
        self.plot.hideAxis("left")
        self._counts = binned(self._a), binned(self._b)
        for counts, tone, width in zip(self._counts, ("scroll", "accent"), (0.88, 0.46), strict=True):
            self.plot.addItem(
                pyqtgraph.BarGraphItem(
                    x=CENTRES, height=counts, width=width / BINS, brush=theme.color(tone), pen=pyqtgraph.mkPen(None)
                )
            )
        for centre, in_a, in_b in zip(CENTRES, *self._counts, strict=True):
            if in_a != in_b:
                self.add_text(f"{in_b - in_a:+,}", centre, max(in_a, in_b))
        self.plot.setRange(
            xRange=(-0.03, 1.03), yRange=(0, max(*self._counts[0], *self._counts[1], 1) * 1.18), padding=0
        )

    def hit(self, point: QPointF) -> Hit | None:
        if not 0 <= (index := floor(point.x() * BINS)) < BINS:
            return None
        span = f"{self._name} {index / BINS:g}–{(index + 1) / BINS:g}"
        rows = np.flatnonzero((bins_of(self._b) == index) & ~np.isnan(self._b))
        return f"{span}\nA {self._counts[0][index]:,}, B {self._counts[1][index]:,}", (f"B: {span}", rows) if len(
            rows
        ) else None


class Scatter(_MetricChart):
    def draw(self) -> None:
        self.title.setText(tr("A against B"))
        self.caption.setText(tr("A runs across and B up, so a case below the line fell. Larger marks hold more cases."))
        self.set_ticks("left", SCORE_TICKS)
        self._cells = np.nan_to_num(
            np.round(self._a * _STEPS) * (_STEPS + 1) + np.round(self._b * _STEPS), nan=-1
        ).astype(int)
        self._dots, self._sizes = np.unique(self._cells[self._cells >= 0], return_counts=True)
        self._x, self._y = (part / _STEPS for part in np.divmod(self._dots, _STEPS + 1))
        self.add_line([0, 1], [0, 1], "faint", dashed=True)
        sizes = 8 + 12 * np.sqrt((self._sizes - 1) / self._sizes.max(initial=20))
        for chosen, tone, symbol in (
            (self._y == self._x, "faint", "o"),
            (self._y > self._x, "good_fill", "t1"),
            (self._y < self._x, "bad_fill", "t"),
        ):
            self.add_dots(self._x[chosen].tolist(), self._y[chosen].tolist(), tone, sizes[chosen].tolist(), symbol)
        self.plot.setRange(xRange=(-0.05, 1.05), yRange=(-0.08, 1.08), padding=0)

    def hit(self, point: QPointF) -> Hit | None:
        if (position := self.nearest(point, self._x.tolist(), self._y.tolist())) is None:
            return None
        move = f"{self._name} {self._x[position]:.2f} → {self._y[position]:.2f}"
        return f"{move}\n" + trn("{n} case", "{n} cases", int(self._sizes[position])), (
            move,
            np.flatnonzero(self._cells == self._dots[position]),
        )


class Gaps(Chart):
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
        reach = max([0.05, *(abs(end) for _, gap in self._gaps for end in gap.interval or (gap.gap,))]) * 1.35
        self.add_line([0, 0], [0.5, 0.5 - len(self._gaps)], "faint", dashed=True)
        for position, (_, gap) in enumerate(self._gaps):
            sign, tone = ("", "muted") if not gap.is_real else ("▲ ", "good") if gap.gap > 0 else ("▼ ", "bad")
            low, high = gap.interval or (gap.gap, gap.gap)
            self.add_line([low, high], [-position] * 2, tone, 2)
            self.add_dots([gap.gap], [-position], tone, 11)
            self.add_text(f" {sign}{gap.gap:+.3f}", high, -position, tone, (0, 0.5))
        self.set_ticks("left", [(-position, one_line(name, 24)) for position, (name, _) in enumerate(self._gaps)])
        self.plot.setRange(xRange=(-reach, reach), yRange=(0.5 - len(self._gaps), 0.5), padding=0)

    def hit(self, point: QPointF) -> Hit | None:
        if not 0 <= (position := round(-point.y())) < len(self._gaps):
            return None
        name, gap = self._gaps[position]
        return f"{name}: {gap.mean_a:.3f} → {gap.mean_b:.3f}", name
