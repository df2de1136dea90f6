from typing import Self

from pydantic import Field, model_validator

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, Attempt, PlainMetric, Settings


class PatternSettings(Settings):
    pattern: str = Field(min_length=1, title=later("Pattern"))
    whole_output: bool = Field(default=False, title=later("Match the whole output"))
    ignore_case: bool = Field(default=False, title=later("Ignore case"))

    @model_validator(mode="after")
    def _check(self) -> Self:
        from evaldesk.metrics.patterns import compile_pattern

        compile_pattern(self.pattern)
        return self


def score(attempt: Attempt, settings: PatternSettings) -> Score:
    from evaldesk.metrics.patterns import compile_pattern, is_found, timeout_reason

    try:
        pattern = compile_pattern(settings.pattern, ignore_case=settings.ignore_case)
        found = is_found(pattern, attempt.output.strip(), whole=settings.whole_output)
    except TimeoutError:
        return Score.error(timeout_reason())
    return Score.of(1) if found else Score.of(0, tr("The output does not match the pattern."))


METRIC = PlainMetric(
    kind="regex",
    version=2,
    title=later("Regular expression"),
    summary=later("The output matches a pattern."),
    needs=(OUTPUT,),
    threshold=1.0,
    is_hard_check=True,
    settings=PatternSettings,
    score=score,
)
