"""What scoring a case can end in."""

from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from math import fsum
from typing import Any, NamedTuple

from evaldesk.domain.case_fields import TOOL_FIELDS
from evaldesk.domain.cases import Case, Content
from evaldesk.domain.cells import map_text
from evaldesk.domain.i18n import trn
from evaldesk.domain.text.normalization import storable
from evaldesk.domain.tool_calls import NO_CALLS


class ScoreState(StrEnum):
    SCORED = "scored"
    UNSURE = "unsure"
    """This grader cannot tell, and a better one could."""
    ERROR = "error"
    NOT_APPLICABLE = "not_applicable"


class Verdict(StrEnum):
    """How a case, or one of its outputs, ended."""

    PASSED = "passed"
    FAILED = "failed"
    UNSURE = "unsure"
    ERRORED = "errored"
    UNSCORED = "unscored"


class Grader(StrEnum):
    """Who gave a score."""

    RULES = "rules"
    JUDGE = "judge"
    EMBEDDINGS = "embeddings"


class FailureCause(StrEnum):
    """How an output fell short, as far as rules can tell."""

    EMPTY = "empty"
    DECLINED = "declined"
    ANSWER_MISSING = "answer_missing"
    OTHER_NUMBER = "other_number"
    OTHER_ANSWER = "other_answer"


class Score(NamedTuple):
    """What one metric made of one output."""

    state: ScoreState
    value: float | None = None
    reason: str = ""
    tally: str | None = None
    """What the metric adds up over a whole run, such as a pair of labels."""
    grader: Grader | None = None
    """None where nothing was graded, and in a run that was imported or stored before graders were recorded."""
    cause: FailureCause | None = None
    evidence: Mapping[str, Any] | None = None
    """The `points` behind the score, or the `marks` that rules went by. From a judge also its `exchanges`, and whether
    the reply was `cached`.
    """
    is_tentative: bool = False
    """Rules gave it, and a judge may overturn it. It is not stored."""

    def marking(self, in_output: str = "", in_reference: str = "") -> Score:
        """The score, with the words of the output and of the reference that decided it."""
        marks = {key: text for key, text in (("actual_output", in_output), ("expected_output", in_reference)) if text}
        return self._replace(evidence={"marks": marks}) if marks else self

    @classmethod
    def of(cls, value: float, reason: str = "", tally: str | None = None) -> Score:
        return cls(ScoreState.SCORED, float(value), reason, tally)

    @classmethod
    def unsure(cls, reason: str) -> Score:
        return cls(ScoreState.UNSURE, None, reason, is_tentative=True)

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

    @property
    def is_unpriced(self) -> bool:
        """Whether the call's cost is unknown. One that failed before any token was counted cost nothing."""
        return self.cost is None and (self.error is None or self.input_tokens is not None)

    def supplied_to(self, content: Content) -> Content:
        """The case, with the fields that the app supplied in place of its own."""
        if not self.fields:
            return content
        # Stored as JSON, an app's empty list of calls reads as a blank.
        no_calls = {key: NO_CALLS for key in TOOL_FIELDS if key in self.fields and not self.fields[key]}
        return content._replace(**{**self.fields, **no_calls})


class Repeat(NamedTuple):
    """One of a case's outputs, with its scores."""

    generation: Generation
    scores: Mapping[int, Score]
    """By the metric's position in the run's spec."""


class PendingCase(NamedTuple):
    """A case to evaluate, with what an earlier start of the run saved for it."""

    case: Case
    saved: Mapping[int, Repeat] = {}


def cleaned(generation: Generation, redact: Callable[[str], str]) -> Generation:
    """The generation with no secret, and no character that a database refuses."""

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


class CaseResult(NamedTuple):
    """How a case ended, with what its repeats add to the pass rate."""

    verdict: Verdict
    passed_repeats: int
    failed_repeats: int
    unsure_repeats: int
    has_error: bool
    """Also where the verdict did not need the metric that erred."""

    @classmethod
    def of(cls, verdicts: Sequence[Verdict], *, has_error: bool) -> CaseResult:
        """Sum up the verdicts of a case's repeats."""
        return cls(
            gravest(verdicts),
            verdicts.count(Verdict.PASSED),
            verdicts.count(Verdict.FAILED),
            verdicts.count(Verdict.UNSURE),
            has_error,
        )


_GRAVEST_FIRST = (Verdict.FAILED, Verdict.ERRORED, Verdict.UNSURE, Verdict.PASSED)
_VERDICT_OF_STATE = {
    ScoreState.ERROR: Verdict.ERRORED,
    ScoreState.UNSURE: Verdict.UNSURE,
    ScoreState.NOT_APPLICABLE: Verdict.UNSCORED,
}


def mean_score(scores: Sequence[Score], threshold: float) -> Score:
    """A case's score over its repeats. An error in one is not averaged away, and nor is an unsure score."""
    if erred := [score for score in scores if score.state is ScoreState.ERROR]:
        return Score.error(erred[0].reason)
    values = [score.value for score in scores if score.value is not None]
    unsure = [score for score in scores if score.state is ScoreState.UNSURE]
    if unsure and all(value >= threshold for value in values):
        return Score.unsure(unsure[0].reason)
    if not values:
        return Score.not_applicable(scores[0].reason)
    # Rounding keeps three scores of 0.7 from falling short of a threshold of 0.7.
    return Score.of(
        round(fsum(values) / len(values), 12), trn("The mean of {n} repeat.", "The mean of {n} repeats.", len(values))
    )


def verdict_for(scores: Mapping[int, Score], thresholds: Mapping[int, float]) -> Verdict:
    """The verdict on one output. `thresholds` holds those of the metrics that decide, by position."""
    verdicts = []
    for position, threshold in thresholds.items():
        score = scores[position]
        if score.value is None:
            verdicts.append(_VERDICT_OF_STATE[score.state])
        else:
            verdicts.append(Verdict.PASSED if score.value >= threshold else Verdict.FAILED)
    return gravest(verdicts)


def gravest(verdicts: Sequence[Verdict]) -> Verdict:
    for verdict in _GRAVEST_FIRST:
        if verdict in verdicts:
            return verdict
    return Verdict.UNSCORED
