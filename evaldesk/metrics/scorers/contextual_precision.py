from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import REFERENCE, Attempt, ModelMetric, Settings
from evaldesk.metrics.judging.inquiry import Data
from evaldesk.metrics.judging.verdicts import Label, Verdicts, judge_each
from evaldesk.metrics.models import Models

_TASK = (
    "A search returned these passages for the question. Decide for each passage, on its own, whether it helps to "
    "reach the reference answer."
)
_LABELS = (
    Label("useful", later("Useful"), "it gives information that the reference answer uses", True),
    Label("useless", later("Not useful"), "the reference answer owes nothing to it", False),
)


def average_precision(verdicts: Verdicts) -> float:
    ranks = [rank for rank, verdict in enumerate(verdicts, 1) if verdict.is_good]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(ranks) if ranks else 0


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    data: Data = {
        "question": attempt.case.input,
        "reference": attempt.case.expected_output,
        "passages": attempt.case.retrieval_context,
    }
    return await judge_each(models.judge, _TASK, _LABELS, data, "retrieval_context", average_precision)


METRIC = ModelMetric(
    kind="contextual_precision",
    version=2,
    title=later("Contextual precision"),
    summary=later("Useful passages are ranked above useless ones."),
    needs=(REFERENCE, "retrieval_context"),
    threshold=0.5,
    settings=Settings,
    assess=assess,
)
