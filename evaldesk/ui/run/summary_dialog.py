"""Has a model sum up a run's failures."""

from PySide6.QtWidgets import QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import Run
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.domain.spec.sections import parse
from evaldesk.metrics.judge_tasks.themes import SAMPLE_SIZE
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.consent import obtain_consent
from evaldesk.ui.settings.model_editor import model_picker
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.dialogs import Dialog, accepted
from evaldesk.ui.widgets.layouts import captioned
from evaldesk.ui.widgets.progress_dialog import run_with_progress


class SummaryDialog(Dialog):
    """Asks which saved model is to write the summary."""

    def __init__(self, parent: QWidget, backend: Backend, judge_id: str | None) -> None:
        super().__init__(parent, tr("Sum up the failures"), tr("Sum Up"))
        self.model = model_picker(backend, tr("Model"))
        self.model.changed.connect(self._enable_confirm)
        self.model.set_value(judge_id)
        text = tr("Excerpts of up to {count} failed cases are sent to the model, in one call.", count=SAMPLE_SIZE)
        self.arrange(label(text, "muted", wrap=True), captioned(tr("Model"), self.model))
        self._enable_confirm()

    def _enable_confirm(self) -> None:
        self.confirm.setEnabled(bool(self.model.value()))


async def sum_up_with_dialog(parent: QWidget, backend: Backend, run: Run, judge: ModelSpec | None) -> bool:
    """Asks for a model and has it sum the failures up. Returns whether it did."""
    from evaldesk.services.evaluation.failure_themes import summarize_failures

    dialog = SummaryDialog(parent, backend, judge.saved_id if judge else None)
    if not await accepted(dialog) or not dialog.model.item:
        return False
    model = parse(ModelSpec, dialog.model.item.body)
    await obtain_consent(parent, backend, [model])
    await run_with_progress(parent, backend, tr("Waiting for the answer…"), summarize_failures, run.id, model)
    return True
