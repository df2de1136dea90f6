"""The form for a prompt on an OpenAI-compatible model."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from evaldesk.domain.cases import CUSTOM_PREFIX, field_label
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.templates import variables_in
from evaldesk.formats.mapping import header_key, resolve_mapping
from evaldesk.ui.widgets.basics import captioned, clear, column, combo, grid, row, set_choices
from evaldesk.ui.widgets.text_box import TextBox

_VARIABLES_PER_ROW = 3


class PromptForm(QWidget):
    def __init__(self, earlier: Mapping[str, Any], field_keys: Sequence[str]) -> None:
        super().__init__()
        self._field_keys = field_keys
        self._mapped: dict[str, str] = dict(earlier.get("variables", {}))
        self.base_url = QLineEdit(earlier.get("base_url", ""), placeholderText="http://127.0.0.1:8080/v1")
        self.model = QLineEdit(earlier.get("model", ""))
        self.api_key = QLineEdit(earlier.get("api_key", ""), echoMode=QLineEdit.EchoMode.Password)
        self.api_key.setPlaceholderText(tr("If the server needs one"))
        self.template = TextBox(tr("Prompt"), lines=4, most_lines=10)
        self.template.set_text(earlier.get("template", "{{question}}"))
        self.template.textChanged.connect(self._list_variables)
        self.variables: dict[str, QComboBox] = {}
        self._variable_grid = grid()
        for position in range(_VARIABLES_PER_ROW):
            self._variable_grid.setColumnStretch(position, 1)
        server = row(
            captioned(tr("Base URL"), self.base_url),
            captioned(tr("Model"), self.model),
            captioned(tr("API key"), self.api_key),
            spacing=12,
        )
        hint = tr(
            "Each variable, written like {token}, is filled from the case field chosen below.", token="{{question}}"
        )
        self.setLayout(column(server, captioned(tr("Prompt"), self.template, hint), self._variable_grid, spacing=12))
        self._list_variables()

    def section(self) -> dict[str, Any]:
        if not self.base_url.text().strip() or not self.model.text().strip():
            raise InvalidInput(tr("Enter the model server's base URL and the model's name."))
        self.template.finish_composition()
        return {
            "base_url": self.base_url.text(),
            "model": self.model.text().strip(),
            "api_key": self.api_key.text().strip() or None,
            "template": self.template.text(),
            "variables": {name: box.currentData() for name, box in self.variables.items() if box.currentData()},
        }

    def _list_variables(self) -> None:
        names = variables_in(self.template.text())
        if names == list(self.variables):
            return
        self._mapped |= {name: box.currentData() for name, box in self.variables.items()}
        clear(self._variable_grid)
        self.variables = {name: combo(name) for name in names}
        choices = [(tr("Choose a field…"), ""), *((field_label(key), key) for key in self._field_keys)]
        for position, (name, box) in enumerate(self.variables.items()):
            set_choices(box, choices, self._mapped.get(name) or self._suggestion(name))
            self._variable_grid.addLayout(captioned("{{" + name + "}}", box), *divmod(position, _VARIABLES_PER_ROW))

    def _suggestion(self, name: str) -> str:
        same_name = (key for key in self._field_keys if header_key(key.removeprefix(CUSTOM_PREFIX)) == header_key(name))
        return next(same_name, "") or next(iter(resolve_mapping([name.removeprefix("golden.")], {})), "")
