from math import hypot, sumprod

from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.domain.references import references_of
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, ModelMetric, Settings
from evaldesk.metrics.models import Models
from evaldesk.metrics.reading.outputs import plain_text


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    texts = [attempt.plain_output, *map(plain_text, references_of(attempt.case))]
    output, *references = await models.embedder.embed(*texts)
    cosine = max(sumprod(output, reference) / (hypot(*output) * hypot(*reference)) for reference in references)
    return Score.of(round(min(max(cosine, 0), 1), 9))


METRIC = ModelMetric(
    kind="semantic_similarity",
    version=2,
    title=later("Semantic similarity"),
    summary=later("The output means much the same as the reference answer, by an embeddings model."),
    needs=(OUTPUT, REFERENCE),
    threshold=0.8,
    settings=Settings,
    assess=assess,
    uses="embeddings",
)
