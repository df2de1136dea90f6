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
# Unicode orders Hangul so that syllables with the same last letter are this far apart.
_FINAL_LETTER_PERIOD = 28
# Every syllable with ㅂ as its last letter: the 습 of 습니다, or the 립 of 걸립니다.
_BEFORE_FORMAL_ENDING = "".join(chr(code) for code in range(ord("갑"), ord("힣"), _FINAL_LETTER_PERIOD))
_FORMAL_ENDING = re.compile(f"(?<=[가-힣])[{_BEFORE_FORMAL_ENDING}]니[다까](?![가-힣])")


def without_formal_endings(text: str) -> str:
    """Drops the ending that nearly every formal Korean sentence has, which would make any two of them overlap."""
    return text if text.isascii() else _FORMAL_ENDING.sub("", composed(text))


def rouge_words(text: str) -> list[str]:
    """Splits Latin text as `rouge-score` does, where an accented letter ends a word. Other scripts are kept."""
    return words(_ACCENTED_LATIN.sub(" ", without_formal_endings(text).lower()))


def ngram_f1(attempt: Attempt, split: Callable[[str], list[str]], size: int) -> Score:
    """Scores the runs of `size` tokens that the output shares with the reference."""
    output = _count_ngrams(split(attempt.plain_output), size)
    reference = _count_ngrams(split(attempt.plain_reference), size)
    return f1(attempt, (output & reference).total(), output.total(), reference.total())


def _count_ngrams(tokens: list[str], size: int) -> Counter[tuple[str, ...]]:
    shifted = [tokens[start:] for start in range(size)]
    return Counter(zip(*shifted, strict=False))


def f1(attempt: Attempt, shared: int, in_output: int, in_reference: int) -> Score:
    """Scores the harmonic mean of precision and recall, from counts of tokens."""
    if not shared:
        # A text may be too short to have a token, or a pair of them.
        if attempt.plain_output.lower().split() == attempt.plain_reference.lower().split():
            return Score.of(1)
        return Score.of(0, tr("The output and the reference answer have nothing in common."))
    reason = tr(
        "Shared wording: {precision:.0%} of the output's, and {recall:.0%} of the reference's.",
        precision=shared / in_output,
        recall=shared / in_reference,
    )
    return Score.of(2 * shared / (in_output + in_reference), reason)


def as_tally(counts: Sequence[int]) -> str:
    """Writes one case's counts as the text that its score keeps for the run's figures."""
    return " ".join(map(str, counts))


def summed_tallies(tallies: Mapping[str, int]) -> list[int]:
    """Adds up the counts of a run, position by position. `tallies` says how many cases had each tally."""
    rows = ([int(number) * times for number in tally.split()] for tally, times in tallies.items())
    return [sum(column) for column in zip(*rows, strict=True)]
