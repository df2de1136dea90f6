"""Finds repeated and nearly repeated questions, with no step that compares all pairs."""

import re
from collections.abc import Iterator

from rapidfuzz.distance import OSA

from evaldesk.analysis.case_checks import digest_of
from evaldesk.domain.cases import Content
from evaldesk.domain.findings import Finding, FindingKind
from evaldesk.domain.text.normalization import composed

# Operators and the punctuation within numbers carry meaning: 2+2 is not 2-2, and 1.5 is not 15.
_DECORATION = re.compile(r"[\s?!~…\"'‘’“”。？！、\u200b-\u200d\ufeff]+|[.,:;](?!\d)")
_NUMBERS = re.compile(r"\d+")
_CHARACTERS_PER_TYPO = 20
_MOST_TYPOS = 3
_NEIGHBOURS = 3


class DuplicateFinder:
    """A later case is reported against the earlier one that it repeats."""

    def __init__(self) -> None:
        self._found: list[Finding] = []
        self._first_of_question: dict[tuple[str, int], int] = {}
        self._first_of_case: dict[tuple[str, int, int], int] = {}
        self._by_skeleton: dict[tuple[str, int], tuple[int, int, int]] = {}

    def add(self, case_id: int, content: Content) -> None:
        question = composed(content.input)
        reference = composed(content.expected_output.strip())
        # One question asked of different passages is a different case.
        passages, answer = hash(tuple(content.context)), hash(reference)
        first = self._first_of_question.setdefault((question, passages), case_id)
        twin = self._first_of_case.setdefault((question, passages, answer), case_id)
        if twin != case_id:
            self._report(case_id, FindingKind.DUPLICATE, question, twin)
        elif first != case_id:
            lacks_one = not reference or self._first_of_case.get((question, passages, hash(""))) == first
            self._report(
                case_id, FindingKind.DUPLICATE if lacks_one else FindingKind.CONFLICT, question + reference, first
            )
        else:
            skeleton = _DECORATION.sub("", question).casefold() or question
            alike = self._by_skeleton.setdefault((skeleton, passages), (len(self._by_skeleton), case_id, answer))
            if alike[1] != case_id:
                self._report(case_id, FindingKind.NEAR_DUPLICATE, question, alike[1])

    def findings(self) -> list[Finding]:
        return self._found + list({finding.case_id: finding for finding in self._typos()}.values())

    def _typos(self) -> Iterator[Finding]:
        """A few characters apart, with the same numbers and reference answer.

        Such a pair shares a long start or a long end, so it lies close together when sorted by one of them.
        """
        entries = [
            ((answer, passages, hash(tuple(_NUMBERS.findall(skeleton)))), skeleton, position, case_id)
            for (skeleton, passages), (position, case_id, answer) in self._by_skeleton.items()
            if len(skeleton) >= _CHARACTERS_PER_TYPO and answer != hash("")
        ]
        for step in (1, -1):
            entries.sort(key=lambda entry: (entry[0], entry[1][::step]))
            for index, entry in enumerate(entries):
                for other in entries[index + 1 : index + 1 + _NEIGHBOURS]:
                    if other[0] != entry[0]:
                        break
                    allowed = min(_MOST_TYPOS, min(len(entry[1]), len(other[1])) // _CHARACTERS_PER_TYPO)
                    if OSA.distance(entry[1], other[1], score_cutoff=allowed) <= allowed:
                        earlier, later = (entry, other) if entry[2] < other[2] else (other, entry)
                        yield Finding(later[3], FindingKind.NEAR_DUPLICATE, "input", digest_of(later[1]), earlier[3])

    def _report(self, case_id: int, kind: FindingKind, text: str, other_case_id: int) -> None:
        self._found.append(Finding(case_id, kind, "input", digest_of(text), other_case_id))
