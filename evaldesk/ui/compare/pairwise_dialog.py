"""Asks for the judge that is to compare outputs in pairs, and starts it."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.experiments import Experiment
from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import Run
from evaldesk.secrets.references import protect_spec
from evaldesk.services.evaluation.experiments import judge_variants_in_pairs
from evaldesk.services.evaluation.job_process import launch
from evaldesk.services.evaluation.pairwise_judging import judge_in_pairs, setup_from
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.results.runs import stored_spec
from evaldesk.ui.backend import Backend
from evaldesk.ui.jobs.cap_fields import CapFields
from evaldesk.ui.settings.model_editor import model_picker
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import combo, label
from evaldesk.ui.widgets.controls import Text
from evaldesk.ui.widgets.dialogs import Dialog, accepted
from evaldesk.ui.widgets.layouts import STRETCH, captioned, fit_on_screen, panel
from evaldesk.ui.widgets.text_box import finish_typing
from evaldesk.ui.wizard.sending import confirm_sending


class PairwiseDialog(Dialog):
    def __init__(self, parent: QWidget, backend: Backend, runs: Sequence[Run], experiment: Experiment | None) -> None:
        """`runs` are A and B, or an experiment's variants."""
        super().__init__(parent, tr("Judge the outputs in pairs"), tr("Start Judging"))
        self._backend = backend
        self._runs = runs
        self._experiment = experiment
        self.judge = model_picker(backend, tr("Judge model"))
        self.baseline = combo(tr("Baseline"), [(run.name, run.id) for run in runs])
        self.criteria = Text(tr("What makes an output better"), placeholder=tr("It is more correct and more helpful."))
        self.cap = CapFields(experiment.job.cap._asdict() if experiment else {})
        intro = tr(
            "The judge sees each case's two outputs in both orders, with no names. That takes up to {calls:,} calls.",
            calls=2 * sum(min(run.done, runs[0].total) for run in runs[1:]),
        )
        if experiment and any(each.job.parent_id == experiment.id for each in backend.pairwise.values()):
            intro += " " + tr("It takes the place of this experiment's earlier pairwise judging.")
        baseline = panel(captioned(tr("Compare each variant with"), self.baseline))
        self.arrange(
            label(intro, "muted", wrap=True),
            captioned(tr("Judge model"), self.judge),
            baseline,
            captioned(tr("What makes an output better"), self.criteria),
            self.cap,
            STRETCH,
        )
        baseline.setVisible(experiment is not None)
        fit_on_screen(self, 600, 520 if experiment else 450)
        self.judge.changed.connect(self.notice.hide)

    @task
    async def submit(self) -> None:
        backend = self._backend
        finish_typing(self)
        if not self.judge.value():
            raise InvalidInput(tr("Choose a judge model, or make a new one."))
        pairwise = {"criteria": self.criteria.value()}
        written = {"name": "-", "dataset": "-", "judge": self.judge.value(), "pairwise": pairwise} | self.cap.choices()
        with self.working():
            spec = await backend.call(resolve_spec, written)
            for dataset_id in dict.fromkeys(run.dataset_id for run in self._runs):
                await confirm_sending(self, backend, dataset_id, spec)
            setup = setup_from(protect_spec(spec, backend.workspace.vault))
            if self._experiment:
                baseline_id = self.baseline.currentData()
                await backend.call(
                    launch, judge_variants_in_pairs, self._experiment.id, baseline_id, setup, cap=spec.cap
                )
            else:
                a, b = self._runs
                await backend.call(launch, judge_in_pairs, (a.id, b.id), setup, cap=spec.cap)
            await backend.refresh()
        self.accept()


async def judge_with_dialog(
    parent: QWidget, backend: Backend, runs: Sequence[Run], experiment: Experiment | None = None
) -> bool:
    """Returns whether the judging began. The judge that scored the first run is offered."""
    judge = (await backend.call(stored_spec, runs[0].id)).judge
    dialog = PairwiseDialog(parent, backend, runs, experiment)
    dialog.judge.set_value(judge.saved_id if judge else None)
    return await accepted(dialog)
