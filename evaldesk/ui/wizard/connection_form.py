"""The form for an app that answers over HTTP."""

import json
from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec import ConnectionSpec
from evaldesk.ui.widgets.basics import captioned, column, row
from evaldesk.ui.widgets.text_box import TextBox


class ConnectionForm(QWidget):
    def __init__(self, earlier: Mapping[str, Any]) -> None:
        super().__init__()
        values = ConnectionSpec.model_construct(None, **{"url": ""} | dict(earlier))
        self.url = QLineEdit(values.url, placeholderText="http://127.0.0.1:8000/ask")
        self.output = QLineEdit(".".join(map(str, values.output_path)))
        self.payload = TextBox(tr("Request body"), lines=4, most_lines=8, code=True)
        self.payload.set_text(json.dumps(values.payload, ensure_ascii=False, indent=2))
        self.headers = TextBox(tr("Headers"), lines=4, most_lines=8, code=True)
        self.headers.setPlaceholderText("Authorization: Bearer ${APP_KEY}")
        self.headers.set_text("\n".join(f"{name}: {value}" for name, value in values.headers.items()))
        address = row(captioned(tr("URL"), self.url), captioned(tr("Key path of the output"), self.output), spacing=12)
        address.setStretch(0, 2)
        address.setStretch(1, 1)
        body = captioned(
            tr("Request body"), self.payload, tr("JSON. {token} stands for the question.", token="{{golden.input}}")
        )
        headers = captioned(tr("Headers"), self.headers, tr("One per line. Keys are never saved in the workspace."))
        for part in (body, headers):
            part.addStretch()
        self.setLayout(column(address, row(body, headers, spacing=12), spacing=12))

    def section(self) -> dict[str, Any]:
        if not self.url.text().strip():
            raise InvalidInput(tr("Enter the app's URL."))
        self.payload.finish_composition()
        try:
            payload = json.loads(self.payload.text())
        except (ValueError, RecursionError) as error:
            raise InvalidInput(tr("The request body is not valid JSON: {reason}", reason=error)) from None
        lines = [line.partition(":") for line in self.headers.text().splitlines() if line.strip()]
        if not all(colon for _, colon, _ in lines):
            raise InvalidInput(tr("Write each header as “Name: value”."))
        headers = {name.strip(): value.strip() for name, _, value in lines}
        return {"url": self.url.text(), "payload": payload, "output": self.output.text().strip(), "headers": headers}
