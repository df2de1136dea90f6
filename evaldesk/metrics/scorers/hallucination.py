from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, Attempt, ModelMetric, Settings
from evaldesk.metrics.judge.request import Material
from evaldesk.metrics.judge_tasks.labelling import Label, judge_each
from evaldesk.metrics.models import Models

_TASK = (
    "The passages are true. Decide for each passage whether the answer conflicts with it. Leaving a passage out "
    "is no conflict."
)
_LABELS = (
    Label("consistent", later("Consistent"), "nothing in the answer conflicts with the passage", True),
    Label("contradicted", later("Contradicted"), "the answer and the passage cannot both be true", False),
)


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    material: Material = {"question": attempt.case.input, "answer": attempt.output, "passages": attempt.case.context}
    return await judge_each(models.judge, _TASK, _LABELS, material, "context")


METRIC = ModelMetric(
    kind="hallucination",
    version=2,
    title=later("No hallucination"),
    summary=later("The share of the context's passages that the output does not contradict."),
    needs=(OUTPUT, "context"),
    threshold=1.0,
    settings=Settings,
    assess=assess,
)
