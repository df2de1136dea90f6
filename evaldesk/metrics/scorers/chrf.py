from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.normalization import composed
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.overlap import as_tally, summed_tallies


@cache
def _chrf() -> Any:
    from sacrebleu.metrics.chrf import CHRF

    return CHRF()


def score(attempt: Attempt, settings: Settings) -> Score:
    # sacreBLEU has no public way to the counts that the corpus figure adds up.
    (counts,) = _chrf()._extract_corpus_statistics(
        [composed(attempt.plain_output)], [[composed(attempt.plain_reference)]]
    )
    return Score.of(_value(counts), tally=as_tally(counts))


def overall(tallies: Mapping[str, int]) -> dict[str, Any]:
    return {"corpus": _value(summed_tallies(tallies))}


def _value(counts: Sequence[int]) -> float:
    return round(float(_chrf()._compute_score_from_stats(counts).score) / 100, 12)


METRIC = PlainMetric(
    kind="chrf",
    version=2,
    title=later("chrF"),
    summary=later("Shared runs of up to six characters. Suits Korean and other languages with many endings."),
    needs=(OUTPUT, REFERENCE),
    threshold=0.5,
    settings=Settings,
    score=score,
    measures_wording=True,
    scores_empty=True,
    overall=overall,
)
