"""Whether this user has agreed to where their secrets go.

Anything stored in a workspace may be someone else's, even under the user's own name in a file that was sent to them.
So the record of what was agreed is kept on this computer, outside every workspace.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from evaldesk.domain.errors import Forbidden
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.sections import CallSettings
from evaldesk.environment import data_folder
from evaldesk.presentation.workspace_wording import destination_text
from evaldesk.secrets.references import SecretDestination, secret_destinations
from evaldesk.services.workspace import Workspace


def trust(agreed: Iterable[SecretDestination]) -> None:
    """Record the user's consent."""
    # If it cannot be noted, the user is asked again.
    with suppress(OSError):
        for destination in agreed:
            _marker(destination).parent.mkdir(parents=True, exist_ok=True)
            _marker(destination).touch()


def without_consent(sections: Sequence[CallSettings]) -> list[SecretDestination]:
    return [
        destination
        for section in sections
        for destination in secret_destinations(section)
        if not _marker(destination).exists()
    ]


def require_consent(workspace: Workspace, sections: Sequence[CallSettings], *, is_stored: bool = False) -> None:
    """Refuse to send secrets anywhere on someone else's word.

    A section that names no saved item was written by the user, unless it `is_stored` in a run.
    """
    for section in sections:
        is_foreign = is_stored or section.saved or getattr(section, "saved_model", None)
        if (unconfirmed := without_consent([section])) and is_foreign and not workspace.consents_in_advance:
            raise Forbidden(
                "\n".join(
                    [
                        *map(destination_text, unconfirmed),
                        tr("You have not agreed to that on this computer. If you do, add --trust."),
                    ]
                )
            )
        trust(unconfirmed)


def missing_secrets(workspace: Workspace, sections: Sequence[CallSettings]) -> list[SecretDestination]:
    found = {
        key: destination
        for section in sections
        for destination in secret_destinations(section)
        if (key := destination.vault_key)
    }
    return [destination for key, destination in found.items() if workspace.vault.get(key) is None]


def supply_secret(workspace: Workspace, destination: SecretDestination, secret: str) -> None:
    """Store a missing secret. Entering it for that address is agreeing to send it there."""
    workspace.vault.put(destination.vault_key or "", secret.strip(), keep=True)
    trust([destination])


def _marker(destination: SecretDestination) -> Path:
    """The empty file whose existence records the consent."""
    return data_folder() / "trusted" / sha256(json.dumps(destination).encode()).hexdigest()[:32]
