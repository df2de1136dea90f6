"""The fields that a metric which compares JSON finds wrong most often."""

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QWidget

from evaldesk.analysis.distributions import MetricSummary
from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import ResultFilter, Run
from evaldesk.metrics.registry import metric_title
from evaldesk.services.results.figure_tables import field_table
from evaldesk.services.results.runs import cases_with_wrong_field
from evaldesk.ui.backend import Backend
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.layouts import column
from evaldesk.ui.widgets.table import Table


class FieldsCard(QWidget):
    """One metric's table of wrong fields. A click on a field asks for its cases."""

    cases_wanted = Signal(object, str)
    """A filter, and its name for the user."""

    def __init__(self, backend: Backend, position: int) -> None:
        super().__init__()
        self._backend = backend
        self._metric_position = position
        self._run_id = 0
        self._fields: list[str] = []
        self._title = label(kind="heading")
        self.table = Table(tr("Fields that fail most"))
        self.table.clicked.connect(self._show_cases)
        self.table.activated.connect(self._show_cases)
        self.setLayout(column(self._title, self.table, spacing=6))

    def present(self, run: Run, summary: MetricSummary) -> None:
        self._run_id = run.id
        self._fields = list(summary.overall.get("fields", {}))
        self.setVisible(bool(self._fields))
        self._title.setText(f"{metric_title(summary.name)}: " + tr("Fields that fail most"))
        self.table.show_grid(field_table(summary, run.repeats), (24, 9, 14))
        self.table.fit_height(10)

    @task
    async def _show_cases(self, index: QModelIndex) -> None:
        field = self._fields[index.row()]
        case_ids = await self._backend.call(cases_with_wrong_field, self._run_id, self._metric_position, field)
        self.cases_wanted.emit(ResultFilter(case_ids=case_ids), field)
