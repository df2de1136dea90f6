"""Which case of run B is which case of run A. Never by row."""

from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from evaldesk.domain.case_fields import CASE_FIELDS
from evaldesk.domain.cases import Content
from evaldesk.domain.cells import to_cell
from evaldesk.domain.text.normalization import composed


class Identity(NamedTuple):
    question: str
    grading: tuple[str, ...]
    """What else an answer is graded against. The app's own output is no part of it."""


class Pairing(NamedTuple):
    matched: list[tuple[int, int]]
    edited: list[tuple[int, int]]
    only_a: list[int]
    only_b: list[int]


GRADING_FIELDS = [key for key, field in CASE_FIELDS.items() if field.defines_case and key != "input"]


def identity_of(content: Content, also: Sequence[str] = ()) -> Identity:
    """`also` names further fields that the case is asked or graded with."""
    # Stored labels are keyed on this, so a case with no other right answers has no entry for them.
    keys = [key for key in GRADING_FIELDS if key != "accepted_outputs" or content.accepted_outputs]
    grading = (to_cell(key, content.field(key)) for key in (*keys, *also))
    return Identity(composed(content.input), tuple(map(composed, grading)))


def pair_by_id(a: Sequence[int], b: Sequence[int], edited: set[int]) -> Pairing:
    in_a, in_b = set(a), set(b)
    return Pairing(
        matched=[(case_id, case_id) for case_id in a if case_id in in_b and case_id not in edited],
        edited=[(case_id, case_id) for case_id in a if case_id in edited],
        only_a=[case_id for case_id in a if case_id not in in_b],
        only_b=[case_id for case_id in b if case_id not in in_a],
    )


def pair_by_question(a: Mapping[int, Identity], b: Mapping[int, Identity]) -> Pairing:
    """For runs on different datasets. Copies of one question pair up in order, identical ones first."""
    left, right = dict(a), dict(b)

    def take_pairs(key: Callable[[Identity], Hashable]) -> list[tuple[int, int]]:
        waiting: dict[Hashable, deque[int]] = {}
        for case_id, identity in right.items():
            waiting.setdefault(key(identity), deque()).append(case_id)
        pairs = [(a_id, queue.popleft()) for a_id, identity in left.items() if (queue := waiting.get(key(identity)))]
        for a_id, b_id in pairs:
            del left[a_id], right[b_id]
        return pairs

    matched = take_pairs(lambda identity: identity)
    edited = take_pairs(lambda identity: identity.question)
    return Pairing(matched, edited, list(left), list(right))
