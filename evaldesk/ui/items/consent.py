"""Before a saved item is called: asks for secrets that this computer lacks, and for consent to send the user's own."""

import asyncio
from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from evaldesk.domain.addresses import origin
from evaldesk.domain.errors import Cancelled
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.domain.spec.sections import CallSettings
from evaldesk.presentation.workspace_wording import destination_text
from evaldesk.secrets.references import secret_destinations
from evaldesk.services.workspace.consent import missing_secrets, supply_secret, trust, without_consent
from evaldesk.ui.backend import Backend
from evaldesk.ui.widgets.basics import label
from evaldesk.ui.widgets.controls import LineEdit
from evaldesk.ui.widgets.dialogs import ConfirmKind, Dialog, Question, accepted


class SecretDialog(Dialog):
    """Asks for one secret, and says where it will be sent."""

    def __init__(self, parent: QWidget, name: str, host: str, item: str) -> None:
        super().__init__(parent, tr("Enter the secret “{name}”", name=name), tr("Continue"))
        self.secret = LineEdit(is_secret=True)
        self.secret.setAccessibleName(name)
        self.arrange(
            label(item, "strong", wrap=True),
            label(tr("It is not stored on this computer. It will be sent to {host} alone.", host=host), wrap=True),
            self.secret,
        )


async def obtain_consent(parent: QWidget, backend: Backend, sections: Sequence[CallSettings]) -> None:
    """Ask for whatever these sections need before they may be called. Raises `Cancelled` if the user declines."""
    await _ask_for_missing_secrets(parent, backend, sections)
    await _ask_before_sending_secrets(parent, sections)


async def _ask_for_missing_secrets(parent: QWidget, backend: Backend, sections: Sequence[CallSettings]) -> None:
    for destination in await backend.call(missing_secrets, sections):
        section = next(section for section in sections if destination in secret_destinations(section))
        dialog = SecretDialog(parent, tr(destination.name), origin(destination.url), _described(section))
        if not await accepted(dialog) or not dialog.secret.text().strip():
            raise Cancelled
        await backend.call(supply_secret, destination, dialog.secret.text())


async def _ask_before_sending_secrets(parent: QWidget, sections: Sequence[CallSettings]) -> None:
    destinations = await asyncio.to_thread(without_consent, sections)
    if not destinations:
        return
    descriptions = dict.fromkeys(destination_text(destination) for destination in destinations)
    text = "\n".join([tr("This was made or changed by someone else, or on another computer."), "", *descriptions])
    if not await accepted(Question(parent, tr("Send your secrets there?"), text, tr("Allow"), ConfirmKind.DESTRUCTIVE)):
        raise Cancelled
    await asyncio.to_thread(trust, destinations)


def _described(section: CallSettings) -> str:
    if isinstance(section, ModelSpec):
        return f"{tr('Model')}: {section.model}"
    if section.saved:
        return f"{tr('AI connection')}: {section.saved}"
    return tr("AI connection")
