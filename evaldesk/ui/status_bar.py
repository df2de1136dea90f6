"""Which workspace is open, and how the jobs that are going stand."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStatusBar

from evaldesk.domain.i18n import trn
from evaldesk.domain.text.normalization import one_line
from evaldesk.presentation.job_wording import progress_text
from evaldesk.ui.backend import Backend
from evaldesk.ui.page import Destination
from evaldesk.ui.widgets.basics import ElidedLabel, button

_LONGEST_NAME = 40


class StatusBar(QStatusBar):
    """Names the workspace. Its button leads to the one job that is going, or to the list if there are several."""

    navigate = Signal(object)

    def __init__(self, backend: Backend, place: str) -> None:
        super().__init__(sizeGripEnabled=False)
        self._backend = backend
        self._place = ElidedLabel("muted")
        self._place.setText(place)
        self.jobs_button = button("", self._open_jobs, icon="play-circle", kind="quiet")
        self.setContentsMargins(12, 0, 8, 0)
        self.setFixedHeight(self.jobs_button.sizeHint().height() + 4)
        self.addWidget(self._place, 1)
        self.addPermanentWidget(self.jobs_button)
        self.jobs_button.hide()
        backend.jobs_changed.connect(self._show_jobs)

    def _show_jobs(self) -> None:
        jobs = self._backend.active_jobs()
        self.jobs_button.setVisible(bool(jobs))
        if len(jobs) == 1:
            (job,) = jobs
            text = f"{one_line(job.name, _LONGEST_NAME)}: {progress_text(job, self._backend.seconds_left(job))}"
        else:
            text = trn("{n} job is going", "{n} jobs are going", len(jobs))
        # A single ampersand would mark a shortcut key.
        self.jobs_button.setText(text.replace("&", "&&"))

    def _open_jobs(self) -> None:
        jobs = self._backend.active_jobs()
        self.navigate.emit(Destination("job", jobs[0].id) if len(jobs) == 1 else Destination("jobs"))
