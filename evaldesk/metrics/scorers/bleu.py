from collections.abc import Mapping
from functools import cache
from typing import Any

from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.tokens import with_spaced_syllables
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.overlap import as_tally, summed_tallies


@cache
def _bleu() -> Any:
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(effective_order=True)


def score(attempt: Attempt, settings: Settings) -> Score:
    found = _bleu().sentence_score(
        with_spaced_syllables(attempt.plain_output), [with_spaced_syllables(attempt.plain_reference)]
    )
    return Score.of(
        round(found.score / 100, 12), tally=as_tally([*found.counts, *found.totals, found.sys_len, found.ref_len])
    )


def overall(tallies: Mapping[str, int]) -> dict[str, Any]:
    sums = summed_tallies(tallies)
    return {"corpus": round(_bleu().compute_bleu(sums[:4], sums[4:8], *sums[8:], smooth_method="exp").score / 100, 12)}


METRIC = PlainMetric(
    kind="bleu",
    version=2,
    title=later("BLEU"),
    summary=later("Shared phrases of up to four words, as translations are usually scored."),
    needs=(OUTPUT, REFERENCE),
    threshold=0.3,
    settings=Settings,
    score=score,
    measures_wording=True,
    scores_empty=True,
    overall=overall,
)
