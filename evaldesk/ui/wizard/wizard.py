"""Metrics, then the source of outputs, then a review."""

import asyncio
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from PySide6.QtWidgets import QStackedWidget, QWidget

from evaldesk.domain.cases import Case, field_label
from evaldesk.domain.datasets import CaseFilter, Dataset
from evaldesk.domain.errors import EvaldeskError, InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.domain.text.normalization import one_line
from evaldesk.formats.eval_file import write_eval_file
from evaldesk.presentation.wording import version_name
from evaldesk.services.evaluation import result_receiver
from evaldesk.services.evaluation.auto_collection import AutoChoices
from evaldesk.services.evaluation.dry_run import try_each_run
from evaldesk.services.evaluation.job_process import launch_run
from evaldesk.services.evaluation.run_plan import Plan, plan_run
from evaldesk.services.evaluation.specs import require_outputs, resolve_spec
from evaldesk.services.workspace.settings import save_setting
from evaldesk.ui.backend import MANY_CASES, Backend
from evaldesk.ui.items.consent import obtain_consent
from evaldesk.ui.items.picker import ItemPicker
from evaldesk.ui.tasks import latest_task, task
from evaldesk.ui.widgets.basics import button, label, set_tone
from evaldesk.ui.widgets.dialogs import Dialog, Question, accepted, choose_file
from evaldesk.ui.widgets.layouts import STRETCH, fit_on_screen, row
from evaldesk.ui.widgets.progress_dialog import run_with_progress
from evaldesk.ui.widgets.reading_pane import Section
from evaldesk.ui.wizard.metrics_step import MetricsStep
from evaldesk.ui.wizard.review_step import ReviewStep
from evaldesk.ui.wizard.source_step import SourceStep

_METRICS, _SOURCE, _REVIEW = range(3)
LAST_CHOICES = "wizard"
_LONGEST_SUGGESTED_NAME = 100


class Wizard(Dialog):
    def __init__(
        self,
        parent: QWidget,
        backend: Backend,
        dataset: Dataset,
        case: Case | None,
        earlier: Mapping[str, Any],
        tags: Mapping[str, int],
        shown: CaseFilter,
        auto: AutoChoices,
        outputs: Sequence[str],
    ) -> None:
        super().__init__(parent, tr("Evaluate “{name}”", name=dataset.name), tr("Next"))
        self._backend = backend
        self._dataset = dataset
        self.job_id: int | None = None
        self.plan: Plan | None = None
        self._planning = asyncio.Lock()
        taken = {run.name for run in backend.runs.values()}
        numbered = (tr("Run {n}", n=number) for number in count(len(taken) + 1))
        name = next(name for name in numbered if name not in taken)
        # A file of stored outputs is usually named after the system that gave them.
        if "actual_output" in dataset.field_keys and not earlier.get("metrics") and dataset.name not in taken:
            name = dataset.name
        self.metrics = MetricsStep(backend, earlier, auto)
        self.source = SourceStep(backend, dataset, case, earlier, outputs)
        self._plain_name = name
        self._suggested_name = name
        self.review = ReviewStep(name, tags, earlier, shown)
        self.review.changed.connect(self._plan)
        self.review.cap.changed.connect(self.notice.hide)
        self.review.try_button.clicked.connect(self._try)
        self.review.save_file.clicked.connect(self._save_file)
        self.steps = QStackedWidget()
        for step in (self.metrics, self.source, self.review):
            self.steps.addWidget(step)
        titles = (tr("Metrics"), tr("Source of outputs"), tr("Review and start"))
        first, second, third = self._step_labels = [
            label(f"{number}  {title}", "strong") for number, title in enumerate(titles, 1)
        ]
        self.back = button(tr("Back"), self._go_back)
        trail = row(first, label("›", "muted"), second, label("›", "muted"), third, STRETCH, spacing=14)
        self.arrange(trail, self.steps, beside_buttons=[self.back])
        fit_on_screen(self, 880, 650)
        for picker in self.findChildren(ItemPicker):
            picker.changed.connect(self.notice.hide)
        self.source.variants.changed.connect(self.notice.hide)
        self.source.callback.key_made.connect(self.notice.hide)
        for choice in self.source.choices.values():
            choice.toggled.connect(self.notice.hide)
        self._go_to(_METRICS)

    @task
    async def submit(self) -> None:
        if self.is_working:
            return  # The run is already starting.
        step = self.steps.currentIndex()
        # Raises if the metrics cannot score.
        self.metrics.choices()
        if step == _SOURCE:
            if not await self._prepare_review():
                return
            self.plan = None
            self._plan()
        if step == _REVIEW:
            await self._start()
        else:
            self._go_to(step + 1)

    async def _prepare_review(self) -> bool:
        """Check the sources, and fit the last step to them. False if an agent's receiver needs attention first."""
        spec = await self._resolve(self.metrics.choices() | self.source.sections() | {"name": "-"})
        runs = spec.run_specs
        for run in runs:
            require_outputs(self._dataset, run)
            if run.connection and run.is_async and not await self._is_receiver_ready(run.connection.url):
                return False
        if spec.source and spec.source.concurrency:
            self.review.concurrency.setValue(spec.source.concurrency)
        await obtain_consent(self, self._backend, spec.calling_sections())
        if not self.review.name.isModified() and self.review.name.text() == self._suggested_name:
            self._suggested_name = self._name_for(spec)
            self.review.name.setText(self._suggested_name)
        self.review.fit_to(spec)
        return True

    def _name_for(self, spec: EvalSpec) -> str:
        if spec.variants:
            taken = {experiment.name for experiment in self._backend.experiments.values()}
            numbered = (tr("Experiment {n}", n=number) for number in count(len(taken) + 1))
            return next(name for name in numbered if name not in taken)
        if spec.output_column:
            return one_line(field_label(spec.output_column), _LONGEST_SUGGESTED_NAME)
        version = f" · {version_name(spec.prompt.saved)}" if spec.prompt and spec.prompt.saved else ""
        return self._plain_name + version

    def _choices(self) -> dict[str, Any]:
        return self.metrics.choices() | self.source.sections() | self.review.choices()

    async def _spec(self) -> EvalSpec:
        return await self._resolve(self._choices())

    async def _resolve(self, choices: Mapping[str, Any]) -> EvalSpec:
        written = {key: value for key, value in choices.items() if key != "collection"}
        spec = await self._backend.call(resolve_spec, written | {"dataset": self._dataset.name})
        if spec.variants and len(spec.variants) == 1:
            # One variant is an ordinary run.
            spec = spec.run_specs[0].model_copy(update={"name": spec.name})
        return spec.model_copy(update={"collection": self.metrics.title()})

    async def _is_receiver_ready(self, agent_url: str) -> bool:
        settings = await self._backend.call(result_receiver.receiver_settings)
        if not settings.key_hash:
            raise InvalidInput(tr("Make the key first, and give it to the agent."))
        if settings.is_out_of_reach_for(agent_url):
            text = tr("The agent is on another host, but the receiver listens only on this computer.") + " "
            text += tr(
                "Evaldesk can listen on the network that leads to the agent. Posting a result still needs the key."
            )
            if await accepted(
                Question(self, tr("The agent cannot reach the receiver"), text, tr("Listen on That Network"))
            ):
                await self._backend.call(result_receiver.open_to_agent, agent_url)
                self.source.callback.reload()
                self.notice.say(tr("The callback URL has changed. Give it to the agent, then go on."))
            return False
        return True

    async def _start(self) -> None:
        with self.working():
            seen = self.plan
            if (await self._settled_plan()).warnings - (seen.warnings if seen else set()):
                self.notice.say(tr("These cases bring a new warning. Read it, then start the run."), "warning")
                return
            for name in (LAST_CHOICES, f"{LAST_CHOICES} {self._dataset.uuid}"):
                await self._backend.call(save_setting, name, self._choices() | {"dataset": self._dataset.uuid})
            self.job_id = await self._backend.call(launch_run, self._dataset.id, await self._spec())
        self.accept()

    def _go_back(self) -> None:
        if not self.is_working:
            self._go_to(self.steps.currentIndex() - 1)

    def _go_to(self, step: int) -> None:
        self.notice.hide()
        self.steps.setCurrentIndex(step)
        self.back.setVisible(step != _METRICS)
        start = tr("Start Experiment") if self.review.is_of_experiment else tr("Start Run")
        self.confirm.setText(start if step == _REVIEW else tr("Next"))
        self.confirm.setEnabled(step != _REVIEW)
        for position, caption in enumerate(self._step_labels):
            set_tone(caption, "accent" if position == step else "muted")
        if step == _SOURCE:
            next(choice for choice in self.source.choices.values() if choice.isChecked()).setFocus()
        elif step == _REVIEW:
            self.review.name.setFocus()
            self.review.name.selectAll()

    @latest_task
    async def _plan(self) -> None:
        async with self._planning:
            self.review.summary.present([Section(tr("Looking through the cases…"))])
            try:
                spec = await self._spec()
                is_large = self._dataset.total_cases > MANY_CASES
                self.plan = await self._backend.abandonable_work(plan_run, self._dataset.id, spec, large=is_large)
            except EvaldeskError:
                self.plan = None
                self.review.summary.present([])
                raise
            self.review.present(spec, self.plan, ())
            self.confirm.setEnabled(not self.is_working)

    async def _settled_plan(self) -> Plan:
        """The plan for the present choices. If it is being made, this waits for it."""
        self.review.search.settle()
        # Lets a plan that was just asked for take the lock first.
        await asyncio.sleep(0)
        async with self._planning:
            if not self.plan or not self.plan.cases:
                raise InvalidInput(tr("No case matches, so there is nothing to evaluate."))
            return self.plan

    @task
    async def _try(self) -> None:
        plan = await self._settled_plan()
        self.notice.hide()
        spec = await self._spec()
        dry_runs = await run_with_progress(
            self, self._backend, tr("Trying…"), try_each_run, self._dataset.id, spec, plan.cases_to_try
        )
        self.review.present(spec, plan, dry_runs)

    @task
    async def _save_file(self) -> None:
        spec = await self._spec()
        if path := await choose_file(self, tr("Save as Eval File…"), [tr("Eval file") + " (*.toml)"], spec.name):
            variables = await asyncio.to_thread(write_eval_file, path, spec)
            text = tr("Saved {file}.", file=path)
            if variables:
                names = ", ".join(variables)
                text += " " + tr("It reads its secrets from these environment variables: {names}.", names=names)
            self.notice.say(text, "good")
