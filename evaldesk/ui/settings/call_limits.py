"""The controls for how fast and how patiently an endpoint is called."""

from PySide6.QtWidgets import QLayout

from evaldesk.domain.i18n import tr
from evaldesk.ui.widgets.form import Form
from evaldesk.ui.widgets.layouts import shared_row


def limit_rows(form: Form) -> list[QLayout]:
    unlimited = tr("No limit")
    return [
        shared_row(form.part("timeout_seconds"), form.part("retries")),
        shared_row(
            form.part("concurrency", placeholder=unlimited), form.part("requests_per_minute", placeholder=unlimited)
        ),
    ]
