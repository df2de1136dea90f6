"""A label metric's confusion matrix, with each label's precision, recall and F1."""

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QWidget

from evaldesk.analysis.distributions import MetricSummary
from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import ResultFilter, Run
from evaldesk.formats.document import Grid, Text
from evaldesk.metrics.registry import metric_title
from evaldesk.services.results.runs import cases_with_labels
from evaldesk.ui.backend import Backend
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.layouts import column
from evaldesk.ui.widgets.table import Table

_FIGURES = ("precision", "recall", "f1")


class ConfusionCard(QWidget):
    cases_wanted = Signal(object, str)

    def __init__(self, backend: Backend, position: int) -> None:
        super().__init__()
        self._backend, self._position, self._run_id = backend, position, 0
        self._labels: list[str] = []
        self._title, self.table = label(kind="heading"), Table(tr("Confusion matrix"))
        self.table.setSelectionBehavior(Table.SelectionBehavior.SelectItems)
        self.table.clicked.connect(self._show_cases)
        self.table.activated.connect(self._show_cases)
        hint = label(
            tr("Each row is a reference label, and each column after F1 a label in the output."), "muted", wrap=True
        )
        self.setLayout(column(self._title, hint, self.table, spacing=4))

    def present(self, run: Run, summary: MetricSummary) -> None:
        figures = summary.overall.get("labels", {})
        self._run_id, self._labels = run.id, list(figures)
        self.setVisible(bool(figures))
        self._title.setText(f"{metric_title(summary.name)}: " + tr("Confusion matrix"))
        rows: list[list[Text]] = [
            [
                name,
                *("–" if figures[name][key] is None else f"{figures[name][key]:.2f}" for key in _FIGURES),
                *(
                    (f"✓ {count:,}", "good")
                    if count and n == own
                    else (f"✕ {count:,}", "bad")
                    if count
                    else ("·", "faint")
                    for n, count in enumerate(counts)
                ),
            ]
            for own, (name, counts) in enumerate(zip(figures, summary.overall.get("confusion", ()), strict=True))
        ]
        headers = [tr("Label"), tr("Precision"), tr("Recall"), "F1", *self._labels, tr("(no label)")]
        self.table.show_grid(Grid(headers, rows), [16, *[7] * (len(headers) - 1)])
        self.table.fit_height(12)

    @task
    async def _show_cases(self, index: QModelIndex) -> None:
        if (position := index.column() - 1 - len(_FIGURES)) >= 0:
            expected, found = self._labels[index.row()], [*self._labels, None][position]
            case_ids = await self._backend.call(
                cases_with_labels, self._run_id, self._position, expected, found, self._labels
            )
            self.cases_wanted.emit(ResultFilter(case_ids=case_ids), f"{expected} → {found or tr('(no label)')}")
