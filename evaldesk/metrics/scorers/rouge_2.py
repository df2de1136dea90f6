from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.overlap import ngram_f1, rouge_words


def score(attempt: Attempt, settings: Settings) -> Score:
    return ngram_f1(attempt, rouge_words, size=2)


METRIC = PlainMetric(
    kind="rouge_2",
    version=2,
    title=later("ROUGE-2"),
    summary=later("Shared pairs of neighbouring words, as summaries are usually scored."),
    needs=(OUTPUT, REFERENCE),
    threshold=0.3,
    settings=Settings,
    score=score,
    measures_wording=True,
)
