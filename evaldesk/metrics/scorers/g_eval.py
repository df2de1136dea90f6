"""G-Eval: the judge turns the user's criteria into steps, and then rates each output by those steps."""

import re
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_serializer, model_validator

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.spec.sections import Section
from evaldesk.domain.spec.templates import field_text
from evaldesk.metrics.base import OUTPUT, Attempt, ModelMetric, Settings
from evaldesk.metrics.judge.judge import score_from_reply
from evaldesk.metrics.judge.request import (
    TEXT_SCHEMA,
    JudgeRequest,
    ParsedReply,
    UnusableReply,
    list_schema,
    object_schema,
)
from evaldesk.metrics.judge_tasks.rating import ask_for_rating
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
_DEFAULT_SCALE = (0, 10)
_PASS_OR_FAIL_SCALE = (0, 1)
_MOST_STEPS = 6
_STEPS_TASK = (
    "Turn the criteria into three or four short steps that a reviewer can follow for any case. "
    "The reviewer will see only the listed fields; actual_output is the work to be rated.\n"
    '{"steps": ["…"]}'
)


class Band(Section):
    """One line of a rubric: a range of ratings, and what an output in that range looks like."""

    score_range: list[Annotated[int, Field(ge=0, le=10)]] = Field(min_length=2, max_length=2)
    expected_outcome: str

    @model_validator(mode="before")
    @classmethod
    def _from_line(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if not (match := _BAND.fullmatch(value)):
            raise ValueError(tr("Write each band of the rubric like “0-3: what such an output looks like”."))
        low, high, outcome = match.groups()
        return {"score_range": [int(low), int(high or low)], "expected_outcome": outcome}

    @model_serializer
    def line(self) -> str:
        low, high = self.score_range
        return f"{low}-{high}: {self.expected_outcome}"


class CriteriaSettings(Settings):
    criteria: str = Field(default="", title=later("Criteria"), json_schema_extra={"lines": 3})
    steps: list[str] = Field(default=[], title=later("Or your own steps, one per line"))
    rubric: list[Band] = Field(default=[], title=later("Rubric"), examples=["0-3: …\n4-10: …"])
    fields: list[_Field] = Field(default=["input", "actual_output"], min_length=1, title=later("The judge sees"))

    def further_needs(self) -> tuple[str, ...]:
        return tuple(self.fields)

    @property
    def scale(self) -> tuple[int, int]:
        """The lowest and the highest rating."""
        ends = [end for band in self.rubric for end in band.score_range]
        return (min(ends), max(ends)) if ends else _DEFAULT_SCALE

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.criteria.strip() and not self.steps:
            raise ValueError(tr("Give criteria or steps."))
        bands = sorted(band.score_range for band in self.rubric)
        is_reversed = any(low > high for low, high in bands)
        overlaps = any(high >= next_low for (_, high), (next_low, _) in pairwise(bands))
        lowest, highest = self.scale
        if is_reversed or overlaps or lowest == highest:
            raise ValueError(tr("The rubric's bands must not overlap, and must span more than one score."))
        return self


def _read_steps(reply: ParsedReply) -> list[str]:
    steps = reply.fields["steps"]
    if not isinstance(steps, list) or not steps or not all(isinstance(step, str) and step.strip() for step in steps):
        raise UnusableReply(tr("The judge wrote no steps for the criteria."))
    return steps


def _ask_for_steps(settings: CriteriaSettings) -> JudgeRequest:
    material = {"criteria": settings.criteria, "fields": ", ".join(settings.fields)}
    schema = object_schema(steps=list_schema(TEXT_SCHEMA, 1, _MOST_STEPS))
    # The steps are kept, so that every case and every run is rated by the same ones.
    return JudgeRequest(_STEPS_TASK, material, schema, _read_steps, is_kept=True)


def _rating_task(settings: CriteriaSettings, steps: list[str], *, strict: bool) -> str:
    lines = []
    if settings.criteria.strip():
        lines.append(f"Criteria: {settings.criteria}")
    lines.append("Rate the material by these steps:")
    lines += [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    if strict:
        lines.append("Give 1 only if it meets every step in full.")
    elif settings.rubric:
        lines.append("Scores mean:")
        lines += [band.line() for band in settings.rubric]
    return "\n".join(lines)


async def assess(attempt: Attempt, settings: CriteriaSettings, models: Models) -> Score:
    steps = settings.steps
    if not steps:
        reply = await models.judge.ask(_ask_for_steps(settings))
        if reply.problem:
            return score_from_reply(reply)
        steps = reply.value
    task = _rating_task(settings, steps, strict=attempt.strict)
    material: dict[str, str] = {
        key: attempt.output if key == OUTPUT else field_text(attempt.case, key) for key in settings.fields
    }
    lowest, highest = _PASS_OR_FAIL_SCALE if attempt.strict else settings.scale
    return await models.judge.score(ask_for_rating(task, material, lowest, highest, weighted=not attempt.strict))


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
