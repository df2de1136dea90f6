"""Metrics, then the source of outputs, then a name."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from evaldesk.clients.secrets import origin
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec import EvalSpec, parse_spec
from evaldesk.domain.text import one_line
from evaldesk.metrics.registry import all_metrics
from evaldesk.services.cases import count_lacking, first_case
from evaldesk.services.datasets import get_dataset
from evaldesk.services.evaluating import try_case
from evaldesk.services.runner_process import launch_run
from evaldesk.services.runs import last_spec
from evaldesk.ui.backend import Backend
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import STRETCH, button, captioned, column, label, panel, row, set_tone
from evaldesk.ui.widgets.dialogs import Dialog, accepted
from evaldesk.ui.widgets.reading_pane import ReadingPane, Section
from evaldesk.ui.wizard.metrics_step import MetricsStep
from evaldesk.ui.wizard.source_step import SourceStep
from evaldesk.ui.wording import case_count, metric_title, verdict_text

_METRICS, _SOURCE, _REVIEW = range(3)


async def evaluate_with_wizard(parent: QWidget, backend: Backend, dataset_id: int) -> int | None:
    """Returns the id of the run that was started."""
    dataset = await backend.call(get_dataset, dataset_id)
    needed = {key for metric in all_metrics().values() for key in metric.needs}
    lacking = await backend.call(count_lacking, dataset_id, [*needed, "actual_output"])
    wizard = Wizard(parent, backend, dataset, await backend.call(last_spec, dataset_id), lacking)
    return wizard.run_id if await accepted(wizard) else None


class Wizard(Dialog):
    def __init__(
        self,
        parent: QWidget,
        backend: Backend,
        dataset: Dataset,
        earlier: Mapping[str, Any],
        lacking: Mapping[str, int],
    ) -> None:
        super().__init__(parent, tr("Evaluate “{name}”", name=dataset.name), tr("Next"))
        self._backend, self._dataset = backend, dataset
        self.run_id: int | None = None
        self.metrics = MetricsStep(earlier, lacking)
        self.source = SourceStep(dataset, earlier, dataset.total_cases - lacking["actual_output"])
        self.source.try_button.clicked.connect(self._try_first_case)
        taken = {run.name for run in backend.runs.values()}
        self.name = QLineEdit(next(name for n in count(len(taken) + 1) if (name := tr("Run {n}", n=n)) not in taken))
        self.summary = ReadingPane(tr("Summary"))
        self.steps = QStackedWidget()
        for step in (
            self.metrics,
            self.source,
            panel(column(captioned(tr("Run name"), self.name), self.summary, spacing=14)),
        ):
            self.steps.addWidget(step)
        titles = (tr("Metrics"), tr("Source of outputs"), tr("Name and start"))
        self._step_labels = [label(f"{number}  {title}", "strong") for number, title in enumerate(titles, 1)]
        first, second, third = self._step_labels
        self.back = button(tr("Back"), self._go_back)
        trail = row(first, label("›", "muted"), second, label("›", "muted"), third, STRETCH, spacing=14)
        self.arrange(trail, self.steps, beside_buttons=[self.back])
        self.resize(820, 640)
        self._go_to(_METRICS)

    @task
    async def submit(self) -> None:
        step = self.steps.currentIndex()
        if not self.metrics.entries():
            raise InvalidInput(tr("Choose at least one metric."))
        if step == _SOURCE:
            self.summary.present(self._describe(self._spec()))
        if step != _REVIEW:
            self._go_to(step + 1)
            return
        spec = self._spec()
        self._set_starting(True)
        try:
            self.run_id = await self._backend.call(launch_run, self._dataset.id, spec)
        finally:
            self._set_starting(False)
        self._backend.launched_runs.add(self.run_id)
        self.accept()

    def reject(self) -> None:
        if self.cancel.isEnabled():
            super().reject()

    def _set_starting(self, is_starting: bool) -> None:
        self.confirm.setText(tr("Starting…") if is_starting else tr("Start Run"))
        for control in (self.confirm, self.cancel, self.back):
            control.setEnabled(not is_starting)

    def _spec(self) -> EvalSpec:
        named = {"name": self.name.text(), "dataset": self._dataset.name, "metrics": self.metrics.entries()}
        return parse_spec(named | self.source.sections())

    def _go_back(self) -> None:
        self._go_to(self.steps.currentIndex() - 1)

    def _go_to(self, step: int) -> None:
        self.notice.hide()
        self.steps.setCurrentIndex(step)
        self.back.setVisible(step != _METRICS)
        self.confirm.setText(tr("Start Run") if step == _REVIEW else tr("Next"))
        for position, caption in enumerate(self._step_labels):
            set_tone(caption, "accent" if position == step else "muted")
        if step == _REVIEW:
            self.name.setFocus()
            self.name.selectAll()

    def _describe(self, spec: EvalSpec) -> list[Section]:
        source = tr("Stored outputs. Nothing leaves this computer.")
        if spec.connection:
            source = tr("Each case is sent to {host}", host=origin(spec.connection.url))
        elif spec.prompt:
            source = tr(
                "Each case is sent to {model} at {host}", model=spec.prompt.model, host=origin(spec.prompt.base_url)
            )
        return [
            Section(tr("Dataset"), f"{self._dataset.name} · {case_count(self._dataset.total_cases)}"),
            Section(tr("Source of outputs"), source),
            Section(tr("Metrics"), "\n".join(f"{metric_title(m.kind)} ≥ {m.threshold:g}" for m in spec.metrics)),
        ]

    @task
    async def _try_first_case(self) -> None:
        spec = self._spec()
        self.source.try_button.setEnabled(False)
        self.notice.say(tr("Waiting for the answer…"))
        try:
            if case := await self._backend.call(first_case, self._dataset.id):
                result = await self._backend.call(try_case, self._dataset, spec, case)
                if result.generation.error:
                    raise InvalidInput(result.generation.error)
                text = tr(
                    "It answered in {ms:,.0f} ms ({verdict}): {output}",
                    ms=result.generation.latency_ms or 0,
                    verdict=verdict_text(result.verdict)[0],
                    output=one_line(result.generation.output or "", 300),
                )
                self.notice.say(text, "good")
        finally:
            self.source.try_button.setEnabled(True)
