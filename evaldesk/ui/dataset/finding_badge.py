"""How findings are shown in a table's cell."""

from collections.abc import Sequence

from evaldesk.domain.findings import SENSITIVE_KINDS, FindingKind
from evaldesk.ui.widgets.table_model import Cell

_WORST_FIRST = list(FindingKind)


def finding_badge(kinds: Sequence[FindingKind]) -> Cell:
    """Name the worst of these kinds, and count the others."""
    if not kinds:
        return ""
    worst = min(kinds, key=_WORST_FIRST.index)
    text = worst.label if len(kinds) == 1 else f"{worst.label} +{len(kinds) - 1}"
    return text, ("bad" if worst in SENSITIVE_KINDS else "warning")
