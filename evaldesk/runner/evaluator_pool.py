"""What the evaluators of one job share, so that more variants mean no more calls at once, and no more processes."""

import asyncio
from collections.abc import Sequence

from evaldesk.metrics.scorer import Scorer
from evaldesk.runner.rule_scoring import RuleScoring


class EvaluatorPool:
    """Close it when the work is over."""

    def __init__(self, concurrency: int, *, scores_apart: bool) -> None:
        """With `scores_apart`, rules score in another process."""
        self.concurrency = concurrency
        self.generating = asyncio.Semaphore(concurrency)
        self._scores_apart = scores_apart
        self._rules_by_metrics: dict[str, RuleScoring] = {}

    def rules_for(self, scorers: Sequence[Scorer]) -> RuleScoring:
        metrics = repr([scorer.frozen_spec() for scorer in scorers])
        return self._rules_by_metrics.setdefault(metrics, RuleScoring(scorers, is_apart=self._scores_apart))

    def close(self) -> None:
        for rules in self._rules_by_metrics.values():
            rules.close()
