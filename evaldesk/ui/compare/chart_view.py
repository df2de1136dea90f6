"""A comparison in charts."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import tr
from evaldesk.metrics.registry import metric_title
from evaldesk.services.results.figure_tables import gap_table
from evaldesk.services.results.run_comparison import RunComparison
from evaldesk.ui.charts.paired import Gaps, Overlay, Scatter
from evaldesk.ui.widgets.basics import combo, label, set_choices
from evaldesk.ui.widgets.layouts import STRETCH, column, panel, row, scrolling, shared_row
from evaldesk.ui.widgets.table import Table


class ChartView(QWidget):
    """Shows every metric's gap, and two charts of the chosen metric's scores."""

    rows_wanted = Signal(object)
    """A title, and the rows of the comparison that lie under a click."""

    def __init__(self) -> None:
        super().__init__()
        self._comparison: RunComparison | None = None
        self.gaps = Gaps()
        self.overlay = Overlay()
        self.scatter = Scatter()
        self.figures = Table(tr("Differences"))
        self.chooser = combo(tr("Metric"))
        self.chooser.setMinimumContentsLength(20)
        self.chooser.activated.connect(self._show_metric)
        self.gaps.clicked.connect(self._choose_metric)
        for chart in (self.overlay, self.scatter):
            chart.clicked.connect(self.rows_wanted)
        chooser = row(label(tr("Metric"), "strong"), self.chooser, STRETCH)
        self._charts = panel(
            column(self.gaps, chooser, shared_row(self.overlay, self.scatter), self.figures, spacing=12)
        )
        self._no_metrics = label(tr("The runs have no scored metric in common."), "muted")
        self.setLayout(column(scrolling(column(self._charts, self._no_metrics, STRETCH))))

    def present(self, comparison: RunComparison) -> None:
        self._comparison = comparison
        gaps = comparison.metric_gaps
        scored = {position: (metric_title(metric.name), gap) for position, (metric, gap) in enumerate(gaps) if gap}
        self._charts.setVisible(bool(scored))
        self._no_metrics.setVisible(not scored)
        if scored:
            set_choices(self.chooser, [(name, position) for position, (name, _) in scored.items()])
            self.gaps.present(list(scored.values()))
            self.figures.show_grid(gap_table(comparison), (16, 7, 6, 6, 9, 19, 10))
            self.figures.fit_height(20)
            self._show_metric()

    def _choose_metric(self, name: str) -> None:
        self.chooser.setCurrentText(name)
        self._show_metric()

    def _show_metric(self) -> None:
        assert self._comparison
        scores = self._comparison.result.scores[self.chooser.currentData()]
        for chart in (self.overlay, self.scatter):
            chart.present(self.chooser.currentText(), scores.a, scores.b)
