"""Which workspace is open, and how the run in progress stands."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStatusBar

from evaldesk.domain.runs import Run
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.wording import progress_text
from evaldesk.ui.backend import Backend
from evaldesk.ui.widgets.basics import ElidedLabel, button
from evaldesk.ui.widgets.page import Destination


class StatusBar(QStatusBar):
    navigate = Signal(object)

    def __init__(self, backend: Backend, place: str) -> None:
        super().__init__(sizeGripEnabled=False)
        self._backend = backend
        self._place = ElidedLabel("muted")
        self._place.setText(place)
        self.active_run = button("", self._open_active_run, icon="play-circle", kind="quiet")
        self.setContentsMargins(12, 0, 8, 0)
        self.setFixedHeight(self.active_run.sizeHint().height() + 4)
        self.addWidget(self._place, 1)
        self.addPermanentWidget(self.active_run)
        self.active_run.hide()
        backend.runs_changed.connect(self._show_active_run)

    @property
    def _run(self) -> Run | None:
        return next((run for run in self._backend.runs.values() if run.is_active), None)

    def _show_active_run(self) -> None:
        self.active_run.setVisible(self._run is not None)
        if run := self._run:
            self.active_run.setText(f"{one_line(run.name, 40)}: {progress_text(run)}".replace("&", "&&"))

    def _open_active_run(self) -> None:
        if run := self._run:
            self.navigate.emit(Destination("run", run.id))
