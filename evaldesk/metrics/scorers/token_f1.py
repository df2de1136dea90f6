import re

from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text import composed
from evaldesk.domain.tokens import words
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.overlap import ngram_f1

# Nearly every formal Korean sentence ends so, which would make any two of them overlap.
_FORMAL_ENDING = re.compile(r"(?<=[가-힣])[합입습됩]니[다까](?![가-힣])")


def _content_words(text: str) -> list[str]:
    return words(text if text.isascii() else _FORMAL_ENDING.sub("", composed(text)))


def score(attempt: Attempt, settings: Settings) -> Score:
    return ngram_f1(attempt, _content_words, 1)


METRIC = PlainMetric(
    kind="token_f1",
    title=later("Token F1"),
    summary=later("The words, or Korean syllables, that the output shares with the reference answer."),
    needs=(OUTPUT, REFERENCE),
    threshold=0.5,
    settings=Settings,
    score=score,
)
