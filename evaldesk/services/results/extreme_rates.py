"""Looks for the cause of a pass rate near 0 or 100%.

Such a rate more often shows a mistake in the set-up than a very bad or a perfect app.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evaldesk.domain.observations import Suspicion
from evaldesk.domain.runs import ResultFilter, Run
from evaldesk.metrics.reading.declines import is_decline
from evaldesk.metrics.reading.number_words import HANGUL
from evaldesk.store import results as result_store
from evaldesk.store.database import Connection

# With fewer cases, an extreme rate is no surprise.
_FEWEST_CASES = 20
_NEAR_ZERO = 0.05
_NEAR_ALL = 0.99
_SAMPLE_SIZE = 100
# The share of the sample that must show a sign for it to be the likely cause.
_TELLING_SHARE = 0.8
# How many times the length of its reference an output must exceed to be much longer.
_MUCH_LONGER = 3


class _SampledCase(NamedTuple):
    question: str
    reference: str
    output: str


def is_near_zero(run: Run) -> bool:
    """Whether nearly nothing passed, mostly by failing. Errors and unscored cases have their own explanations."""
    have_most_failed = run.failed >= max(_FEWEST_CASES, run.total / 2)
    return run.has_pass_rate and have_most_failed and run.highest_pass_rate <= _NEAR_ZERO


def is_near_all(run: Run) -> bool:
    return run.has_pass_rate and run.total >= _FEWEST_CASES and run.pass_rate >= _NEAR_ALL


def suspicion_about(connection: Connection, run: Run) -> Suspicion | None:
    """The likely cause of an extreme pass rate, from a sample of the outputs. None for an ordinary rate."""
    if not is_near_zero(run) and not is_near_all(run):
        return None
    case_ids = result_store.matching_ids(connection, run.id, ResultFilter())
    step = max(1, len(case_ids) // _SAMPLE_SIZE)
    sample = [
        _SampledCase(case.content.input, case.content.expected_output.strip(), (case.generation.output or "").strip())
        for case in result_store.by_ids(connection, run.id, case_ids[::step])
        if case.generation and case.generation.error is None
    ]
    return _likely_cause(sample, is_rate_low=is_near_zero(run))


def _likely_cause(sample: Sequence[_SampledCase], *, is_rate_low: bool) -> Suspicion:
    if not sample:
        return Suspicion.UNKNOWN
    signs_in = _signs_of_a_low_rate if is_rate_low else _signs_of_a_high_rate
    counts = Counter(sign for case in sample for sign in signs_in(case))
    counts[Suspicion.DECLINES] = sum(is_decline(case.output) and not is_decline(case.reference) for case in sample)
    counts[Suspicion.SAME_OUTPUT] = max(Counter(case.output for case in sample).values())
    for suspicion in Suspicion:
        if counts[suspicion] >= _TELLING_SHARE * len(sample):
            return suspicion
    return Suspicion.UNKNOWN


def _signs_of_a_low_rate(case: _SampledCase) -> Iterator[Suspicion]:
    question, reference, output = case
    if not output:
        yield Suspicion.EMPTY
    if output == question:
        yield Suspicion.ECHOES_QUESTION
    if output.startswith("{") and not reference.startswith("{"):
        yield Suspicion.RAW_JSON
    is_case_in_one_language = _is_korean(question) == _is_korean(reference)
    if is_case_in_one_language and _is_korean(output) != _is_korean(question):
        yield Suspicion.OTHER_LANGUAGE
    if reference and len(output) > _MUCH_LONGER * len(reference):
        yield Suspicion.LONGER


def _signs_of_a_high_rate(case: _SampledCase) -> Iterator[Suspicion]:
    if case.output == case.reference:
        yield Suspicion.COPIES_REFERENCE


def _is_korean(text: str) -> bool:
    return HANGUL.search(text) is not None
