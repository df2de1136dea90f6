"""Says where a typed key is kept."""

import asyncio

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from evaldesk.domain.i18n import tr
from evaldesk.secrets.vault import has_keyring
from evaldesk.ui.tasks import task


class SecretsNote(QLabel):
    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setProperty("kind", "muted")
        self._explain()

    @task
    async def _explain(self) -> None:
        if await asyncio.to_thread(has_keyring):
            text = tr("Keys go to the system's keyring, never into the workspace.")
        else:
            text = tr(
                "This computer has no keyring, so a typed key lasts until Evaldesk closes. An environment "
                "variable lasts."
            )
        self.setText(text)
