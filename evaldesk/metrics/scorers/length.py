from typing import Literal, Self

from pydantic import Field, model_validator

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.normalization import composed
from evaldesk.metrics.base import OUTPUT, Attempt, PlainMetric, Settings


class LengthSettings(Settings):
    minimum: int = Field(default=1, ge=0, title=later("At least"))
    maximum: int = Field(default=1000, ge=1, title=later("At most"))
    unit: Literal["characters", "words"] = Field(default="characters", title=later("Counted in"))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.minimum > self.maximum:
            raise ValueError(tr("The minimum is above the maximum."))
        return self


def score(attempt: Attempt, settings: LengthSettings) -> Score:
    units = attempt.output.split() if settings.unit == "words" else composed(attempt.output.strip())
    length = len(units)
    reason = tr(
        "The length is {length:,}; the limits are {low:,} and {high:,}.",
        length=length,
        low=settings.minimum,
        high=settings.maximum,
    )
    return Score.of(settings.minimum <= length <= settings.maximum, reason)


METRIC = PlainMetric(
    kind="length",
    version=2,
    title=later("Length"),
    summary=later("The output's length is within limits."),
    needs=(OUTPUT,),
    threshold=1.0,
    is_hard_check=True,
    settings=LengthSettings,
    score=score,
    is_instant=True,
)
