"""Whether this user has agreed to where their secrets go.

Anything stored in a workspace may be someone else's, even under the user's own name in a file that was sent to them.
So the record of what was agreed is kept on this computer, outside every workspace.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from evaldesk.clients.secrets import Outflow, outflows
from evaldesk.domain.addresses import origin
from evaldesk.domain.errors import Forbidden
from evaldesk.domain.i18n import tr
from evaldesk.domain.sections import CallSettings
from evaldesk.environment import data_folder
from evaldesk.services.workspace import Workspace


def trust(agreed: Iterable[Outflow]) -> None:
    # If it cannot be noted, the user is asked again.
    with suppress(OSError):
        for outflow in agreed:
            _marker(outflow).parent.mkdir(parents=True, exist_ok=True)
            _marker(outflow).touch()


def untrusted(sections: Sequence[CallSettings]) -> list[Outflow]:
    return [outflow for section in sections for outflow in outflows(section) if not _marker(outflow).exists()]


def clear_to_send(workspace: Workspace, sections: Sequence[CallSettings], *, is_stored: bool = False) -> None:
    """A section that names no saved item was written by the user, unless it `is_stored` in a run."""
    for section in sections:
        is_foreign = is_stored or section.saved or getattr(section, "saved_model", None)
        if (doubtful := untrusted([section])) and is_foreign and not workspace.trusts_on_sight:
            raise Forbidden(
                "\n".join(
                    [
                        *map(describe, doubtful),
                        tr("You have not agreed to that on this computer. If you do, add --trust."),
                    ]
                )
            )
        trust(doubtful)


def missing_secrets(workspace: Workspace, sections: Sequence[CallSettings]) -> list[Outflow]:
    found = {key: outflow for section in sections for outflow in outflows(section) if (key := outflow.vault_key)}
    return [outflow for key, outflow in found.items() if workspace.vault.get(key) is None]


def supply_secret(workspace: Workspace, outflow: Outflow, secret: str) -> None:
    """Entering it for that address is agreeing to send it there."""
    workspace.vault.put(outflow.vault_key or "", secret.strip(), keep=True)
    trust([outflow])


def describe(outflow: Outflow) -> str:
    if outflow.vault_key:
        return tr(
            "Your stored secret “{name}” would be sent to {host}.", name=tr(outflow.name), host=origin(outflow.url)
        )
    return tr(
        "Your environment variable {name} would be sent to {host}.",
        name=outflow.reference[2:-1],
        host=origin(outflow.url),
    )


def _marker(outflow: Outflow) -> Path:
    return data_folder() / "trusted" / sha256(json.dumps(outflow).encode()).hexdigest()[:32]
