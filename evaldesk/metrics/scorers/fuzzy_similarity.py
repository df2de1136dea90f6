from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric
from evaldesk.metrics.comparable import TextSettings, comparable


def score(attempt: Attempt, settings: TextSettings) -> Score:
    from rapidfuzz.distance import Indel

    output = comparable(attempt.plain_output, settings)
    reference = comparable(attempt.plain_reference, settings)
    return Score.of(round(Indel.normalized_similarity(output, reference), 12))


METRIC = PlainMetric(
    kind="fuzzy_similarity",
    version=2,
    title=later("Fuzzy similarity"),
    summary=later("How few characters must be added or removed to reach the reference answer."),
    needs=(OUTPUT, REFERENCE),
    threshold=0.8,
    settings=TextSettings,
    score=score,
    measures_wording=True,
)
