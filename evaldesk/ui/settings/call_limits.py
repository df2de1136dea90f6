"""The controls for how fast and how patiently an endpoint is called."""

from PySide6.QtWidgets import QLayout

from evaldesk.clients.vault import has_keyring
from evaldesk.domain.i18n import tr
from evaldesk.ui.widgets.basics import shared_row
from evaldesk.ui.widgets.form import Form


def limit_rows(form: Form) -> list[QLayout]:
    unlimited = tr("No limit")
    return [
        shared_row(form.part("timeout_seconds"), form.part("retries")),
        shared_row(
            form.part("concurrency", placeholder=unlimited), form.part("requests_per_minute", placeholder=unlimited)
        ),
    ]


def where_secrets_go() -> str:
    """May wait for the system's keyring."""
    if has_keyring():
        return tr("Keys go to the system's keyring, never into the workspace.")
    return tr(
        "This computer has no keyring, so a typed key lasts until Evaldesk closes. An environment variable lasts."
    )
