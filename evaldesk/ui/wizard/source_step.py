"""Step two: where the outputs come from."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import QButtonGroup, QRadioButton, QStackedWidget, QWidget

from evaldesk.domain.addresses import origin
from evaldesk.domain.cases import Case
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.items import ItemKind
from evaldesk.metrics.base import OUTPUT
from evaldesk.ui.backend import Backend
from evaldesk.ui.items.picker import ItemPicker
from evaldesk.ui.settings.connection_editor import ConnectionEditor
from evaldesk.ui.settings.receiver_panel import CallbackCard
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.layouts import STRETCH, captioned, column, panel, shared_row
from evaldesk.ui.wizard.prompt_choice import PromptChoice
from evaldesk.ui.wizard.variants_choice import VariantsChoice


class SourceStep(QWidget):
    def __init__(
        self, backend: Backend, dataset: Dataset, case: Case | None, earlier: Mapping[str, Any], outputs: Sequence[str]
    ) -> None:
        """`outputs` are the keys of the fields that seem to hold outputs."""
        super().__init__()
        self.variants = VariantsChoice(
            backend, dataset, earlier.get("variants") or [{"output_column": outputs if len(outputs) > 1 else []}]
        )
        self.connection = ItemPicker(backend, ItemKind.CONNECTION, tr("AI connection"), self._editor)
        self._case = case
        self._dataset_name = dataset.name
        self.callback = CallbackCard(backend)
        self._address = label(kind="muted", wrap=True)
        self.prompt = PromptChoice(backend, dataset, case, earlier.get("prompt", {}))
        has_outputs = OUTPUT in dataset.field_keys
        stored = (
            tr("No app or model is called for the outputs.")
            if has_outputs
            else tr("This dataset has no stored outputs.")
        )
        sources = {
            "connection": (tr("AI connection"), tr("Send each case to your app over HTTP.")),
            "prompt": (tr("Prompt"), tr("Run a prompt on a model.")),
            "stored": (tr("Stored outputs"), tr("Score the outputs in the dataset.")),
            "variants": (tr("Several variants"), tr("Try many at once, and see which to ship.")),
        }
        self.choices = {name: QRadioButton(title) for name, (title, _) in sources.items()}
        self._forms = QStackedWidget()
        group = QButtonGroup(self)
        self._forms.addWidget(
            panel(column(captioned(tr("AI connection"), self.connection), self._address, self.callback, STRETCH))
        )
        self._forms.addWidget(self.prompt)
        self._forms.addWidget(panel(column(label(stored, "muted", wrap=True), STRETCH)))
        self._forms.addWidget(self.variants)
        cards = []
        for position, (name, (_, description)) in enumerate(sources.items()):
            choice = self.choices[name]
            choice.setProperty("kind", "strong")
            group.addButton(choice, position)
            card = column(choice, label(description, "muted", wrap=True), STRETCH, spacing=4, margin=12)
            cards.append(panel(card, "card"))
        group.idToggled.connect(self._show_form)
        layout = column(shared_row(*cards, spacing=10), self._forms, spacing=16)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.connection.changed.connect(self._follow_connection)
        self.connection.set_value(earlier.get("connection"))
        self._follow_connection()
        self.choices[_first_choice(backend, dataset, earlier, outputs)].setChecked(True)

    def sections(self) -> dict[str, Any]:
        if self.choices["variants"].isChecked():
            return {"variants": self.variants.written()}
        if self.choices["prompt"].isChecked():
            return {"prompt": self.prompt.section()}
        if self.choices["stored"].isChecked():
            return {}
        if not self.connection.value():
            raise InvalidInput(tr("Choose an AI connection, or make a new one."))
        return {"connection": self.connection.value()}

    def _editor(self, backend: Backend) -> ConnectionEditor:
        editor = ConnectionEditor(backend)
        if self._case:
            editor.ping.use_case(self._case, self._dataset_name)
        return editor

    def _show_form(self, position: int, is_checked: bool) -> None:
        if is_checked:
            self._forms.setCurrentIndex(position)

    def _follow_connection(self) -> None:
        body = self.connection.item.body if self.connection.item else {}
        self._address.setText(tr("Each case is sent to {host}", host=origin(body["url"])) if body else "")
        self.callback.setVisible(bool(body.get("async_responses")))
        if body.get("async_responses"):
            self.callback.reload()


def _first_choice(backend: Backend, dataset: Dataset, earlier: Mapping[str, Any], outputs: Sequence[str]) -> str:
    """The source that the user is likeliest to want."""
    has_outputs = OUTPUT in dataset.field_keys
    is_first_time = earlier.get("dataset") != dataset.uuid
    if is_first_time and len(outputs) > 1:
        return "variants"
    if is_first_time and has_outputs:
        return "stored"
    for source in ("variants", "connection", "prompt"):
        if source in earlier:
            return source
    if has_outputs:
        return "stored"
    has_only_prompts = backend.items_of(ItemKind.PROMPT) and not backend.items_of(ItemKind.CONNECTION)
    return "prompt" if has_only_prompts else "connection"
