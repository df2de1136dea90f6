from pydantic import Field

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import Attempt, PlainMetric, Settings


class LatencySettings(Settings):
    max_seconds: float = Field(default=5, gt=0, title=later("Most seconds"))


def score(attempt: Attempt, settings: LatencySettings) -> Score:
    latency_ms = attempt.generation.latency_ms
    if latency_ms is None and attempt.is_timed:
        return Score.unsure(tr("The time is unknown: the computer slept, or nothing was listening for the result."))
    if latency_ms is None:
        return Score.not_applicable(tr("No latency was measured."))
    seconds = latency_ms / 1000
    reason = tr("It took {seconds:.2f} s; the limit is {limit:g} s.", seconds=seconds, limit=settings.max_seconds)
    return Score.of(seconds <= settings.max_seconds, reason)


METRIC = PlainMetric(
    kind="latency",
    version=2,
    title=later("Latency"),
    summary=later("The app answered in time. Waiting for a rate limit does not count."),
    needs=(),
    threshold=1.0,
    is_hard_check=True,
    settings=LatencySettings,
    score=score,
    is_instant=True,
)
