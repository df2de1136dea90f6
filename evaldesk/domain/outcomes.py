"""What scoring a case can end in."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple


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

    @classmethod
    def of(cls, value: float, reason: str = "") -> "Score":
        return cls(ScoreState.SCORED, float(value), reason)

    @classmethod
    def error(cls, reason: str) -> "Score":
        return cls(ScoreState.ERROR, None, reason)

    @classmethod
    def not_applicable(cls, reason: str) -> "Score":
        return cls(ScoreState.NOT_APPLICABLE, None, reason)


class Generation(NamedTuple):
    """What the app under test gave for one case. `output` is None when it gave, or the dataset holds, none."""

    output: str | None
    error: str | None = None
    latency_ms: float | None = None
    reasoning: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


class CaseResult(NamedTuple):
    case_id: int
    generation: Generation
    scores: Sequence[Score]
    verdict: Verdict


def verdict_for(generation: Generation, scores: Sequence[Score], thresholds: Iterable[float]) -> Verdict:
    if generation.error is not None or any(score.state is ScoreState.ERROR for score in scores):
        return Verdict.ERRORED
    met = [
        score.value >= threshold for score, threshold in zip(scores, thresholds, strict=True) if score.value is not None
    ]
    if not met:
        return Verdict.UNSCORED
    return Verdict.PASSED if all(met) else Verdict.FAILED
