from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import Attempt, ModelMetric, Settings
from evaldesk.metrics.judge.request import Material
from evaldesk.metrics.judge_tasks.labelling import Label, judge_each
from evaldesk.metrics.models import Models

_TASK = (
    "An agent made these tool calls for the question. Decide for each call whether its arguments are right for "
    "what was asked. Whether it was the best tool does not matter here."
)
_LABELS = (
    Label(
        "suitable", later("Suitable"), "the arguments agree with the question, and none that is needed is missing", True
    ),
    Label("unsuitable", later("Unsuitable"), "an argument is wrong, made up or missing", False),
)


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    material: Material = {
        "question": attempt.case.input,
        "calls": [as_text(call) for call in attempt.case.tools_called],
    }
    return await judge_each(models.judge, _TASK, _LABELS, material, "tools_called")


METRIC = ModelMetric(
    kind="argument_correctness",
    version=2,
    title=later("Argument correctness"),
    summary=later("The share of tool calls whose arguments suit the question."),
    needs=("tools_called",),
    threshold=0.5,
    settings=Settings,
    assess=assess,
)
