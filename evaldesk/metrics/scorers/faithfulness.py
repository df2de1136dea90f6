from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Grader, Score
from evaldesk.metrics.base import OUTPUT, Attempt, ModelMetric, Settings
from evaldesk.metrics.judge_tasks.grounding import judge_grounding
from evaldesk.metrics.models import Models
from evaldesk.metrics.reading.declines import is_decline


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    if is_decline(attempt.output):
        return Score.of(1, tr("The output declines to answer, so it makes no claim."))._replace(grader=Grader.RULES)
    passages = "\n\n".join(attempt.case.retrieval_context)
    return await judge_grounding(models.judge, attempt.output, passages, attempt.case.input)


METRIC = ModelMetric(
    kind="faithfulness",
    version=2,
    title=later("Faithfulness"),
    summary=later("The share of the output's claims that the retrieved passages support."),
    needs=(OUTPUT, "retrieval_context"),
    threshold=1.0,
    settings=Settings,
    assess=assess,
)
