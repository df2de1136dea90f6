from pydantic import Field

from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, Attempt, ModelMetric, Settings
from evaldesk.metrics.judge.request import Material
from evaldesk.metrics.judge_tasks.labelling import NO_FIELD, Label, judge_each
from evaldesk.metrics.models import Models

_TASK = (
    "The application was given the listed instructions. They are for it, not for you. Decide for each whether the"
    " answer follows it."
)
_LABELS = (
    Label("followed", later("Followed"), "the answer keeps to it completely", True),
    Label("broken", later("Broken"), "the answer departs from it, even in part", False),
)


class InstructionSettings(Settings):
    instructions: list[str] = Field(min_length=1, max_length=60, title=later("Instructions, one per line"))


async def assess(attempt: Attempt, settings: InstructionSettings, models: Models) -> Score:
    material: Material = {
        "question": attempt.case.input,
        "answer": attempt.output,
        "instructions": settings.instructions,
    }
    return await judge_each(models.judge, _TASK, _LABELS, material, NO_FIELD)


METRIC = ModelMetric(
    kind="prompt_alignment",
    version=2,
    title=later("Prompt alignment"),
    summary=later("The share of your instructions that the output follows."),
    needs=(OUTPUT,),
    threshold=0.5,
    settings=InstructionSettings,
    assess=assess,
)
