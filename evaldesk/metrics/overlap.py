"""What the metrics that count shared tokens have in common."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text import composed
from evaldesk.domain.tokens import words
from evaldesk.metrics.base import Attempt

_ACCENTED_LATIN = re.compile("[\u00aa-\u024f\u1e00-\u1eff]")


def rouge_words(text: str) -> list[str]:
    """As `rouge-score` splits Latin text, where an accented letter ends a word. Other scripts are kept."""
    return words(_ACCENTED_LATIN.sub(" ", composed(text).lower()))


def ngram_f1(attempt: Attempt, split: Callable[[str], list[str]], size: int) -> Score:
    output, reference = (
        Counter(zip(*(tokens[start:] for start in range(size)), strict=False))
        for tokens in (split(attempt.output), split(attempt.case.expected_output))
    )
    return f1(attempt, (output & reference).total(), output.total(), reference.total())


def f1(attempt: Attempt, shared: int, in_output: int, in_reference: int) -> Score:
    if not shared:
        # A text may be too short to have a token, or a pair of them.
        is_same = composed(attempt.output).lower().split() == composed(attempt.case.expected_output).lower().split()
        return (
            Score.of(1) if is_same else Score.of(0, tr("The output and the reference answer have nothing in common."))
        )
    reason = tr(
        "Precision {precision:.2f}, recall {recall:.2f}.", precision=shared / in_output, recall=shared / in_reference
    )
    return Score.of(2 * shared / (in_output + in_reference), reason)


def as_tally(counts: Sequence[int]) -> str:
    return " ".join(map(str, counts))


def summed_tallies(tallies: Mapping[str, int]) -> list[int]:
    rows = ([int(number) * times for number in tally.split()] for tally, times in tallies.items())
    return [sum(column) for column in zip(*rows, strict=True)]
