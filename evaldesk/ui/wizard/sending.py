"""What is asked before cases leave the computer by another way than the wizard."""

from PySide6.QtWidgets import QWidget

from evaldesk.domain.errors import Cancelled
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.presentation.preparation_wording import sensitive_cases_text
from evaldesk.services.evaluation.run_plan import plan_run
from evaldesk.ui.backend import MANY_CASES, Backend
from evaldesk.ui.items.consent import obtain_consent
from evaldesk.ui.widgets.dialogs import ConfirmKind, Question, accepted


async def confirm_sending(parent: QWidget, backend: Backend, dataset_id: int, spec: EvalSpec) -> None:
    """Warn of personal data, and ask for any secrets and consent. Raises `Cancelled` if the user declines."""
    is_large = backend.datasets[dataset_id].total_cases > MANY_CASES
    plan = await backend.abandonable_work(plan_run, dataset_id, spec, large=is_large)
    if plan.sensitive_cases:
        text = sensitive_cases_text(plan.sensitive_cases, plan.hosts)
        if not await accepted(Question(parent, tr("Personal data"), text, tr("Send Anyway"), ConfirmKind.DESTRUCTIVE)):
            raise Cancelled
    await obtain_consent(parent, backend, spec.calling_sections())
