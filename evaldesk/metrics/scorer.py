"""A metric with its settings, and what every metric has in common: missing fields, several references, strictness."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from evaldesk.clients.http.failures import CallFailed
from evaldesk.domain.case_fields import TOOL_FIELDS
from evaldesk.domain.cases import Content, field_label
from evaldesk.domain.errors import StorageError
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import FailureCause, Generation, Grader, Score, ScoreState
from evaldesk.domain.references import references_of
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.domain.spec.model_roles import JUDGE, MODEL_ROLES
from evaldesk.domain.text.reasoning import split_reasoning
from evaldesk.domain.tool_calls import NoCalls
from evaldesk.environment import log_crash
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, Metric, ModelMetric, PlainMetric, Settings
from evaldesk.metrics.reading.declines import is_decline

if TYPE_CHECKING:
    from evaldesk.metrics.models import Models

_FROM_THE_APP = ("retrieval_context", "tools_called")
# The same bug would otherwise be logged for every case.
_logged: set[tuple[str, type]] = set()


@dataclass(frozen=True)
class Scorer:
    """One metric of a spec, ready to score."""

    name: str
    threshold: float
    strict: bool
    informs: bool
    metric: Metric[Any]
    settings: Settings

    @cached_property
    def needs(self) -> tuple[str, ...]:
        return self.metric.needs + self.settings.further_needs()

    @cached_property
    def uses(self) -> str | None:
        """The role of the model that it cannot do without."""
        return self.metric.uses if isinstance(self.metric, ModelMetric) else None

    @property
    def may_appeal(self) -> bool:
        return isinstance(self.metric, PlainMetric) and self.metric.appeal is not None

    @property
    def is_instant(self) -> bool:
        return isinstance(self.metric, PlainMetric) and self.metric.is_instant

    def frozen_spec(self) -> MetricSpec:
        """The entry with its defaults written out, so that a later default cannot change a run."""
        return MetricSpec(
            kind=self.metric.kind,
            name=self.name,
            threshold=self.threshold,
            strict=self.strict,
            informational=self.informs,
            version=self.metric.version,
            **self.settings.model_dump(by_alias=True, exclude_none=True),
        )

    def score(self, generation: Generation, content: Content, *, is_timed: bool = False) -> Score:
        """Score by rules. `content` includes the fields that the app supplied."""
        assert isinstance(self.metric, PlainMetric)
        try:
            attempt = self._attempt(generation, content, is_timed)
            return self._finished(
                self._score_if_unreadable(attempt) or self._best(self.metric, attempt), attempt, Grader.RULES
            )
        except Exception as error:
            return self._as_error(error)

    async def assess(self, generation: Generation, content: Content, models: Models) -> Score:
        """Score with a model, or appeal to the judge. Raises `CallFailed`."""
        metric = self.metric
        ask = metric.assess if isinstance(metric, ModelMetric) else getattr(metric, "appeal", None)
        assert ask
        try:
            attempt = self._attempt(generation, content, is_timed=False)
            if score := self._score_if_unreadable(attempt):
                return self._finished(score, attempt, Grader.RULES)
            return self._finished(
                await ask(attempt, self.settings, models), attempt, MODEL_ROLES[self.uses or JUDGE].grader
            )
        except CallFailed, StorageError:
            raise
        except Exception as error:
            return self._as_error(error)

    def _attempt(self, generation: Generation, content: Content, is_timed: bool) -> Attempt:
        output = generation.output or ""
        # A reference may itself hold reasoning, and an output that is identical to it must match.
        if output != content.expected_output:
            output, _ = split_reasoning(output)
        if content.accepted_outputs and not content.expected_output.strip():
            content = content._replace(expected_output=content.accepted_outputs[0])
        return Attempt(output, content, generation, self.strict, is_timed)

    def _best(self, metric: PlainMetric[Any], attempt: Attempt) -> Score:
        """The best score against any of the case's right answers."""
        case = attempt.case
        # A reference with a bracket may be a list of answers.
        has_one_reference = not case.accepted_outputs and "[" not in case.expected_output
        if has_one_reference or metric.takes_all_references or REFERENCE not in metric.needs:
            return metric.score(attempt, self.settings)
        return max(self._each_reference(metric, attempt), key=_merit)

    def _each_reference(self, metric: PlainMetric[Any], attempt: Attempt) -> Iterator[Score]:
        case = attempt.case
        for reference in dict.fromkeys([*references_of(case), case.expected_output]):
            alone = case._replace(expected_output=reference, accepted_outputs=(), reference_form="")
            yield metric.score(attempt._replace(case=alone), self.settings)

    def _score_if_unreadable(self, attempt: Attempt) -> Score | None:
        """The score of an output that the metric cannot look at."""
        generation = attempt.generation
        left_empty = None
        if generation.error is not None:
            return Score.error(tr("Not scored, because the call went wrong."))
        for key in self.needs:
            if key == OUTPUT and generation.output is None:
                return Score.not_applicable(tr("The case has no stored output."))
            value = attempt.output if key == OUTPUT else attempt.case.field(key)
            if _is_filled(value):
                continue
            is_from_app = key == OUTPUT or (key in _FROM_THE_APP and key in (generation.fields or ()))
            if not is_from_app and not isinstance(value, NoCalls):
                return Score.not_applicable(tr("The case's field “{field}” is empty.", field=field_label(key)))
            left_empty = key
        if left_empty is None or self.metric.scores_empty:
            return None
        if left_empty == OUTPUT:
            return Score.of(0, tr("The output is empty."))
        if left_empty in TOOL_FIELDS and isinstance(attempt.case.expected_tools, NoCalls):
            return Score.not_applicable(tr("The case expects no tool call."))
        return Score.of(0, tr("The app returned nothing for “{field}”.", field=field_label(left_empty)))

    def _finished(self, score: Score, attempt: Attempt, grader: Grader) -> Score:
        """The score, checked, made all or nothing if the metric is strict, and with its grader and its cause."""
        value = score.value
        if value is not None and not 0 <= value <= 1:
            raise ValueError(f"the score {value} is not from 0 to 1")
        if score.state in (ScoreState.ERROR, ScoreState.NOT_APPLICABLE):
            return score
        if self.strict and value is not None and value < 1:
            value = 0.0
        has_failed = value is not None and value < self.threshold
        cause = (self._plain_cause(attempt) or score.cause) if has_failed else None
        return score._replace(value=value, grader=score.grader or grader, cause=cause)

    def _plain_cause(self, attempt: Attempt) -> FailureCause | None:
        """A cause that explains a failure on any metric of the output's quality."""
        if self.informs or self.metric.is_hard_check or OUTPUT not in self.needs:
            return None
        if not attempt.output.strip():
            return FailureCause.EMPTY
        has_declined = is_decline(attempt.output) and not is_decline(attempt.case.expected_output)
        return FailureCause.DECLINED if has_declined else None

    def _as_error(self, error: Exception) -> Score:
        """A bug in a metric becomes that case's error, so that it does not end the run."""
        if (self.metric.kind, type(error)) not in _logged:
            _logged.add((self.metric.kind, type(error)))
            log_crash(error)
        return Score.error(f"{type(error).__name__}: {error}")


def _is_filled(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value.strip())
    return any(not isinstance(item, str) or item.strip() for item in value or ())


def _merit(score: Score) -> tuple[bool, bool, float]:
    """Ranks a perfect score first, then an unsure one, then the others by value, and last those with none."""
    return score.value == 1, score.state is ScoreState.UNSURE, -1 if score.value is None else score.value
