"""The tables of a leaderboard, which the window and the command line share."""

from collections.abc import Sequence
from typing import NamedTuple

from evaldesk.domain.comparisons import Conclusion
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.pairwise import PairwiseResult, Preference
from evaldesk.domain.rankings import Leaderboard, Standing
from evaldesk.presentation import ranking_wording as wording
from evaldesk.presentation.tones import Tone, TonedText
from evaldesk.presentation.wording import status_text

type Cell = str | TonedText

_PREFERENCE_VERDICTS = {
    Conclusion.BETTER: (later("Preferred"), Tone.GOOD),
    Conclusion.WORSE: (later("Baseline preferred"), Tone.BAD),
    Conclusion.EQUIVALENT: (later("Equivalent"), Tone.MUTED),
    Conclusion.INCONCLUSIVE: (later("Cannot tell yet"), Tone.MUTED),
}


class Rows(NamedTuple):
    headers: list[str]
    rows: list[list[Cell]]


def standing_rows(board: Leaderboard) -> Rows:
    """A row for each variant, best first. Cost, latency and the note have a column only if some variant has one."""
    standings = board.standings
    expenses = [board.expenses[standing.position] for standing in standings]
    columns: dict[str, Sequence[Cell]] = {
        tr("Rank"): [wording.rank_text(board, standing) for standing in standings],
        tr("Variant"): [board.runs[standing.position].name for standing in standings],
        tr("Pass rate"): [wording.standing_rate_text(standing) for standing in standings],
        tr("95% interval"): [TonedText(wording.standing_interval_text(each), Tone.MUTED) for each in standings],
        tr("Gap"): [TonedText(wording.gap_text(standing.gap), Tone.MUTED) for standing in standings],
        tr("Cases"): [TonedText(f"{standing.cases:,}", Tone.MUTED) for standing in standings],
    }
    if any(expense.cost is not None for expense in expenses):
        title = tr("Cost per {count:,}", count=wording.COSTED_OUTPUTS)
        columns[title] = [wording.output_cost_text(expense.cost) for expense in expenses]
    if any(expense.latency_ms is not None for expense in expenses):
        columns[tr("Latency")] = [wording.output_latency_text(expense.latency_ms) for expense in expenses]
    notes = [_note(board, standing) for standing in standings]
    if any(notes):
        columns[tr("Note")] = notes
    return Rows(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])


def _note(board: Leaderboard, standing: Standing) -> Cell:
    status = board.runs[standing.position].status
    if standing.position == board.variant_to_ship:
        return TonedText(tr("Ship"), Tone.GOOD)
    return "" if status is JobStatus.COMPLETED else status_text(status)


def pairwise_rows(results: Sequence[PairwiseResult]) -> Rows:
    """A row for each run that was judged against the baseline."""
    headers = [tr("Variant"), tr("Wins"), tr("Losses"), tr("Ties"), tr("Flipped"), tr("Longer won"), tr("Result")]
    return Rows(headers, list(map(_pairwise_row, results)))


def _pairwise_row(result: PairwiseResult) -> list[Cell]:
    counts = result.counts
    status = result.judging.job.status
    title, tone = _PREFERENCE_VERDICTS[result.conclusion]
    return [
        result.b_name,
        *(f"{count:,}" for count in (counts.count(Preference.B), counts.count(Preference.A), counts.ties)),
        *("–" if rate is None else f"{rate:.0%}" for rate in (counts.flip_rate, counts.longer_win_rate)),
        TonedText(tr(title), tone) if status is JobStatus.COMPLETED else status_text(status),
    ]
