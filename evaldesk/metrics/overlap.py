"""What the metrics that count shared tokens have in common."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.normalization import composed
from evaldesk.domain.text.tokens import words
from evaldesk.metrics.base import Attempt

_ACCENTED_LATIN = re.compile("[\u00aa-\u024f\u1e00-\u1eff]")
# Each has ㅂ as its last letter: the 습 of 습니다, or the 립 of 걸립니다.
_BEFORE_FORMAL_ENDING = "".join(chr(code) for code in range(ord("갑"), ord("힣"), 28))
_FORMAL_ENDING = re.compile(f"(?<=[가-힣])[{_BEFORE_FORMAL_ENDING}]니[다까](?![가-힣])")


def without_formal_endings(text: str) -> str:
    """Nearly every formal Korean sentence ends so, which would make any two of them overlap."""
    return text if text.isascii() else _FORMAL_ENDING.sub("", composed(text))


def rouge_words(text: str) -> list[str]:
    """As `rouge-score` splits Latin text, where an accented letter ends a word. Other scripts are kept."""
    return words(_ACCENTED_LATIN.sub(" ", without_formal_endings(text).lower()))


def ngram_f1(attempt: Attempt, split: Callable[[str], list[str]], size: int) -> Score:
    output, reference = (
        Counter(zip(*(tokens[start:] for start in range(size)), strict=False))
        for tokens in (split(attempt.plain_output), split(attempt.plain_reference))
    )
    return f1(attempt, (output & reference).total(), output.total(), reference.total())


def f1(attempt: Attempt, shared: int, in_output: int, in_reference: int) -> Score:
    if not shared:
        # A text may be too short to have a token, or a pair of them.
        is_same = attempt.plain_output.lower().split() == attempt.plain_reference.lower().split()
        return (
            Score.of(1) if is_same else Score.of(0, tr("The output and the reference answer have nothing in common."))
        )
    reason = tr(
        "Shared wording: {precision:.0%} of the output's, and {recall:.0%} of the reference's.",
        precision=shared / in_output,
        recall=shared / in_reference,
    )
    return Score.of(2 * shared / (in_output + in_reference), reason)


def as_tally(counts: Sequence[int]) -> str:
    return " ".join(map(str, counts))


def summed_tallies(tallies: Mapping[str, int]) -> list[int]:
    rows = ([int(number) * times for number in tally.split()] for tally, times in tallies.items())
    return [sum(column) for column in zip(*rows, strict=True)]
