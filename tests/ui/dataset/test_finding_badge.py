import pytest

from evaldesk.domain.findings import FindingKind
from evaldesk.ui.dataset.finding_badge import finding_badge


@pytest.mark.parametrize(
    ("kinds", "badge"),
    [
        ([], ""),
        ([FindingKind.CONFLICT], (FindingKind.CONFLICT.label, "warning")),
        ([FindingKind.CONFLICT, FindingKind.PHONE], ("Phone number +1", "bad")),
    ],
)
def test_the_badge_names_the_worst_finding_and_counts_the_others(kinds, badge):
    assert finding_badge(kinds) == badge
