"""Runs the metrics that call no model. While an app's calls are being timed, it does so in another process.

On the loop that times the calls, or on a thread that shares its interpreter lock, scoring would count as latency.
"""

import asyncio
import os
import signal
import threading
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from evaldesk.domain.cases import Content
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Generation, Score
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.environment import prepare_process
from evaldesk.metrics.registry import scorer_for
from evaldesk.metrics.scorer import Scorer

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

# Up to this many characters, an instant metric costs less than handing the text over would.
_SHORT_TEXT = 2000
_LOW_PRIORITY = 10
_scorers_of_worker: list[Scorer] = []


class _Request(NamedTuple):
    positions: Sequence[int]
    generation: Generation
    content: Content
    is_timed: bool


class _Waiting(NamedTuple):
    request: _Request
    scores: asyncio.Future[list[Score]]


class RuleScoring:
    """Scores on this loop where that delays nothing, and otherwise in batches in a worker process."""

    def __init__(self, scorers: Sequence[Scorer], *, is_apart: bool) -> None:
        """`is_apart` keeps all but instant scoring off this loop."""
        self._scorers = scorers
        self._is_apart = is_apart
        self._are_instant = all(scorer.is_instant for scorer in scorers if not scorer.uses)
        self._worker: ProcessPoolExecutor | None = None
        self._waiting: list[_Waiting] = []
        self._is_busy = False

    async def score(
        self, positions: Sequence[int], generation: Generation, content: Content, *, is_timed: bool
    ) -> list[Score]:
        """`is_timed` says that the output came from a call."""
        request = _Request(positions, generation, content, is_timed)
        is_short = len(generation.output or "") + len(content.expected_output) <= _SHORT_TEXT
        if not self._is_apart or not positions or (self._are_instant and is_short):
            return _score(self._scorers, request)
        scores: asyncio.Future[list[Score]] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(request, scores))
        self._hand_over()
        return await scores

    def close(self) -> None:
        if self._worker:
            self._worker.kill_workers()
            self._worker = None

    def _hand_over(self) -> None:
        """Send all that has come since the last batch as one, since each hand-over costs more than a score."""
        if self._is_busy or not self._waiting:
            return
        batch = self._waiting
        self._waiting = []
        self._is_busy = True
        self._worker = self._worker or self._start_worker()
        requests = [waiting.request for waiting in batch]
        work = asyncio.get_running_loop().run_in_executor(self._worker, _score_in_worker, requests)
        work.add_done_callback(partial(self._deliver, batch))

    def _deliver(self, batch: list[_Waiting], work: asyncio.Future[list[list[Score]]]) -> None:
        self._is_busy = False
        if work.cancelled() or work.exception():
            # The next batch gets a new process, and these cases can be retried.
            self.close()
            lost = Score.error(tr("The scoring process ended unexpectedly."))
            results = [[lost] * len(waiting.request.positions) for waiting in batch]
        else:
            results = work.result()
        # A case that was cancelled meanwhile is done already.
        for waiting, result in zip(batch, results, strict=True):
            if not waiting.scores.done():
                waiting.scores.set_result(result)
        self._waiting = [waiting for waiting in self._waiting if not waiting.scores.done()]
        self._hand_over()

    def _start_worker(self) -> ProcessPoolExecutor:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        specs = [scorer.frozen_spec() for scorer in self._scorers]
        return ProcessPoolExecutor(1, get_context("spawn"), _prepare_worker, (specs,))


def _score(scorers: Sequence[Scorer], request: _Request) -> list[Score]:
    positions, generation, content, is_timed = request
    return [scorers[position].score(generation, content, is_timed=is_timed) for position in positions]


def _prepare_worker(specs: list[MetricSpec]) -> None:
    # Ctrl-C reaches this process too, and is the run's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(_LOW_PRIORITY)
    threading.Thread(target=_end_with_the_run, daemon=True).start()
    prepare_process()
    _scorers_of_worker.extend(map(scorer_for, specs))


def _end_with_the_run() -> None:
    """End this worker when the run's process ends, also if that is killed and cannot say so."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(0)


def _score_in_worker(requests: list[_Request]) -> list[list[Score]]:
    return [_score(_scorers_of_worker, request) for request in requests]
