"""Finds repeated and nearly repeated questions, with no step that compares all pairs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import OSA

from evaldesk.analysis.case_checks import digest_of
from evaldesk.domain.cases import Content
from evaldesk.domain.findings import Finding, FindingKind
from evaldesk.domain.text.normalization import composed

# Operators and the punctuation within numbers carry meaning: 2+2 is not 2-2, and 1.5 is not 15.
_DECORATION = re.compile(r"[\s?!~…\"'‘’“”。？！、\u200b-\u200d\ufeff]+|[.,:;](?!\d)")
_NUMBERS = re.compile(r"\d+")
# Two questions count as one with a typo for every so many characters, up to `_MOST_TYPOS`.
_CHARACTERS_PER_TYPO = 20
_MOST_TYPOS = 3
# Each question is compared with this many that follow it in sorted order.
_NEIGHBOURS = 3
_NO_REFERENCE = hash("")


class _Question(NamedTuple):
    """A question that may be a mistyped copy of another."""

    group: tuple[int, int, int]
    """Hashes of its reference answer, context and numbers. Only questions of one group are compared."""
    text: str
    position: int
    case_id: int


class DuplicateFinder:
    """Collects cases in order, and reports each later case against the earlier one that it repeats.

    It keeps only hashes of contexts and reference answers, so that a large dataset fits in memory.
    """

    def __init__(self) -> None:
        self._found: list[Finding] = []
        # (question, context hash) → the first case that has them
        self._first_with_question: dict[tuple[str, int], int] = {}
        # (question, context hash, reference hash) → the first case that has them
        self._first_with_reference: dict[tuple[str, int, int], int] = {}
        # (normalized question, context hash) → the first case that has them, and its reference hash
        self._first_with_normalized: dict[tuple[str, int], tuple[int, int]] = {}

    def add(self, case_id: int, content: Content) -> None:
        question = composed(content.input)
        reference = composed(content.expected_output.strip())
        reference_hash = hash(reference)
        # One question asked of different passages is a different case.
        context_hash = hash(tuple(content.context))
        same_question = self._first_with_question.setdefault((question, context_hash), case_id)
        same_reference = self._first_with_reference.setdefault((question, context_hash, reference_hash), case_id)
        if same_reference != case_id:
            self._report(case_id, FindingKind.DUPLICATE, question, same_reference)
        elif same_question != case_id:
            # References conflict only if both cases have one.
            first_without_reference = self._first_with_reference.get((question, context_hash, _NO_REFERENCE))
            both_have_one = reference and first_without_reference != same_question
            kind = FindingKind.CONFLICT if both_have_one else FindingKind.DUPLICATE
            self._report(case_id, kind, question + reference, same_question)
        else:
            normalized = _DECORATION.sub("", question).casefold() or question
            alike, _ = self._first_with_normalized.setdefault((normalized, context_hash), (case_id, reference_hash))
            if alike != case_id:
                self._report(case_id, FindingKind.NEAR_DUPLICATE, question, alike)

    def findings(self) -> list[Finding]:
        one_typo_finding_per_case = {finding.case_id: finding for finding in self._typos()}
        return [*self._found, *one_typo_finding_per_case.values()]

    def _typos(self) -> Iterator[Finding]:
        """Find questions that are a few characters apart, and have the same numbers and reference answer.

        Such a pair shares a long start or a long end, so it lies close together when sorted by one of them.
        """
        questions = self._typo_candidates()
        questions.sort(key=lambda question: (question.group, question.text))
        yield from _typos_among_neighbours(questions)
        questions.sort(key=lambda question: (question.group, question.text[::-1]))
        yield from _typos_among_neighbours(questions)

    def _typo_candidates(self) -> list[_Question]:
        questions: list[_Question] = []
        for (text, context_hash), (case_id, reference_hash) in self._first_with_normalized.items():
            if len(text) >= _CHARACTERS_PER_TYPO and reference_hash != _NO_REFERENCE:
                group = (reference_hash, context_hash, hash(tuple(_NUMBERS.findall(text))))
                position = len(questions)
                questions.append(_Question(group, text, position, case_id))
        return questions

    def _report(self, case_id: int, kind: FindingKind, text: str, other_case_id: int) -> None:
        self._found.append(Finding(case_id, kind, "input", digest_of(text), other_case_id))


def _typos_among_neighbours(questions: list[_Question]) -> Iterator[Finding]:
    for following, question in enumerate(questions, start=1):
        for other in questions[following : following + _NEIGHBOURS]:
            if other.group != question.group:
                break
            shorter_length = min(len(question.text), len(other.text))
            allowed = min(_MOST_TYPOS, shorter_length // _CHARACTERS_PER_TYPO)
            if OSA.distance(question.text, other.text, score_cutoff=allowed) <= allowed:
                earlier, later = (question, other) if question.position < other.position else (other, question)
                digest = digest_of(later.text)
                yield Finding(later.case_id, FindingKind.NEAR_DUPLICATE, "input", digest, earlier.case_id)
