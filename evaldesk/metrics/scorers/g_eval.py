import re
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_serializer, model_validator

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.spec.sections import Section
from evaldesk.domain.spec.templates import field_text
from evaldesk.metrics.base import OUTPUT, Attempt, ModelMetric, Settings
from evaldesk.metrics.judging.inquiry import TEXT, JudgeRequest, Reading, Unusable, list_schema, object_schema
from evaldesk.metrics.judging.judge import scored
from evaldesk.metrics.judging.rating import ask_for_rating
from evaldesk.metrics.models import Models

_Field = Literal[
    "input",
    "actual_output",
    "expected_output",
    "context",
    "retrieval_context",
    "tools_called",
    "expected_tools",
    "metadata",
    "tags",
]
_BAND = re.compile(r"\s*(\d{1,2})(?:\s*[-–~]\s*(\d{1,2}))?\s*:\s*(\S.*)", re.S)
_STEPS_TASK = (
    "Turn the criteria into three or four short steps that a reviewer can follow for any case. "
    "The reviewer will see only the listed fields; actual_output is the work to be rated.\n"
    '{"steps": ["…"]}'
)


class Band(Section):
    score_range: list[Annotated[int, Field(ge=0, le=10)]] = Field(min_length=2, max_length=2)
    expected_outcome: str

    @model_validator(mode="before")
    @classmethod
    def _from_line(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if not (match := _BAND.fullmatch(value)):
            raise ValueError(tr("Write each band of the rubric like “0-3: what such an output looks like”."))
        return {"score_range": [int(match[1]), int(match[2] or match[1])], "expected_outcome": match[3]}

    @model_serializer
    def line(self) -> str:
        return f"{self.score_range[0]}-{self.score_range[1]}: {self.expected_outcome}"


class CriteriaSettings(Settings):
    criteria: str = Field(default="", title=later("Criteria"), json_schema_extra={"lines": 3})
    steps: list[str] = Field(default=[], title=later("Or your own steps, one per line"))
    rubric: list[Band] = Field(default=[], title=later("Rubric"), examples=["0-3: …\n4-10: …"])
    fields: list[_Field] = Field(default=["input", "actual_output"], min_length=1, title=later("The judge sees"))

    def further_needs(self) -> tuple[str, ...]:
        return tuple(self.fields)

    @property
    def scale(self) -> tuple[int, int]:
        ends = [end for band in self.rubric for end in band.score_range] or [0, 10]
        return min(ends), max(ends)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.criteria.strip() and not self.steps:
            raise ValueError(tr("Give criteria or steps."))
        bands = sorted(band.score_range for band in self.rubric)
        is_tangled = any(low > high for low, high in bands) or any(a[1] >= b[0] for a, b in pairwise(bands))
        if is_tangled or self.scale[0] == self.scale[1]:
            raise ValueError(tr("The rubric's bands must not overlap, and must span more than one score."))
        return self


def _read_steps(reading: Reading) -> list[str]:
    steps = reading.reply["steps"]
    if not isinstance(steps, list) or not steps or not all(isinstance(step, str) and step.strip() for step in steps):
        raise Unusable(tr("The judge wrote no steps for the criteria."))
    return steps


async def assess(attempt: Attempt, settings: CriteriaSettings, models: Models) -> Score:
    steps = settings.steps
    if not steps:
        data = {"criteria": settings.criteria, "fields": ", ".join(settings.fields)}
        schema = object_schema(steps=list_schema(TEXT, 1, 6))
        derived = await models.judge.ask(JudgeRequest(_STEPS_TASK, data, schema, _read_steps, is_kept=True))
        if derived.problem:
            return scored(derived)
        steps = derived.value
    parts = [f"Criteria: {settings.criteria}"] if settings.criteria.strip() else []
    parts += ["Rate the material by these steps:", *(f"{n}. {step}" for n, step in enumerate(steps, 1))]
    if attempt.strict:
        parts.append("Give 1 only if it meets every step in full.")
    elif settings.rubric:
        parts += ["Scores mean:", *(band.line() for band in settings.rubric)]
    shown = {
        key: attempt.output if key == OUTPUT else field_text(attempt.case, key) for key in map(str, settings.fields)
    }
    lowest, highest = (0, 1) if attempt.strict else settings.scale
    return await models.judge.score(
        ask_for_rating("\n".join(parts), shown, lowest, highest, weighted=not attempt.strict)
    )


METRIC = ModelMetric(
    kind="g_eval",
    version=2,
    title=later("Custom criteria (G-Eval)"),
    summary=later("The judge rates the output by criteria that you write."),
    needs=(),
    threshold=0.5,
    settings=CriteriaSettings,
    assess=assess,
)
