"""What checking a dataset can find."""

from enum import StrEnum
from typing import NamedTuple

from evaldesk.domain.i18n import later, tr


class FindingKind(StrEnum):
    """The kinds of problem, the most serious first."""

    SECRET = "secret"
    RESIDENT_NUMBER = "resident_number"
    CARD = "card"
    PHONE = "phone"
    EMAIL = "email"
    LOG = "log"
    CONFLICT = "conflicting_references"
    DUPLICATE = "duplicate"
    NEAR_DUPLICATE = "near_duplicate"
    EMPTY_REFERENCE = "empty_reference"
    STALE_REFERENCE = "stale_reference"
    NEAR_LIMIT = "near_limit"

    @property
    def label(self) -> str:
        return tr(_LABELS[self])


_LABELS = {
    FindingKind.SECRET: later("Secret"),
    FindingKind.RESIDENT_NUMBER: later("Resident number"),
    FindingKind.CARD: later("Card number"),
    FindingKind.PHONE: later("Phone number"),
    FindingKind.EMAIL: later("Email address"),
    FindingKind.LOG: later("Production log"),
    FindingKind.CONFLICT: later("Conflicting references"),
    FindingKind.DUPLICATE: later("Same question and answer"),
    FindingKind.NEAR_DUPLICATE: later("Near duplicate"),
    FindingKind.EMPTY_REFERENCE: later("Empty reference"),
    FindingKind.STALE_REFERENCE: later("Reference may be stale"),
    FindingKind.NEAR_LIMIT: later("Close to the length limit"),
}

SENSITIVE_KINDS = frozenset(
    {
        FindingKind.SECRET,
        FindingKind.RESIDENT_NUMBER,
        FindingKind.CARD,
        FindingKind.PHONE,
        FindingKind.EMAIL,
        FindingKind.LOG,
    }
)
"""The kinds that flag a piece of text which can be masked."""
PAIR_KINDS = frozenset({FindingKind.CONFLICT, FindingKind.DUPLICATE, FindingKind.NEAR_DUPLICATE})
"""The kinds that concern two cases."""


class Finding(NamedTuple):
    """One problem in one field of a case. It holds none of the case's text."""

    case_id: int
    kind: FindingKind
    field: str
    digest: str
    """A hash of the text concerned, so that a dismissal lasts until that text changes."""
    other_case_id: int | None = None
    """The earlier case that this one repeats, for the `PAIR_KINDS`."""
