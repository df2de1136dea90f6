"""Takes one case through its source and its metrics."""

import asyncio
from collections.abc import Coroutine, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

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
from evaldesk.metrics.registry import deciding_thresholds, scorer_for
from evaldesk.runner.batch import Batch
from evaldesk.runner.rule_scoring import RuleScoring
from evaldesk.runner.write_buffer import WriteBuffer


@dataclass(slots=True)
class Outcome:
    case_id: int
    repeats: list[Repeat] = field(default_factory=list)
    verdict: Verdict = Verdict.UNSCORED
    ending: Batch = field(default_factory=Batch)
    """The verdict and any errors. Good outputs and scores went to the ledger as they came."""
    failure: CallFailed | None = None
    """The failed call that is likeliest to strike other cases too."""


class CaseEvaluator:
    """Close it when the work is over."""

    def __init__(
        self,
        spec: EvalSpec,
        calls: CallSession,
        ledger: WriteBuffer,
        *,
        generates: bool = True,
        scores_apart: bool = False,
    ) -> None:
        """Without `generates`, every output is already saved, so the source's secrets are not needed.

        With `scores_apart`, rules score in another process even where no call is timed.
        """
        self._scorers = [scorer_for(metric) for metric in spec.metrics]
        self.source = open_source(spec, calls) if generates else StoredSource()
        self._appeals = [bool(spec.judge) and scorer.may_appeal for scorer in self._scorers]
        used = {scorer.uses for scorer in self._scorers if scorer.uses} | ({"judge"} if any(self._appeals) else set())
        if used:
            from evaldesk.metrics.models import Models

            self._models = Models(spec, used, calls, ledger)
        is_timed = spec.source is not None
        calls.times_an_app = is_timed and generates
        self._give_way = calls.give_way
        self._rules = RuleScoring(self._scorers, is_timed=is_timed, is_apart=scores_apart or calls.times_an_app)
        self._ledger, self._secrets, self._repeats = ledger, calls.secrets, spec.repeats
        self._texts_of_metrics = texts_in([metric.model_dump() for metric in spec.metrics])
        self._deciding = deciding_thresholds(self._scorers)
        self._generating = asyncio.Semaphore(spec.concurrency)
        # The dataset's tool calls belong with its stored output. An async agent inherits them, as on Confident AI.
        self._inherits_tools = not spec.source or spec.is_async

    async def evaluate(self, job: PendingCase) -> Outcome:
        """Raises `CallFailed` only for a failure that would strike every case."""
        outcome = Outcome(job.case.id)
        outcome.repeats = await gather_or_cancel(self._repeat(job, number, outcome) for number in range(self._repeats))
        if self._repeats > 1:
            for position, scorer in enumerate(self._scorers):
                mean = mean_score([repeat.scores[position] for repeat in outcome.repeats], scorer.threshold)
                outcome.ending.scores.append((outcome.case_id, 0, position, mean))
        verdicts = [
            Verdict.ERRORED if repeat.generation.error is not None else verdict_for(repeat.scores, self._deciding)
            for repeat in outcome.repeats
        ]
        has_error = any(
            score.state is ScoreState.ERROR for repeat in outcome.repeats for score in repeat.scores.values()
        )
        result = CaseResult.of(verdicts, has_error=has_error)
        outcome.verdict = result.verdict
        outcome.ending.verdicts.append((outcome.case_id, result))
        return outcome

    async def warm_up(self, content: Content) -> None:
        """Load what the rules need, so that the first case takes no longer than the others."""
        positions = [position for position, scorer in enumerate(self._scorers) if not scorer.uses]
        await self._rules.score(positions, Generation(content.input), content)

    def close(self) -> None:
        self._rules.close()

    async def _repeat(self, job: PendingCase, number: int, outcome: Outcome) -> Repeat:
        content = job.case.content
        if saved := job.saved.get(number):
            generation, scores = saved.generation, dict(saved.scores)
            as_it_came = generation
        else:
            as_it_came, scores = await self._generate(content, outcome), {}
            # Before scoring, so that a key which the app echoes reaches neither a file nor the judge.
            generation = cleaned(as_it_came, self._secrets.sparing(partial(self._open_texts, content)))
            batch = self._ledger.batch if generation.error is None else outcome.ending
            batch.outputs.append((outcome.case_id, number, generation))
        if content.tools_called and not self._inherits_tools:
            content = content._replace(tools_called=())

        def keep(position: int, score: Score) -> None:
            scores[position] = score = score._replace(reason=storable(score.reason)) if score.reason else score
            batch = outcome.ending if score.state is ScoreState.ERROR else self._ledger.batch
            batch.scores.append((outcome.case_id, number + (self._repeats > 1), position, score))

        async def assess(position: int) -> None:
            await self._give_way()
            try:
                keep(
                    position,
                    await self._scorers[position].assess(generation, generation.supplied_to(content), self._models),
                )
            except CallFailed as failure:
                keep(position, Score.error(_noted(failure, outcome)))

        unscored = [position for position in range(len(self._scorers)) if position not in scores]
        by_rules = [position for position in unscored if not self._scorers[position].uses]
        by_models = [position for position in unscored if self._scorers[position].uses]
        for position, score in zip(
            by_rules, await self._by_rules(by_rules, generation, as_it_came, content), strict=True
        ):
            if score.is_tentative and self._appeals[position]:
                by_models.append(position)
            else:
                keep(position, score)
        await gather_or_cancel(map(assess, by_models))
        return Repeat(generation, scores)

    async def _by_rules(
        self, positions: list[int], generation: Generation, as_it_came: Generation, content: Content
    ) -> list[Score]:
        """Hiding a secret changes no verdict. A reason may quote the output, so it comes from the hidden one."""
        scores = await self._rules.score(positions, generation, generation.supplied_to(content))
        if generation == as_it_came or generation == (as_it_came := cleaned(as_it_came, str)):
            return scores
        true_scores = await self._rules.score(positions, as_it_came, as_it_came.supplied_to(content))
        reason = tr("The output was scored as it came. A secret in it is hidden here.")
        return [
            score if score[:2] == true[:2] else true._replace(reason=reason, tally=score.tally, evidence=None)
            for score, true in zip(scores, true_scores, strict=True)
        ]

    def _open_texts(self, content: Content) -> list[str]:
        return texts_in(tuple(content)) + self._texts_of_metrics

    async def _generate(self, content: Content, outcome: Outcome) -> Generation:
        try:
            async with self._generating:
                return await self.source.generate(content)
        except CallFailed as failure:
            return Generation(None, error=_noted(failure, outcome))


async def gather_or_cancel[T](work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like `gather`, but the first failure cancels the rest."""
    coroutines = list(work)
    if len(coroutines) < 2:
        return [await coroutines[0]] if coroutines else []
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        return await asyncio.gather(*tasks)
    except BaseException:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise


def _noted(failure: CallFailed, outcome: Outcome) -> str:
    if failure.reach is FailureScope.ALL:
        raise failure
    if not outcome.failure or failure.reach > outcome.failure.reach:
        outcome.failure = failure
    return str(failure)
