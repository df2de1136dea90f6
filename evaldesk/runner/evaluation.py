"""Takes one case through its source and its metrics."""

import asyncio
from collections.abc import Coroutine, Iterable
from dataclasses import dataclass, field
from typing import Any

from evaldesk.clients.calls import Calls
from evaldesk.clients.failures import CallFailed, Reach
from evaldesk.clients.sources import StoredSource, open_source
from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import (
    Generation,
    Job,
    Repeat,
    Score,
    ScoreState,
    Verdict,
    cleaned,
    mean_score,
    verdict_for,
)
from evaldesk.domain.spec import EvalSpec
from evaldesk.domain.text import storable
from evaldesk.metrics.registry import Scorer, scorer_for
from evaldesk.runner.batch import Batch
from evaldesk.runner.ledger import Ledger


@dataclass(slots=True)
class Outcome:
    case_id: int
    repeats: list[Repeat] = field(default_factory=list)
    verdict: Verdict = Verdict.UNSCORED
    ending: Batch = field(default_factory=Batch)
    """The verdict and any errors. Good outputs and scores went to the ledger as they came."""
    failure: CallFailed | None = None
    """The failed call that is likeliest to strike other cases too."""


class Evaluator:
    def __init__(self, spec: EvalSpec, calls: Calls, ledger: Ledger, *, generates: bool = True) -> None:
        """Without `generates`, every output is already saved, so the source's secrets are not needed."""
        self._scorers = [scorer_for(metric) for metric in spec.metrics]
        self.source = open_source(spec, calls) if generates else StoredSource()
        if used := {scorer.uses for scorer in self._scorers if scorer.uses}:
            from evaldesk.metrics.models import Models

            self._models = Models(spec, used, calls, ledger)
        self._ledger, self._redact, self._repeats = ledger, calls.secrets.redact, spec.repeats
        self._thresholds = [scorer.threshold for scorer in self._scorers]
        self._generating = asyncio.Semaphore(spec.concurrency)
        # The dataset's tool calls belong with its stored output. An async agent inherits them, as on Confident AI.
        self._inherits_tools = not spec.source or spec.is_async

    async def evaluate(self, job: Job) -> Outcome:
        """Raises `CallFailed` only for a failure that would strike every case."""
        outcome, is_unstable = Outcome(job.case.id), None
        outcome.repeats = await together(self._repeat(job, number, outcome) for number in range(self._repeats))
        by_repeat = [[repeat.scores[position] for position in range(len(self._scorers))] for repeat in outcome.repeats]
        scores = by_repeat[0]
        if self._repeats > 1:
            scores = [mean_score(each) for each in zip(*by_repeat, strict=True)]
            outcome.ending.scores += [(outcome.case_id, 0, position, score) for position, score in enumerate(scores)]
            is_unstable = {Verdict.PASSED, Verdict.FAILED} <= {
                verdict_for(each, self._thresholds) for each in by_repeat
            }
        outcome.verdict = verdict_for(scores, self._thresholds)
        outcome.ending.verdicts.append((outcome.case_id, outcome.verdict, is_unstable))
        return outcome

    async def _repeat(self, job: Job, number: int, outcome: Outcome) -> Repeat:
        content = job.case.content
        if saved := job.saved.get(number):
            generation, scores = saved.generation, dict(saved.scores)
        else:
            generation, scores = await self._generate(content, outcome), {}
            batch = self._ledger.batch if generation.error is None else outcome.ending
            batch.outputs.append((outcome.case_id, number, generation))
        if content.tools_called and not self._inherits_tools:
            content = content._replace(tools_called=())
        content = generation.supplied_to(content)

        def keep(position: int, score: Score) -> None:
            scores[position] = score = score._replace(reason=storable(score.reason)) if score.reason else score
            batch = outcome.ending if score.state is ScoreState.ERROR else self._ledger.batch
            batch.scores.append((outcome.case_id, number + (self._repeats > 1), position, score))

        async def assess(position: int, scorer: Scorer) -> None:
            try:
                keep(position, await scorer.assess(generation, content, self._models))
            except CallFailed as failure:
                keep(position, Score.error(_noted(failure, outcome)))

        unscored = [(position, scorer) for position, scorer in enumerate(self._scorers) if position not in scores]
        for position, scorer in unscored:
            if not scorer.uses:
                keep(position, scorer.score(generation, content))
        await together(assess(position, scorer) for position, scorer in unscored if scorer.uses)
        return Repeat(generation, scores)

    async def _generate(self, content: Content, outcome: Outcome) -> Generation:
        try:
            async with self._generating:
                generation = await self.source.generate(content)
        except CallFailed as failure:
            generation = Generation(None, error=_noted(failure, outcome))
        # Before scoring, so that a key which the app echoes reaches neither a file nor the judge.
        return cleaned(generation, self._redact)


async def together[T](work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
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
    if failure.reach is Reach.ALL:
        raise failure
    if not outcome.failure or failure.reach > outcome.failure.reach:
        outcome.failure = failure
    return str(failure)
