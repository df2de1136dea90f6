from evaldesk.domain.findings import SENSITIVE_KINDS, FindingKind
from evaldesk.domain.text.privacy import MASKS


def test_each_kind_has_a_label_of_its_own():
    assert len({kind.label for kind in FindingKind}) == len(FindingKind)


def test_the_sensitive_kinds_are_those_that_have_a_mask():
    assert set(MASKS) == SENSITIVE_KINDS
