"""Scores a run's outputs again, as a new run."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from evaldesk.domain.i18n import tr
from evaldesk.domain.runs import Run
from evaldesk.domain.text import MAX_NAME_LENGTH
from evaldesk.services.runner_process import launch_rescore
from evaldesk.services.specs import resolve_spec
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.consent import obtain_consent
from evaldesk.ui.tasks import task
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.dialogs import Dialog
from evaldesk.ui.widgets.layouts import captioned, fit_on_screen
from evaldesk.ui.wizard.metrics_step import MetricsStep


class RescoreDialog(Dialog):
    def __init__(self, parent: QWidget, backend: Backend, run: Run, like: Mapping[str, Any]) -> None:
        """`like` is the frozen spec whose metrics are offered first."""
        super().__init__(parent, tr("Re-score “{name}”", name=run.name), tr("Start Run"))
        self._backend, self._run = backend, run
        self.run_id: int | None = None
        earlier = {use: like.get(use, {}).get("saved_id") for use in ("judge", "embeddings")}
        self.metrics, self.name = MetricsStep(backend, earlier | {"metrics": like["metrics"]}), LineEdit()
        self.name.setText(tr("{name}, re-scored", name=run.name[: MAX_NAME_LENGTH - 20]))
        self.cache = QCheckBox(tr("Use the judge's cached verdicts"))
        self.cache.setChecked(True)
        intro = label(tr("The same outputs are scored again as a new run. The app is not called."), "muted", wrap=True)
        self.arrange(intro, captioned(tr("Run name"), self.name), self.metrics, beside_buttons=[self.cache])
        fit_on_screen(self, 820, 640)

    @task
    async def submit(self) -> None:
        written = self.metrics.set.checked_body() | {
            "name": self.name.text(),
            "dataset": "-",
            "cache": self.cache.isChecked(),
        }
        with self.working():
            spec = await self._backend.call(resolve_spec, written)
            await obtain_consent(self, self._backend, spec.calling_sections())
            self.run_id = await self._backend.call(launch_rescore, self._run.id, spec)
        self.accept()
