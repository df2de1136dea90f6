"""Finds which case of run B is which case of run A: by its id or by its question, and never by its row."""

from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from evaldesk.domain.case_fields import CASE_FIELDS
from evaldesk.domain.cases import Content
from evaldesk.domain.cells import to_cell
from evaldesk.domain.text.normalization import composed


class Identity(NamedTuple):
    """What makes a case the same case in two runs."""

    question: str
    grading: tuple[str, ...]
    """What else an answer is graded against. The app's own output is no part of it."""


class Pairing(NamedTuple):
    """The cases of two runs, by id. A pair holds A's id and then B's."""

    matched: list[tuple[int, int]]
    edited: list[tuple[int, int]]
    """Cases that both runs have, with different identities."""
    only_a: list[int]
    only_b: list[int]


GRADING_FIELDS = [key for key, field in CASE_FIELDS.items() if field.defines_case and key != "input"]
"""The keys of the fields that an answer is graded against."""
_FIRST_GRADING_FIELDS = ("expected_output", "context", "expected_tools")


def identity_of(content: Content, further_keys: Sequence[str] = ()) -> Identity:
    """A case's identity. `further_keys` names other fields that the case is asked or graded with."""
    # Stored labels are keyed on this, so a field that came after 0.1.0 has no entry while it is empty.
    keys = [key for key in GRADING_FIELDS if key in _FIRST_GRADING_FIELDS or content.field(key)]
    grading = (to_cell(key, content.field(key)) for key in (*keys, *further_keys))
    return Identity(composed(content.input), tuple(map(composed, grading)))


def pair_by_id(a: Sequence[int], b: Sequence[int], edited: set[int]) -> Pairing:
    """Pairs the cases of two runs on one dataset."""
    in_a = set(a)
    in_b = set(b)
    return Pairing(
        matched=[(case_id, case_id) for case_id in a if case_id in in_b and case_id not in edited],
        edited=[(case_id, case_id) for case_id in a if case_id in edited],
        only_a=[case_id for case_id in a if case_id not in in_b],
        only_b=[case_id for case_id in b if case_id not in in_a],
    )


def pair_by_question(a: Mapping[int, Identity], b: Mapping[int, Identity]) -> Pairing:
    """Pairs the cases of runs on different datasets. Copies of one question pair up in order, identical ones first."""
    unpaired_a = dict(a)
    unpaired_b = dict(b)

    def take_pairs(key: Callable[[Identity], Hashable]) -> list[tuple[int, int]]:
        waiting: dict[Hashable, deque[int]] = {}
        for case_id, identity in unpaired_b.items():
            waiting.setdefault(key(identity), deque()).append(case_id)
        pairs = []
        for a_id, identity in unpaired_a.items():
            if candidates := waiting.get(key(identity)):
                pairs.append((a_id, candidates.popleft()))
        for a_id, b_id in pairs:
            del unpaired_a[a_id], unpaired_b[b_id]
        return pairs

    matched = take_pairs(lambda identity: identity)
    edited = take_pairs(lambda identity: identity.question)
    return Pairing(matched, edited, list(unpaired_a), list(unpaired_b))
