from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.overlap import f1, rouge_words


def score(attempt: Attempt, settings: Settings) -> Score:
    from rapidfuzz.distance import LCSseq

    output = rouge_words(attempt.plain_output)
    reference = rouge_words(attempt.plain_reference)
    return f1(attempt, LCSseq.similarity(output, reference), len(output), len(reference))


METRIC = PlainMetric(
    kind="rouge_l",
    version=2,
    title=later("ROUGE-L"),
    summary=later("The longest sequence of words that both texts have in the same order."),
    needs=(OUTPUT, REFERENCE),
    threshold=0.5,
    settings=Settings,
    score=score,
    measures_wording=True,
)
