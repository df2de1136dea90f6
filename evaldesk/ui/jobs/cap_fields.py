"""Setting a spending cap: in the wizard, and for a job that has reached its own."""

from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Job, JobKind, SpendingCap
from evaldesk.domain.spec.eval_spec import CapSpec
from evaldesk.domain.spec.sections import parse
from evaldesk.presentation.job_wording import spend_text
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.dialogs import Dialog
from evaldesk.ui.widgets.form import Form
from evaldesk.ui.widgets.layouts import shared_row

_PAUSE_MILLISECONDS = 600


class CapFields(QWidget):
    """A limit on calls and one on cost, each of which may be left blank."""

    changed = Signal()

    def __init__(self, limits: dict[str, Any]) -> None:
        super().__init__()
        self.form = Form(self, CapSpec)
        self.setLayout(shared_row(*(self.form.part(key, placeholder=tr("No cap")) for key in CapSpec.model_fields)))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.form.set_values(limits)
        # On the way to 0.5 comes 0, which is no cap to plan with.
        self._pause_in_typing = QTimer(self, interval=_PAUSE_MILLISECONDS, singleShot=True)
        self._pause_in_typing.timeout.connect(self.changed)
        self.form.changed.connect(self._pause_in_typing.start)

    def cap(self) -> CapSpec:
        """Raises `InvalidInput`, which names the field."""
        return parse(CapSpec, self.form.values(), by_title=True)

    def choices(self) -> dict[str, Any]:
        """The cap as an eval file has it. Empty if both fields are blank."""
        limits = self.cap().model_dump(exclude_none=True)
        return {"spending_cap": limits} if limits else {}


class RaiseCapDialog(Dialog):
    """Asks for the cap under which a paused job goes on."""

    def __init__(self, parent: QWidget, job: Job) -> None:
        super().__init__(parent, tr("Raise the spending cap"), tr("Resume"))
        self._job = job
        self.cap: SpendingCap = job.cap
        self.fields = CapFields(job.cap._asdict())
        progress = tr("{done:,} of {total:,} cases are done.", done=job.done, total=job.total)
        if job.kind is JobKind.EXPERIMENT:
            progress = tr("{done:,} of {total:,} results are saved.", done=job.done, total=job.total)
        self.arrange(label(f"{progress} {spend_text(job)}", wrap=True), self.fields)

    @task
    async def submit(self) -> None:
        self.cap = self.fields.cap().limits
        if self.cap.is_reached_by(self._job.spend):
            raise InvalidInput(tr("That much is spent already. Give a higher cap, or none."))
        self.accept()
