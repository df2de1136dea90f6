"""A pass rate near 0 or 100% more often shows a mistake in the set-up than a very bad or a perfect app."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from evaldesk.domain.runs import ResultFilter, Run
from evaldesk.metrics.reading.declines import is_decline
from evaldesk.metrics.reading.number_words import HANGUL
from evaldesk.store import results as result_store
from evaldesk.store.database import Connection

_FEWEST_CASES = 20
_NEAR_ZERO = 0.05
_NEAR_ALL = 0.99
_SAMPLE_SIZE = 100
_MOST = 0.8
_MUCH_LONGER = 3


class Suspicion(StrEnum):
    EMPTY = "empty"
    DECLINES = "declines"
    SAME_OUTPUT = "same_output"
    RAW_JSON = "raw_json"
    OTHER_LANGUAGE = "other_language"
    ECHOES_QUESTION = "echoes_question"
    LONGER = "longer"
    COPIES_REFERENCE = "copies_reference"
    UNKNOWN = "unknown"


def is_near_zero(run: Run) -> bool:
    """Errors and unscored cases have their own explanations."""
    return run.has_pass_rate and run.failed >= max(_FEWEST_CASES, run.total / 2) and run.highest_pass_rate <= _NEAR_ZERO


def is_near_all(run: Run) -> bool:
    return run.has_pass_rate and run.total >= _FEWEST_CASES and run.pass_rate >= _NEAR_ALL


def suspicion_about(connection: Connection, run: Run) -> Suspicion | None:
    """From a sample of the outputs. None for an ordinary pass rate."""
    if not is_near_zero(run) and not is_near_all(run):
        return None
    case_ids = result_store.matching_ids(connection, run.id, ResultFilter())
    sample = result_store.by_ids(connection, run.id, case_ids[:: max(1, len(case_ids) // _SAMPLE_SIZE)])
    texts = [
        (case.content.input, case.content.expected_output.strip(), (case.generation.output or "").strip())
        for case in sample
        if case.generation and case.generation.error is None
    ]
    return _cause(texts, is_low=is_near_zero(run))


def _cause(texts: Sequence[tuple[str, str, str]], *, is_low: bool) -> Suspicion:
    """Each entry is a question, its reference and the output."""
    seen: Counter[Suspicion] = Counter()
    for question, reference, output in texts:
        signs = {Suspicion.DECLINES: is_decline(output) and not is_decline(reference)}
        if is_low:
            signs[Suspicion.EMPTY] = not output
            signs[Suspicion.ECHOES_QUESTION] = output == question
            signs[Suspicion.RAW_JSON] = output.startswith("{") and not reference.startswith("{")
            signs[Suspicion.OTHER_LANGUAGE] = _is_korean(output) != _is_korean(question) == _is_korean(reference)
            signs[Suspicion.LONGER] = len(output) > _MUCH_LONGER * len(reference) > 0
        else:
            signs[Suspicion.COPIES_REFERENCE] = output == reference
        seen.update(suspicion for suspicion, holds in signs.items() if holds)
    seen[Suspicion.SAME_OUTPUT] = max(Counter(output for _, _, output in texts).values(), default=0)
    return next((suspicion for suspicion in Suspicion if seen[suspicion] >= _MOST * len(texts) > 0), Suspicion.UNKNOWN)


def _is_korean(text: str) -> bool:
    return HANGUL.search(text) is not None
