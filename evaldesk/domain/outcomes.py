"""What scoring a case can end in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from math import fsum
from typing import Any, NamedTuple

from evaldesk.domain.cases import Case, Content
from evaldesk.domain.cells import map_text
from evaldesk.domain.i18n import trn
from evaldesk.domain.text import storable


class ScoreState(StrEnum):
    SCORED = "scored"
    ERROR = "error"
    NOT_APPLICABLE = "not_applicable"


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERRORED = "errored"
    UNSCORED = "unscored"


class Score(NamedTuple):
    state: ScoreState
    value: float | None = None
    reason: str = ""
    tally: str | None = None
    """What the metric adds up over a whole run, such as a pair of labels."""
    evidence: Mapping[str, Any] | None = None
    """From a judge: `points`, `exchanges`, and whether the verdict was `cached`."""

    @classmethod
    def of(cls, value: float, reason: str = "", tally: str | None = None) -> Score:
        return cls(ScoreState.SCORED, float(value), reason, tally)

    @classmethod
    def error(cls, reason: str) -> Score:
        return cls(ScoreState.ERROR, None, reason)

    @classmethod
    def not_applicable(cls, reason: str) -> Score:
        return cls(ScoreState.NOT_APPLICABLE, None, reason)


class Generation(NamedTuple):
    """What the app under test gave for one case. `output` is None when it gave, or the dataset holds, none."""

    output: str | None
    error: str | None = None
    latency_ms: float | None = None
    reasoning: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    fields: Mapping[str, Any] | None = None
    """Case fields that the app supplied, such as its retrieval context. They stand in for the dataset's."""

    def supplied_to(self, content: Content) -> Content:
        return content._replace(**self.fields) if self.fields else content


class Repeat(NamedTuple):
    generation: Generation
    scores: Mapping[int, Score]
    """By the metric's position in the run's spec."""


class Job(NamedTuple):
    """A case to evaluate, with what an earlier start of the run saved for it."""

    case: Case
    saved: Mapping[int, Repeat] = {}


def cleaned(generation: Generation, redact: Callable[[str], str]) -> Generation:
    """With no secret, and no character that a database refuses."""

    def clean(text: str) -> str:
        return storable(redact(text))

    output, error, latency_ms, reasoning, input_tokens, output_tokens, cost, fields = generation
    return Generation(
        output and clean(output),
        error and clean(error),
        latency_ms,
        reasoning and clean(reasoning),
        input_tokens,
        output_tokens,
        cost,
        fields and map_text(fields, clean, keys_too=True),
    )


def mean_score(scores: Sequence[Score]) -> Score:
    """A case's score over its repeats. An error in one is not averaged away."""
    if erred := [score for score in scores if score.state is ScoreState.ERROR]:
        return Score.error(erred[0].reason)
    if not (values := [score.value for score in scores if score.value is not None]):
        return Score.not_applicable(scores[0].reason)
    # Rounding keeps three scores of 0.7 from falling short of a threshold of 0.7.
    return Score.of(
        round(fsum(values) / len(values), 12), trn("The mean of {n} repeat.", "The mean of {n} repeats.", len(values))
    )


def verdict_for(scores: Sequence[Score], thresholds: Iterable[float]) -> Verdict:
    """A failed generation makes every score an error."""
    if any(score.state is ScoreState.ERROR for score in scores):
        return Verdict.ERRORED
    met = [
        score.value >= threshold for score, threshold in zip(scores, thresholds, strict=True) if score.value is not None
    ]
    if not met:
        return Verdict.UNSCORED
    return Verdict.PASSED if all(met) else Verdict.FAILED
