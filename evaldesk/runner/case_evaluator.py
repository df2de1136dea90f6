"""Takes one case through its source and its metrics."""

from dataclasses import dataclass, field
from functools import partial

from evaldesk.clients.http.budget import Purpose
from evaldesk.clients.http.call_session import CallSession
from evaldesk.clients.http.failures import CallFailed, FailureScope
from evaldesk.clients.sources import StoredSource, open_source
from evaldesk.domain.cases import Content
from evaldesk.domain.cells import texts_in
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import (
    CaseResult,
    Generation,
    PendingCase,
    Repeat,
    Score,
    ScoreState,
    Verdict,
    cleaned,
    mean_score,
    verdict_for,
)
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.domain.text.normalization import storable
from evaldesk.domain.text.privacy import PURGED
from evaldesk.metrics.comparability import roles_used
from evaldesk.metrics.registry import deciding_thresholds, scorer_for
from evaldesk.runner.batch import Batch
from evaldesk.runner.evaluator_pool import EvaluatorPool
from evaldesk.runner.judge_cache import JudgeCache
from evaldesk.runner.workers import gather_or_cancel
from evaldesk.runner.write_buffer import WriteBuffer

# The `repeat` of the scores that stand for a whole case. With several repeats, their own are numbered from 1.
_OF_THE_CASE = 0
_NO_RESULT = CaseResult.of((), has_error=False)


@dataclass(slots=True)
class Outcome:
    """How one case's evaluation went."""

    case_id: int
    repeats: list[Repeat] = field(default_factory=list)
    result: CaseResult = _NO_RESULT
    ending: Batch = field(default_factory=Batch)
    """The verdict and any errors. Good outputs and scores went to the write buffer as they came."""
    failure: CallFailed | None = None
    """The failed call that is likeliest to strike other cases too."""

    def note_failure(self, failure: CallFailed) -> None:
        """Raises it again if it would strike every case."""
        if failure.scope is FailureScope.ALL:
            raise failure
        if not self.failure or failure.scope > self.failure.scope:
            self.failure = failure


class CaseEvaluator:
    """Gets a case's outputs and scores them."""

    def __init__(
        self,
        spec: EvalSpec,
        calls: CallSession,
        buffer: WriteBuffer,
        cache: JudgeCache,
        pool: EvaluatorPool,
        *,
        generates: bool = True,
    ) -> None:
        """Without `generates`, every output is already saved, so the source's secrets are not needed."""
        self._scorers = [scorer_for(metric) for metric in spec.metrics]
        self.source = open_source(spec, calls) if generates else StoredSource(spec.stored_field)
        self.concurrency = pool.concurrency
        self._calls = calls
        self._buffer = buffer
        self._repeats = spec.repeats
        self._appeals = [bool(spec.judge) and scorer.may_appeal for scorer in self._scorers]
        if roles := roles_used(spec):
            from evaldesk.metrics.models import Models

            self._models = Models(spec, roles, calls, cache)
        self._calls_an_app = spec.source is not None and generates
        if self._calls_an_app:
            calls.state.times_an_app = True
        self._score_with_rules = partial(pool.rules_for(self._scorers).score, is_timed=spec.source is not None)
        self._texts_of_metrics = texts_in([metric.model_dump() for metric in spec.metrics])
        self._deciding = deciding_thresholds(self._scorers)
        self._generating = pool.generating
        # An async agent inherits the dataset's tool calls, as on Confident AI.
        self._inherits_tools = spec.has_dataset_tool_calls or spec.is_async
        # Beside an app that reports no cost, a cap on money is meant for the models that score.
        self._may_lack_cost = bool(roles) and spec.connection is not None and spec.connection.cost is None

    async def evaluate(self, pending: PendingCase) -> Outcome:
        """Raises `CallFailed` only for a failure that would strike every case."""
        outcome = Outcome(pending.case.id)
        repeats = (self._evaluate_repeat(pending, number, outcome) for number in range(self._repeats))
        outcome.repeats = await gather_or_cancel(repeats)
        if self._repeats > 1:
            for position, scorer in enumerate(self._scorers):
                mean = mean_score([repeat.scores[position] for repeat in outcome.repeats], scorer.threshold)
                outcome.ending.scores.append((outcome.case_id, _OF_THE_CASE, position, mean))
        verdicts = [
            Verdict.ERRORED if repeat.generation.error is not None else verdict_for(repeat.scores, self._deciding)
            for repeat in outcome.repeats
        ]
        has_error = any(
            score.state is ScoreState.ERROR for repeat in outcome.repeats for score in repeat.scores.values()
        )
        outcome.result = CaseResult.of(verdicts, has_error=has_error)
        outcome.ending.verdicts.append((outcome.case_id, outcome.result))
        return outcome

    async def warm_up(self, content: Content) -> None:
        """Load what the rules need, so that the first case takes no longer than the others."""
        positions = [position for position, scorer in enumerate(self._scorers) if not scorer.uses]
        await self._score_with_rules(positions, Generation(content.input), content)

    async def _evaluate_repeat(self, pending: PendingCase, number: int, outcome: Outcome) -> Repeat:
        content = pending.case.content
        if saved := pending.saved.get(number):
            generation = as_it_came = saved.generation
            scores = dict(saved.scores)
        else:
            as_it_came = await self._generate(content, outcome)
            scores = {}
            # Before scoring, so that a key which the app echoes reaches neither a file nor the judge.
            generation = cleaned(as_it_came, self._calls.secrets.redactor_except(partial(self._open_texts, content)))
            batch = self._buffer.batch if generation.error is None else outcome.ending
            batch.outputs.append((outcome.case_id, number, generation))
        if content.tools_called and not self._inherits_tools:
            content = content._replace(tools_called=())
        row_number = number + 1 if self._repeats > 1 else _OF_THE_CASE

        def keep(position: int, score: Score) -> None:
            if score.reason:
                score = score._replace(reason=storable(score.reason))
            scores[position] = score
            batch = outcome.ending if score.state is ScoreState.ERROR else self._buffer.batch
            batch.scores.append((outcome.case_id, row_number, position, score))

        async def assess(position: int) -> None:
            await self._calls.give_way()
            try:
                score = await self._scorers[position].assess(generation, generation.supplied_to(content), self._models)
            except CallFailed as failure:
                outcome.note_failure(failure)
                score = Score.error(str(failure))
            keep(position, score)

        unscored = [position for position in range(len(self._scorers)) if position not in scores]
        by_rules = [position for position in unscored if not self._scorers[position].uses]
        by_models = [position for position in unscored if self._scorers[position].uses]
        rule_scores = await self._score_by_rules(by_rules, generation, as_it_came, content)
        for position, score in zip(by_rules, rule_scores, strict=True):
            if score.is_tentative and self._appeals[position]:
                by_models.append(position)
            else:
                keep(position, score)
        if by_models:
            await gather_or_cancel(map(assess, by_models))
        return Repeat(generation, scores)

    async def _score_by_rules(
        self, positions: list[int], generation: Generation, as_it_came: Generation, content: Content
    ) -> list[Score]:
        """Hiding a secret changes no verdict. A reason may quote the output, so it comes from the hidden one."""
        scores = await self._score_with_rules(positions, generation, generation.supplied_to(content))
        if generation == as_it_came:
            return scores
        unhidden = cleaned(as_it_came, redact=str)
        if generation == unhidden:
            return scores
        true_scores = await self._score_with_rules(positions, unhidden, unhidden.supplied_to(content))
        reason = tr("The output was scored as it came. A secret in it is hidden here.")
        for position, (hidden, true) in enumerate(zip(scores, true_scores, strict=True)):
            if (hidden.state, hidden.value) != (true.state, true.value):
                scores[position] = true._replace(reason=reason, tally=hidden.tally, evidence=None)
        return scores

    def _open_texts(self, content: Content) -> list[str]:
        """What the workspace shows anyway, and so need not be hidden in an output."""
        return texts_in(tuple(content)) + self._texts_of_metrics

    async def _generate(self, content: Content, outcome: Outcome) -> Generation:
        # The case was purged while its run was paused, and nothing is left to ask.
        if content.input == PURGED:
            return Generation(None)
        try:
            async with self._generating:
                generation = await self.source.generate(content)
        except CallFailed as failure:
            outcome.note_failure(failure)
            return Generation(None, error=str(failure))
        if self._calls_an_app and (generation.cost is not None or generation.is_unpriced):
            self._calls.account.note_cost(Purpose.OUTPUT, generation.cost, may_be_unknown=self._may_lack_cost)
        return generation
