"""Each variant's pass rate against what it costs, or how long it takes. A click on a point opens its run."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF

from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.rankings import Leaderboard, Standing
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation import ranking_wording as wording
from evaldesk.ui.charts.chart import CIRCLE, DIAMOND, Chart, Hit
from evaldesk.ui.widgets.basics import combo, set_choices

_COST = "cost"
_LATENCY = "latency_ms"
_LONGEST_LABEL = 44
# About this many characters fit along the bottom.
_ROW_OF_LABELS = 110
# Labels are written to the right of their points, and need this share of the width and of the height.
_LABEL_WIDTH = 0.3
_LABEL_HEIGHT = 0.11
_SMALLEST_RANGE_OF_RATES = 0.2


class _Point(NamedTuple):
    x: float
    standing: Standing


class Tradeoff(Chart):
    """A point for each variant, with its interval. If nothing is known of costs or times, they stand in a row."""

    def __init__(self) -> None:
        super().__init__(lines_high=11)
        self._board: Leaderboard | None = None
        self._points: list[_Point] = []
        self.axis = combo(tr("Set the pass rate against"))
        self.axis.activated.connect(self.redraw)
        self.heading.insertWidget(1, self.axis)

    def present(self, board: Leaderboard) -> None:
        self._board = board
        titles = {_COST: tr("Cost"), _LATENCY: tr("Latency")}
        # One point alone has nothing to be set against.
        known = [key for key in titles if sum(getattr(each, key) is not None for each in board.expenses) > 1]
        set_choices(self.axis, [(titles[key], key) for key in known])
        self.axis.setVisible(len(known) > 1)
        self.redraw()

    def draw(self) -> None:
        board = self._board
        assert board
        key = self.axis.currentData()
        ranked = [standing for standing in board.standings if standing.rank]
        if key:
            placed = [(_value_of(board, standing, key), standing) for standing in ranked]
            self._points = [_Point(x, standing) for x, standing in placed if x is not None]
        else:
            self._points = [_Point(x, standing) for x, standing in enumerate(ranked)]
        self._describe(key, left_out=len(ranked) - len(self._points))
        if not self._points:
            return
        for x, standing in self._points:
            is_best = standing.rank == 1 and board.has_ranks
            self.add_line([x, x], standing.interval, "scroll", width=3)
            if standing.highest_pass_rate > standing.pass_rate:
                self.add_line([x, x], [standing.pass_rate, standing.highest_pass_rate], "focus", width=8)
            tone = "good_fill" if standing.position == board.variant_to_ship else "accent" if is_best else "faint"
            self.add_dots(
                [x], [standing.pass_rate], tone, size=14 if is_best else 11, symbol=DIAMOND if is_best else CIRCLE
            )
        self._set_ranges_and_labels(board, has_scale=bool(key))

    def hit(self, point: QPointF) -> Hit | None:
        found = self.nearest(point, [x for x, _ in self._points], [each.pass_rate for _, each in self._points])
        if found is None or not self._board:
            return None
        standing = self._points[found].standing
        run = self._board.runs[standing.position]
        return Hit(f"{run.name}\n{wording.standing_rate_text(standing)}", run.id)

    def _describe(self, key: str | None, left_out: int) -> None:
        titles = {
            _COST: tr("Pass rate against the cost of {count:,} outputs", count=wording.COSTED_OUTPUTS),
            _LATENCY: tr("Pass rate against the median latency in ms"),
        }
        self.title.setText(titles.get(key or "", tr("Pass rates")))
        sentences = [tr("Up and to the left is better.")] if key else []
        sentences.append(tr("Lines are 95% intervals, and diamonds share the first rank."))
        if left_out:
            sentences.append(trn("{n} variant has no such figure.", "{n} variants have no such figure.", left_out))
        self.caption.setText(" ".join(sentences))

    def _set_ranges_and_labels(self, board: Leaderboard, *, has_scale: bool) -> None:
        bottom = min(standing.interval.low for _, standing in self._points)
        top = max(standing.interval.high for _, standing in self._points)
        margin = max((_SMALLEST_RANGE_OF_RATES - (top - bottom)) / 2, (top - bottom) * 0.08)
        bottom -= margin
        top += margin
        step = 5 if top - bottom < 0.35 else 10 if top - bottom < 0.7 else 20
        self.set_ticks(
            "left",
            [(percent / 100, f"{percent}%") for percent in range(0, 101, step) if percent / 100 < top - margin / 2],
        )
        names = [one_line(board.runs[standing.position].name, _LONGEST_LABEL) for _, standing in self._points]
        if not has_scale:
            self.set_ticks(
                "bottom", [(x, one_line(name, _ROW_OF_LABELS // len(names))) for x, name in enumerate(names)]
            )
            self.plot.setRange(xRange=(-0.5, len(names) - 0.5), yRange=(bottom, top), padding=0)
            return
        width = (max(x for x, _ in self._points) or 1) / (1 - _LABEL_WIDTH)
        self.plot.getAxis("bottom").setTicks(None)
        self.plot.setRange(xRange=(-width * 0.02, width), yRange=(bottom, top), padding=0)
        heights = _label_heights(self._points, width * _LABEL_WIDTH, (top - bottom) * _LABEL_HEIGHT)
        for (x, _), name, y in zip(self._points, names, heights, strict=True):
            # One with no room left is named on hovering.
            if y > bottom:
                self.add_text(f" {name}", x + width * 0.004, y, anchor=(0, 0.5))


def _value_of(board: Leaderboard, standing: Standing, key: str) -> float | None:
    expense = board.expenses[standing.position]
    if key == _LATENCY:
        return expense.latency_ms
    return None if expense.cost is None else expense.cost * wording.COSTED_OUTPUTS


def _label_heights(points: Sequence[_Point], width: float, height: float) -> list[float]:
    """Where each point's label goes: beside it, or lower if a label of this size is in the way."""
    placed: list[tuple[float, float]] = []
    for x, standing in points:
        y = standing.pass_rate
        for other_y in sorted((other_y for other_x, other_y in placed if abs(other_x - x) < width), reverse=True):
            if abs(other_y - y) < height:
                y = other_y - height
        placed.append((x, y))
    return [y for _, y in placed]
