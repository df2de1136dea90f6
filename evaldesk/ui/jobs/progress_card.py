"""How far a job has got, while it goes."""

from PySide6.QtWidgets import QFrame, QProgressBar

from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Job
from evaldesk.presentation.job_wording import progress_text
from evaldesk.presentation.tones import Tone
from evaldesk.ui.widgets.basics import label, set_tone
from evaldesk.ui.widgets.layouts import column, filled_row


class ProgressCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.text = label(kind="strong")
        self.waiting = label(kind="muted", wrap=True)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName(tr("Progress"))
        self.setLayout(column(filled_row(self.text, self.waiting, spacing=16, fill=1), self.bar, margin=14))

    def present(self, job: Job, seconds_left: float | None, message: str, tone: Tone = Tone.MUTED) -> None:
        self.setVisible(job.is_active)
        self.text.setText(progress_text(job, seconds_left))
        self.waiting.setText(message)
        set_tone(self.waiting, tone)
        self.bar.setMaximum(job.total)
        self.bar.setValue(job.done)
