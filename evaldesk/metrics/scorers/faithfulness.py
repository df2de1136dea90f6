from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, Attempt, ModelMetric, Settings
from evaldesk.metrics.judging.grounding import ask_if_grounded
from evaldesk.metrics.models import Models


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    return await models.judge.score(ask_if_grounded(attempt.output, attempt.case.retrieval_context, attempt.case.input))


METRIC = ModelMetric(
    kind="faithfulness",
    title=later("Faithfulness"),
    summary=later("The share of the output's claims that the retrieved passages support."),
    needs=(OUTPUT, "retrieval_context"),
    threshold=1.0,
    settings=Settings,
    assess=assess,
)
