"""Step two: where the outputs come from."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QButtonGroup, QRadioButton, QSpinBox, QWidget

from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec import MAX_CONCURRENCY, CallSettings, EvalSpec
from evaldesk.ui.widgets.basics import STRETCH, button, column, label, panel, row, scrolling
from evaldesk.ui.wizard.connection_form import ConnectionForm
from evaldesk.ui.wizard.prompt_form import PromptForm


class SourceStep(QWidget):
    def __init__(self, dataset: Dataset, earlier: Mapping[str, Any], stored_outputs: int) -> None:
        super().__init__()
        self._stored_outputs = stored_outputs
        self.connection = ConnectionForm(earlier.get("connection", {}))
        self.prompt = PromptForm(earlier.get("prompt", {}), dataset.field_keys)
        stored = tr("{count:,} of {total:,} cases have one.", count=stored_outputs, total=dataset.total_cases)
        sources = {
            "connection": (tr("AI connection"), tr("Send each case to your app over HTTP.")),
            "prompt": (tr("Prompt"), tr("Run a prompt on an OpenAI-compatible model.")),
            "stored": (tr("Stored outputs"), tr("Score the outputs in the dataset.") + " " + stored),
        }
        self.choices = {name: QRadioButton(title) for name, (title, _) in sources.items()}
        group = QButtonGroup(self)
        cards = row(spacing=10)
        for name, choice in self.choices.items():
            choice.setProperty("kind", "strong")
            group.addButton(choice)
            cards.addWidget(
                panel(
                    column(choice, label(sources[name][1], "muted", wrap=True), STRETCH, spacing=4, margin=12), "card"
                ),
                1,
            )
        called = earlier.get("connection") or earlier.get("prompt") or {}
        self.concurrency = QSpinBox(minimum=1, maximum=MAX_CONCURRENCY)
        self.concurrency.setValue(earlier.get("concurrency", EvalSpec.model_fields["concurrency"].default))
        self.timeout = QSpinBox(minimum=1, maximum=86_400)
        self.timeout.setValue(
            round(called.get("timeout_seconds", CallSettings.model_fields["timeout_seconds"].default))
        )
        self.try_button = button(tr("Try the First Case"), icon="lightning")
        limits = row()
        for caption, box in ((tr("Calls at once"), self.concurrency), (tr("Timeout in seconds"), self.timeout)):
            box.setAccessibleName(caption)
            limits.addLayout(row(label(caption, "muted"), box))
            limits.addSpacing(12)
        self._call_settings = panel(row(limits, STRETCH, self.try_button))
        self.setLayout(
            column(scrolling(column(cards, self.connection, self.prompt, self._call_settings, STRETCH, spacing=16)))
        )
        group.buttonToggled.connect(self._show_form)
        is_first_on_stored = stored_outputs and earlier.get("dataset") != dataset.name
        fallback = "stored" if stored_outputs else "connection"
        remembered = next((name for name in ("connection", "prompt") if name in earlier), fallback)
        self.choices["stored" if is_first_on_stored else remembered].setChecked(True)

    def sections(self) -> dict[str, Any]:
        for name, form in (("connection", self.connection), ("prompt", self.prompt)):
            if self.choices[name].isChecked():
                return {
                    name: form.section() | {"timeout_seconds": self.timeout.value()},
                    "concurrency": self.concurrency.value(),
                }
        if not self._stored_outputs:
            raise InvalidInput(tr("This dataset has no stored outputs. Choose a connection or a prompt."))
        return {}

    def _show_form(self) -> None:
        self.connection.setVisible(self.choices["connection"].isChecked())
        self.prompt.setVisible(self.choices["prompt"].isChecked())
        self._call_settings.setVisible(not self.choices["stored"].isChecked())
