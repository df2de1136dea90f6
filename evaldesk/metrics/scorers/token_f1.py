import re

from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.tokens import words
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.overlap import ngram_f1, without_formal_endings

_NUMBER = re.compile(r"((?:(?<![\w)])[-−])?(?<![A-Za-z\d])\d+(?:[.,]\d+)*)")


def _tokens(text: str) -> list[str]:
    """Splits a text into words and Korean syllables. A number is one token, with its sign and its decimals."""
    tokens = []
    for position, part in enumerate(_NUMBER.split(without_formal_endings(text))):
        # `split` puts the numbers at the odd positions.
        if position % 2 == 1:
            tokens.append(part.replace(",", "").replace("−", "-"))
        else:
            tokens += words(part)
    return tokens


def score(attempt: Attempt, settings: Settings) -> Score:
    return ngram_f1(attempt, _tokens, size=1)


METRIC = PlainMetric(
    kind="token_f1",
    version=2,
    title=later("Token F1"),
    summary=later("The words, or Korean syllables, that the output shares with the reference answer."),
    needs=(OUTPUT, REFERENCE),
    threshold=0.5,
    settings=Settings,
    score=score,
    measures_wording=True,
)
