"""Takes one case through its source and its metrics."""

from collections.abc import Sequence

from evaldesk.clients.failures import CallFailed
from evaldesk.clients.secrets import Secrets
from evaldesk.clients.sources import open_source
from evaldesk.domain.cases import Case
from evaldesk.domain.outcomes import CaseResult, Generation, verdict_for
from evaldesk.domain.text import storable
from evaldesk.metrics.registry import Scorer


class Evaluator:
    def __init__(self, secrets: Secrets, scorers: Sequence[Scorer]) -> None:
        self._source = open_source(secrets)
        self._redact = secrets.redact
        self._scorers = scorers
        self._thresholds = [scorer.threshold for scorer in scorers]

    async def evaluate(self, case: Case) -> CaseResult:
        """Raises `CallFailed` only for a failure that would strike every case."""
        try:
            generation = await self._source.generate(case.content)
        except CallFailed as failure:
            if failure.blocks_run:
                raise
            generation = Generation(None, error=str(failure))
        scores = [scorer.score(generation, case.content) for scorer in self._scorers]
        verdict = verdict_for(generation, scores, self._thresholds)
        output, error, latency_ms, reasoning, *tokens = generation
        kept = Generation(self._clean(output), self._clean(error), latency_ms, self._clean(reasoning), *tokens)
        scores = [score._replace(reason=self._clean(score.reason) or "") if score.reason else score for score in scores]
        return CaseResult(case.id, kept, scores, verdict)

    async def close(self) -> None:
        await self._source.close()

    def _clean(self, text: str | None) -> str | None:
        return text and storable(self._redact(text))
