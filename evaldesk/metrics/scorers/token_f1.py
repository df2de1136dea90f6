from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.domain.tokens import words
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.overlap import ngram_f1


def score(attempt: Attempt, settings: Settings) -> Score:
    return ngram_f1(attempt, words, 1)


METRIC = PlainMetric(
    kind="token_f1",
    title=later("Token F1"),
    summary=later("The words, or Korean syllables, that the output shares with the reference answer."),
    needs=(
        OUTPUT,
        REFERENCE,
    ),
    threshold=0.5,
    settings=Settings,
    score=score,
)
