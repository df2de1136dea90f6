from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.tokens import sentences
from evaldesk.metrics.base import Attempt, ModelMetric, Settings
from evaldesk.metrics.judge.request import Material
from evaldesk.metrics.judge_tasks.labelling import Label, judge_each
from evaldesk.metrics.models import Models

_TASK = "A search returned these sentences for the question. Decide for each whether it bears on the question."
_LABELS = (
    Label("relevant", later("Relevant"), "someone answering the question would use it", True),
    Label("irrelevant", later("Irrelevant"), "it could be removed without loss", False),
)


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    material: Material = {
        "question": attempt.case.input,
        "sentences": [sentence for passage in attempt.case.retrieval_context for sentence in sentences(passage)],
    }
    return await judge_each(models.judge, _TASK, _LABELS, material, "retrieval_context")


METRIC = ModelMetric(
    kind="contextual_relevancy",
    version=2,
    title=later("Contextual relevancy"),
    summary=later("The share of the retrieved sentences that bear on the question."),
    needs=("retrieval_context",),
    threshold=0.5,
    settings=Settings,
    assess=assess,
)
