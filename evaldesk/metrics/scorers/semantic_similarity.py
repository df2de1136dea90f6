from math import fsum, hypot

from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text import composed
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, ModelMetric, Settings
from evaldesk.metrics.models import Models


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    output, reference = await models.embedder.embed(composed(attempt.output), composed(attempt.case.expected_output))
    cosine = fsum(a * b for a, b in zip(output, reference, strict=True)) / (hypot(*output) * hypot(*reference))
    return Score.of(round(min(max(cosine, 0), 1), 9))


METRIC = ModelMetric(
    kind="semantic_similarity",
    title=later("Semantic similarity"),
    summary=later("The output means much the same as the reference answer, by an embeddings model."),
    needs=(OUTPUT, REFERENCE),
    threshold=0.8,
    settings=Settings,
    assess=assess,
    uses="embeddings",
)
