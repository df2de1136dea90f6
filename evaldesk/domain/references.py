"""The right answers of a case."""

from evaldesk.domain.case_fields import LIST_FORM
from evaldesk.domain.cases import Content
from evaldesk.domain.cells import listed_answers


def references_of(case: Content) -> list[str]:
    """The reference, then the other right answers. A reference that is itself a list gives each of its entries."""
    main = listed_answers(case.expected_output) or [case.expected_output]
    return [answer for answer in (*main, *case.accepted_outputs) if answer.strip()]


def reference_list(case: Content) -> list[str]:
    """The reference whole, if it came as a list. Empty if it did not."""
    if case.reference_form == LIST_FORM:
        return references_of(case)
    return listed_answers(case.expected_output)
