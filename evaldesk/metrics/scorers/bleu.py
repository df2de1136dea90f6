from collections.abc import Mapping
from functools import cache
from typing import Any

from evaldesk.domain.i18n import later
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.tokens import with_spaced_syllables
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.overlap import as_tally, summed_tallies

_LONGEST_NGRAM = 4


@cache
def _bleu() -> Any:
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(effective_order=True)


def score(attempt: Attempt, settings: Settings) -> Score:
    output = with_spaced_syllables(attempt.plain_output)
    reference = with_spaced_syllables(attempt.plain_reference)
    result = _bleu().sentence_score(output, [reference])
    tally = as_tally([*result.counts, *result.totals, result.sys_len, result.ref_len])
    return Score.of(round(result.score / 100, 12), tally=tally)


def overall(tallies: Mapping[str, int]) -> dict[str, Any]:
    """Corpus BLEU, which comes from the summed counts and is not the mean of the cases' scores."""
    *ngram_counts, output_length, reference_length = summed_tallies(tallies)
    shared = ngram_counts[:_LONGEST_NGRAM]
    in_outputs = ngram_counts[_LONGEST_NGRAM:]
    result = _bleu().compute_bleu(shared, in_outputs, output_length, reference_length, smooth_method="exp")
    return {"corpus": round(result.score / 100, 12)}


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
