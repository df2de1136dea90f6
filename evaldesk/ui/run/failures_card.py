"""A run's failures, grouped by cause."""

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QWidget

from evaldesk.domain.failures import FailureGroup
from evaldesk.domain.i18n import tr
from evaldesk.presentation.run_wording import failure_title
from evaldesk.services.results.reports import RunReport
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.layouts import column
from evaldesk.ui.widgets.table import Table
from evaldesk.ui.widgets.table_model import RIGHT, Column, TableRow

_MOST_ROWS_IN_VIEW = 6


class FailuresCard(QWidget):
    cases_wanted = Signal(object, str)
    """A filter, and its name for the user."""

    def __init__(self) -> None:
        super().__init__()
        self._groups: list[tuple[str, FailureGroup]] = []
        self.table = Table(tr("Why cases failed"))
        self.table.clicked.connect(self._show_cases)
        self.table.activated.connect(self._show_cases)
        self.setLayout(column(label(tr("Why cases failed"), "heading"), self.table, spacing=6))

    def present(self, report: RunReport) -> None:
        names_metric = len({group.metric for group in report.failures if group.metric}) > 1
        self._groups = [(failure_title(group, names_metric=names_metric), group) for group in report.failures]
        rows = {key: TableRow([title, f"{group.size:,}"]) for key, (title, group) in enumerate(self._groups)}
        self.table.rows.show_rows([Column(tr("Cause"), 40, grows=True), Column(tr("Cases"), 9, alignment=RIGHT)], rows)
        self.table.fit_height(_MOST_ROWS_IN_VIEW)
        self.setVisible(bool(rows))

    def _show_cases(self, index: QModelIndex) -> None:
        title, group = self._groups[index.row()]
        self.cases_wanted.emit(group.cases, title)
