from evaldesk.domain.cells import as_text
from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, Attempt, ModelMetric, Settings
from evaldesk.metrics.judge_tasks.rating import ask_for_rating
from evaldesk.metrics.models import Models

_TASK = (
    "Work out what the user wanted, and rate how much of it the answer and any tool calls achieved. "
    "Saying that something was done, with nothing to show for it, is no achievement."
)


async def assess(attempt: Attempt, settings: Settings, models: Models) -> Score:
    material: dict[str, str | list[str]] = {"request": attempt.case.input}
    if attempt.case.tools_called:
        material["calls"] = [as_text(call) for call in attempt.case.tools_called]
    material["answer"] = attempt.output
    return await models.judge.score(ask_for_rating(_TASK, material, lowest=0, highest=10))


METRIC = ModelMetric(
    kind="task_completion",
    version=2,
    title=later("Task completion"),
    summary=later("How much of what the user asked for was achieved."),
    needs=(OUTPUT,),
    threshold=0.5,
    settings=Settings,
    assess=assess,
)
