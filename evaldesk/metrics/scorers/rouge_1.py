from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.overlap import ngram_f1, rouge_words


def score(attempt: Attempt, settings: Settings) -> Score:
    return ngram_f1(attempt, rouge_words, size=1)


METRIC = PlainMetric(
    kind="rouge_1",
    version=2,
    title=later("ROUGE-1"),
    summary=later("Shared words, as summaries are usually scored."),
    needs=(OUTPUT, REFERENCE),
    threshold=0.5,
    settings=Settings,
    score=score,
    measures_wording=True,
)
