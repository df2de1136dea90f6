"""What the user is told about a restored backup, and about where a secret would go."""

from pathlib import Path

from evaldesk.domain.addresses import origin
from evaldesk.domain.i18n import tr
from evaldesk.secrets.references import SecretDestination


def restored_text(kept: Path | None) -> str:
    """What to tell the user after `restore` has returned `kept`."""
    text = tr("The backup has been restored.")
    if kept:
        text += " " + tr("What the workspace held before is in {path}.", path=kept)
    return text


def destination_text(destination: SecretDestination) -> str:
    if destination.vault_key:
        return tr(
            "Your stored secret “{name}” would be sent to {host}.",
            name=tr(destination.name),
            host=origin(destination.url),
        )
    return tr(
        "Your environment variable {name} would be sent to {host}.",
        name=destination.reference.removeprefix("${").removesuffix("}"),
        host=origin(destination.url),
    )
