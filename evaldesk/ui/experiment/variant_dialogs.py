"""Adding variants to an experiment: ticked ones, or Prompt Studio's draft."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import QWidget

from evaldesk.domain.errors import InvalidInput, NotFound
from evaldesk.domain.experiments import Experiment
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import SpendingCap
from evaldesk.domain.spec.eval_spec import VariantSpec
from evaldesk.presentation.job_wording import spend_text
from evaldesk.presentation.variant_names import unused_name
from evaldesk.presentation.wording import case_count
from evaldesk.secrets.references import protect_spec
from evaldesk.services.evaluation.experiments import add_variants, spec_for_new_variants, variants_of
from evaldesk.services.evaluation.job_process import launch
from evaldesk.services.evaluation.specs import resolve_variants
from evaldesk.ui.backend import Backend
from evaldesk.ui.jobs.cap_fields import CapFields
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import combo, label
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.dialogs import Dialog, accepted
from evaldesk.ui.widgets.layouts import captioned, fit_on_screen
from evaldesk.ui.wizard.sending import confirm_sending
from evaldesk.ui.wizard.variants_choice import VariantsChoice


class AddVariantDialog(Dialog):
    def __init__(
        self, parent: QWidget, backend: Backend, experiment: Experiment, beside: Sequence[VariantSpec]
    ) -> None:
        super().__init__(parent, tr("Add a variant to “{name}”", name=experiment.name), tr("Add and Run"))
        self._backend = backend
        self._experiment = experiment
        self.choice = VariantsChoice(backend, backend.datasets[experiment.job.dataset_id], [], beside)
        self.choice.changed.connect(self.notice.hide)
        self.cap = CapFields(experiment.job.cap._asdict())
        self.arrange(label(_intro_text(backend, experiment), "muted", wrap=True), self.choice, self.cap)
        fit_on_screen(self, 880, 620)

    @task
    async def submit(self) -> None:
        written = self.choice.written()
        cap = self.cap.cap().limits
        with self.working():
            await _add(self, self._backend, self._experiment, written, cap)
        self.accept()


async def add_with_dialog(parent: QWidget, backend: Backend, experiment: Experiment) -> None:
    await accepted(AddVariantDialog(parent, backend, experiment, await backend.call(variants_of, experiment.id)))


class SendDraftDialog(Dialog):
    """Asks which experiment a prompt's draft is to join. The run keeps the draft's text, so it need not be saved."""

    def __init__(
        self, parent: QWidget, backend: Backend, experiments: Sequence[Experiment], name: str, prompt: Mapping[str, Any]
    ) -> None:
        super().__init__(parent, tr("Add this draft to an experiment"), tr("Add and Run"))
        self._backend = backend
        self._prompt = prompt
        self._plain_name = name
        self.experiment = combo(tr("Experiment"), [(each.name, each.id) for each in experiments])
        self.experiment.activated.connect(self._follow_experiment)
        self.name = LineEdit()
        self.intro = label(kind="muted", wrap=True)
        self.arrange(
            captioned(tr("Experiment"), self.experiment), captioned(tr("Name of the variant"), self.name), self.intro
        )
        self._follow_experiment()

    def _chosen(self) -> Experiment:
        if experiment := self._backend.experiments.get(self.experiment.currentData()):
            return experiment
        raise NotFound(tr("The experiment has been deleted."))

    @task
    async def _follow_experiment(self) -> None:
        experiment = self._chosen()
        self.intro.setText(_intro_text(self._backend, experiment))
        if not self.name.isModified():
            self.name.setText(unused_name(self._plain_name, [run.name for run in self._backend.runs_of(experiment)]))

    @task
    async def submit(self) -> None:
        written = [{"name": self.name.text(), "prompt": dict(self._prompt)}]
        with self.working():
            await _add(self, self._backend, self._chosen(), written, cap=None)
        self.accept()


async def send_draft(
    parent: QWidget, backend: Backend, name: str, prompt: Mapping[str, Any], dataset_id: int | None
) -> int | None:
    """Returns the id of the experiment that the draft joined. Those on the given dataset are offered first."""
    own = [each for each in backend.experiments.values() if each.job.creator == backend.workspace.user]
    experiments = sorted(
        (each for each in own if not each.job.is_active), key=lambda each: each.job.dataset_id != dataset_id
    )
    if not experiments:
        raise InvalidInput(tr("You have no experiment that has ended. To start one, press Evaluate."))
    dialog = SendDraftDialog(parent, backend, experiments, name, prompt)
    return dialog.experiment.currentData() if await accepted(dialog) else None


def _intro_text(backend: Backend, experiment: Experiment) -> str:
    cases = case_count(max(run.total for run in backend.runs_of(experiment)))
    text = tr("It runs on the same {cases}, and is scored alike. No finished variant is called again.", cases=cases)
    return f"{text} {spend_text(experiment.job)}" if experiment.job.cap != SpendingCap() else text


async def _add(
    parent: QWidget, backend: Backend, experiment: Experiment, written: list[dict[str, Any]], cap: SpendingCap | None
) -> None:
    variants = await backend.call(resolve_variants, written, await backend.call(variants_of, experiment.id))
    spec = (await backend.call(spec_for_new_variants, experiment.id)).model_copy(update={"variants": variants})
    await confirm_sending(parent, backend, experiment.job.dataset_id, spec)
    protected = protect_spec(spec, backend.workspace.vault).variants
    await backend.call(launch, add_variants, experiment.id, protected, cap=cap)
    await backend.refresh()
