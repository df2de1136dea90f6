"""Scores a run's outputs again, as a new run."""

from PySide6.QtWidgets import QCheckBox, QWidget

from evaldesk.domain.addresses import origin
from evaldesk.domain.errors import Cancelled
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Job
from evaldesk.domain.runs import Run
from evaldesk.domain.spec.eval_spec import ScoringSpec
from evaldesk.presentation.preparation_wording import corrections_text
from evaldesk.presentation.wording import case_count
from evaldesk.services.evaluation.auto_collection import AutoChoices, auto_choices
from evaldesk.services.evaluation.corrections import corrections_since
from evaldesk.services.evaluation.job_process import launch_rescore
from evaldesk.services.evaluation.lifecycle import scoring_of_run
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.results.runs import rescored_name, stored_spec
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.consent import obtain_consent
from evaldesk.ui.jobs.cap_fields import CapFields
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.dialogs import Dialog, Question, accepted
from evaldesk.ui.widgets.layouts import captioned, fit_on_screen, shared_row
from evaldesk.ui.wizard.metrics_step import MetricsStep, scoring_choices


class RescoreDialog(Dialog):
    def __init__(self, parent: QWidget, backend: Backend, source: Job, like: ScoringSpec, auto: AutoChoices) -> None:
        """`source` is a run or an experiment. `like` is the frozen spec whose metrics are offered first."""
        super().__init__(parent, tr("Re-score “{name}”", name=source.name), tr("Start Run"))
        self._backend = backend
        self._source = source
        self.job_id: int | None = None
        self.metrics = MetricsStep(backend, scoring_choices(like), auto)
        self.name = LineEdit()
        self.name.setText(rescored_name(source))
        self.cache = QCheckBox(tr("Use the judge's cached verdicts"))
        self.cache.setChecked(True)
        self.intro = label(
            tr("The same outputs are scored again as a new run. The app is not called."), "muted", wrap=True
        )
        self.cap = CapFields(source.cap._asdict())
        name_and_cap = shared_row(captioned(tr("Run name"), self.name), self.cap)
        self.arrange(self.intro, name_and_cap, self.metrics, beside_buttons=[self.cache])
        fit_on_screen(self, 820, 640)

    @task
    async def submit(self) -> None:
        chosen = {key: value for key, value in self.metrics.choices().items() if key != "collection"}
        written = chosen | {
            "name": self.name.text(),
            "dataset": "-",
            "cache": self.cache.isChecked(),
        }
        written |= self.cap.choices()
        with self.working():
            spec = await self._backend.call(resolve_spec, written)
            spec = spec.model_copy(update={"collection": self.metrics.title()})
            await obtain_consent(self, self._backend, spec.calling_sections())
            self.job_id = await self._backend.call(launch_rescore, self._source.id, spec)
        self.accept()


async def rescore_with_dialog(parent: QWidget, backend: Backend, run: Run, experiment: Job | None = None) -> int | None:
    """Ask for the metrics, and start re-scoring a run, or the whole experiment that it is in. Returns the new id."""
    spec = await backend.call(stored_spec, run.id)
    auto = await backend.call(auto_choices, run.dataset_id)
    corrections = await _corrections_text(backend, run)
    dialog = RescoreDialog(parent, backend, experiment or run.job, spec, auto)
    if experiment:
        dialog.intro.setText(
            tr("The same outputs are scored again as a new experiment, without any dropped variant. No app is called.")
        )
    dialog.intro.setText(f"{dialog.intro.text()} {corrections}".strip())
    return dialog.job_id if await accepted(dialog) else None


async def rescore_like(parent: QWidget, backend: Backend, run: Run, like: Run) -> int:
    """Re-score with today's version of the metrics of `like`. It asks only about calls to a model and edited cases.

    Returns the new run's id, or raises `Cancelled`.
    """
    spec = await backend.call(scoring_of_run, like.id, rescored_name(run))
    text = await _corrections_text(backend, run)
    if hosts := [origin(model.base_url) for model in spec.models.values()]:
        text += " " + tr(
            "Up to {cases} will be sent to {hosts}. Verdicts that are cached will cost nothing.",
            cases=case_count(run.done),
            hosts=", ".join(dict.fromkeys(hosts)),
        )
    title = tr("Re-score “{name}”", name=run.name)
    if text and not await accepted(Question(parent, title, text.strip(), tr("Start Run"))):
        raise Cancelled
    await obtain_consent(parent, backend, spec.calling_sections())
    return await backend.call(launch_rescore, run.id, spec)


async def _corrections_text(backend: Backend, run: Run) -> str:
    corrections = await backend.call(corrections_since, run.id)
    return corrections_text(corrections.references, corrections.reworded)
