"""The confusion matrix of a metric that classifies, with each class's precision, recall and F1."""

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QWidget

from evaldesk.analysis.distributions import MetricSummary
from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import ResultFilter, Run
from evaldesk.formats.document import ReportTable, Text
from evaldesk.metrics.registry import metric_title
from evaldesk.presentation.tones import Tone, TonedText
from evaldesk.services.results.runs import cases_in_confusion_cell
from evaldesk.ui.backend import Backend
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.layouts import column
from evaldesk.ui.widgets.table import Table

_FIGURES = ("precision", "recall", "f1")
# The counts come after the class's name and its figures.
_FIRST_COUNT_COLUMN = 1 + len(_FIGURES)


class ConfusionCard(QWidget):
    """One metric's confusion matrix. A click on a count asks for its cases."""

    cases_wanted = Signal(object, str)
    """A filter, and its name for the user."""

    def __init__(self, backend: Backend, position: int) -> None:
        super().__init__()
        self._backend = backend
        self._metric_position = position
        self._run_id = 0
        self._classes: list[str] = []
        self._title = label(kind="heading")
        self.table = Table(tr("Confusion matrix"))
        self.table.setSelectionBehavior(Table.SelectionBehavior.SelectItems)
        self.table.clicked.connect(self._show_cases)
        self.table.activated.connect(self._show_cases)
        hint = label(
            tr("Each row is a reference label, and each column after F1 a label in the output."), "muted", wrap=True
        )
        self.setLayout(column(self._title, hint, self.table, spacing=4))

    def present(self, run: Run, summary: MetricSummary) -> None:
        figures_by_class = summary.overall.get("labels", {})
        matrix = summary.overall.get("confusion", ())
        self._run_id = run.id
        self._classes = list(figures_by_class)
        self.setVisible(bool(self._classes))
        self._title.setText(f"{metric_title(summary.name)}: " + tr("Confusion matrix"))
        rows: list[list[Text]] = []
        for expected, (name, counts) in enumerate(zip(self._classes, matrix, strict=True)):
            figures = [_figure_text(figures_by_class[name][key]) for key in _FIGURES]
            count_cells = [_count_text(count, is_right=found == expected) for found, count in enumerate(counts)]
            rows.append([name, *figures, *count_cells])
        headers = [tr("Label"), tr("Precision"), tr("Recall"), "F1", *self._classes, tr("(no label)")]
        widths = [16] + [7] * (len(headers) - 1)
        self.table.show_grid(ReportTable(headers, rows), widths)
        self.table.fit_height(12)

    @task
    async def _show_cases(self, index: QModelIndex) -> None:
        position = index.column() - _FIRST_COUNT_COLUMN
        if position < 0:
            return
        expected = self._classes[index.row()]
        # The last column is for outputs that name no class.
        found = self._classes[position] if position < len(self._classes) else None
        case_ids = await self._backend.call(
            cases_in_confusion_cell, self._run_id, self._metric_position, expected, found, self._classes
        )
        self.cases_wanted.emit(ResultFilter(case_ids=case_ids), f"{expected} → {found or tr('(no label)')}")


def _figure_text(figure: float | None) -> str:
    return "–" if figure is None else f"{figure:.2f}"


def _count_text(count: int, *, is_right: bool) -> TonedText:
    if not count:
        return TonedText("·", Tone.FAINT)
    if is_right:
        return TonedText(f"✓ {count:,}", Tone.GOOD)
    return TonedText(f"✕ {count:,}", Tone.BAD)
