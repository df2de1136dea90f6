"""A dataset's pass rate from run to run. A click on a point opens the run."""

from collections.abc import Sequence
from math import ceil

from PySide6.QtCore import QPointF

from evaldesk.analysis.statistics import range_interval
from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import Run
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.wording import moment_text, pass_rate_text
from evaldesk.ui.charts.chart import Chart, Hit

_MOST_RUNS = 40
_MOST_NAMED = 8


class Trend(Chart):
    """A line through the latest runs' pass rates, each with its interval."""

    def __init__(self) -> None:
        super().__init__(lines_high=7)
        self.runs: Sequence[Run] = ()
        self.caption.hide()
        self.set_ticks("left", [(share, f"{share:.0%}") for share in (0, 0.5, 1)])

    def present(self, runs: Sequence[Run]) -> None:
        """Show these runs, which come oldest first."""
        if runs[-_MOST_RUNS:] != self.runs:
            self.runs = runs[-_MOST_RUNS:]
            metrics = ", ".join(map(metric_title, runs[-1].scored_by))
            self.title.setText(
                tr("Pass rate on “{dataset}”, by {metrics}", dataset=runs[0].dataset_name, metrics=metrics)
            )
            self.redraw()

    def draw(self) -> None:
        positions = range(len(self.runs))
        rates = [run.pass_rate for run in self.runs]
        for position, run in enumerate(self.runs):
            interval = range_interval(run.pass_rate, run.highest_pass_rate, run.total)
            self.add_line([position, position], interval, "scroll", width=3)
            if run.unsure_repeats:
                self.add_line([position, position], [run.pass_rate, run.highest_pass_rate], "focus", width=10)
        self.add_line(positions, rates, "accent", width=2)
        self.add_dots(positions, rates, "accent", size=10)
        # Counted back from the newest run, so that it is always named.
        step = ceil(len(self.runs) / _MOST_NAMED)
        self.set_ticks(
            "bottom", [(position, one_line(self.runs[position].name, 16)) for position in positions[::-step]]
        )
        self.plot.setRange(xRange=(-0.5, len(self.runs) - 0.5), yRange=(-0.08, 1.12), padding=0)

    def hit(self, point: QPointF) -> Hit | None:
        position = round(point.x())
        if not 0 <= position < len(self.runs):
            return None
        run = self.runs[position]
        figures = f"{pass_rate_text(run)}  ({run.passed:,} / {run.total:,})"
        return Hit(f"{run.name}\n{figures}\n{moment_text(run.created_at)}", run.id)
