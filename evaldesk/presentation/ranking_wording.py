"""How a leaderboard reads."""

from math import ceil

from evaldesk.domain.i18n import later, tr, trn
from evaldesk.domain.intervals import Estimate
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.rankings import Advice, AdviceCause, Leaderboard, Standing
from evaldesk.presentation.grade_wording import graded_in_runs_text
from evaldesk.presentation.pairwise_wording import pairwise_warning_texts, preferences_text
from evaldesk.presentation.review_wording import disagreement_text
from evaldesk.presentation.tones import Tone
from evaldesk.presentation.wording import cost_text, latency_text, names_text, rate_text, rough_count, titles_text

COSTED_OUTPUTS = 1000
"""A cost is shown for this many outputs, since that of one has too many zeros to read."""
_FRACTIONS = {
    1 / 2: later("half the cost"),
    1 / 3: later("a third of the cost"),
    1 / 4: later("a quarter of the cost"),
    1 / 5: later("a fifth of the cost"),
    1 / 10: later("a tenth of the cost"),
}
# A share of the cost goes by the name of a fraction if it is within this part of it.
_NEAR_A_FRACTION = 0.05
# Rounding keeps a gap of exactly 3 points from reading as 4.
_POINT_DECIMALS = 6
_DASH = "–"


def advice_text(board: Leaderboard) -> str:
    """The first sentence of a leaderboard."""
    if board.goes_by_preferences:
        return preferences_text(board.pairwise)
    return _pass_rates_text(board)


def advice_tone(board: Leaderboard) -> Tone:
    return Tone.PLAIN if board.variant_to_ship is None else Tone.GOOD


def second_finding_text(board: Leaderboard) -> str:
    """Where there are both pass rates and preferences: what the first sentence left out. Otherwise it is empty."""
    if not board.pairwise or board.advice.cause in (AdviceCause.NOTHING_SCORED, AdviceCause.UNFINISHED):
        return ""
    return _pass_rates_text(board) if board.goes_by_preferences else preferences_text(board.pairwise)


def _pass_rates_text(board: Leaderboard) -> str:
    advice = board.advice
    names = [board.runs[position].name for position in advice.variants]
    match advice.cause:
        case AdviceCause.BEST | AdviceCause.CHEAPER:
            return _winner_text(board, advice, names[0])
        case AdviceCause.EQUIVALENT:
            return tr("{names} pass equally often, {margin}.", names=names_text(names), margin=_margin_text(advice.gap))
        case AdviceCause.TOO_FEW_CASES:
            return tr(
                "{names} cannot be told apart; about {count:,} more cases would settle it.",
                names=names_text(names),
                count=_roughly(advice.cases),
            )
        case AdviceCause.UNSURE_CASES:
            return trn(
                "{names} cannot be told apart while {n} case is unsure.",
                "{names} cannot be told apart while {n} cases are unsure.",
                advice.cases,
                names=names_text(names),
            )
        case AdviceCause.MISSING_VERDICTS:
            return trn(
                "{names} cannot be told apart while {n} case has an error or no score.",
                "{names} cannot be told apart while {n} cases have errors or no score.",
                advice.cases,
                names=names_text(names),
            )
        case AdviceCause.NO_COMMON_CASES:
            return tr("These runs have no cases in common.")
        case AdviceCause.SCORED_DIFFERENTLY:
            metrics = titles_text(*board.unfair_metrics)
            return tr("Cannot tell yet: the runs were not scored alike ({metrics}).", metrics=metrics)
        case AdviceCause.SCORED_UNEVENLY:
            return tr(
                "Cannot tell yet: these metrics applied in one run and not in the other: {metrics}.",
                metrics=titles_text(*board.unfair_metrics),
            )
        case AdviceCause.NOTHING_SCORED:
            return tr("No case passed or failed, so there is nothing to rank by.")
        case AdviceCause.NEARLY_NOTHING_PASSED:
            return tr("Nearly nothing passed in any variant. Check the references and the metrics before choosing.")
        case AdviceCause.ONE_VARIANT:
            return tr("Only one variant is left, so there is nothing to rank.")
        case AdviceCause.UNFINISHED:
            return tr("Cannot tell yet: not every variant has finished.")


def _winner_text(board: Leaderboard, advice: Advice, name: str) -> str:
    assert advice.rival is not None
    rival = board.runs[advice.rival].name
    is_cheaper = advice.cause is AdviceCause.CHEAPER
    if board.measures_only_wording and not is_cheaper:
        return tr("“{name}” is closest to the references' wording, which does not show that it is better.", name=name)
    if board.variant_to_ship is None and not is_cheaper:
        return tr("“{name}” passes most often, ahead of “{rival}”.", name=name, rival=rival)
    if not is_cheaper and board.runs[advice.rival].status is JobStatus.DROPPED:
        # The gap at which a variant was dropped tends to overstate the real one.
        return tr("Ship “{name}”: it is clearly ahead of every other variant.", name=name)
    if not is_cheaper:
        points = f"{advice.gap * 100:.1f}".removesuffix(".0")
        if any(run.unsure or run.errored or run.unscored for run in board.runs):
            points = tr("at least {points}", points=points)
        return tr(
            "Ship “{name}”: it is {points} points ahead of the next, “{rival}”.", name=name, points=points, rival=rival
        )
    words = {"name": name, "rival": rival, "margin": _margin_text(advice.gap), "cost": _share_text(advice.cost_share)}
    if board.variant_to_ship is None:
        return tr("“{name}” passes as often as “{rival}” {margin}, at {cost}.", **words)
    return tr("Ship “{name}”: as good as “{rival}” {margin}, at {cost}.", **words)


def _margin_text(gap: float) -> str:
    return trn("within {n} point", "within {n} points", max(1, ceil(round(gap * 100, _POINT_DECIMALS))))


def _share_text(share: float) -> str:
    if not share:
        return tr("no cost")
    for fraction, words in _FRACTIONS.items():
        if abs(share - fraction) <= fraction * _NEAR_A_FRACTION:
            return tr(words)
    return tr("{percent}% of the cost", percent=max(1, round(share * 100)))


def _roughly(count: int) -> int:
    """A count to two figures, since it is only an estimate."""
    return int(float(f"{rough_count(count):.2g}"))


def warning_texts(board: Leaderboard) -> list[str]:
    """What a reader should know before acting on the first sentence."""
    warnings = list(map(disagreement_text, board.disagreements))
    if board.cases and board.cases_left_out:
        warnings.append(
            trn(
                "{n} case is left out, since some run lacks it or saw it differently.",
                "{n} cases are left out, since some run lacks them or saw them differently.",
                board.cases_left_out,
            )
        )
    if with_errors := [run.name for run in board.runs if run.errored]:
        warnings.append(tr("There are errors in {names}, and an error is no pass.", names=names_text(with_errors)))
    fewest_unscored = min(run.unscored for run in board.runs)
    for run in board.runs:
        if run.status is not JobStatus.DROPPED and run.unscored > fewest_unscored:
            warnings.append(
                trn(
                    "“{name}” has no output or no score in {n} case, which is no pass.",
                    "“{name}” has no output or no score in {n} cases, which are no passes.",
                    run.unscored,
                    name=run.name,
                )
            )
    if graded := graded_in_runs_text(board.runs):
        warnings.append(graded)
    for result in board.pairwise:
        warnings += [f"{result.b_name}: {warning}" for warning in pairwise_warning_texts(result.counts)]
    return list(dict.fromkeys(warnings))


def rank_text(board: Leaderboard, standing: Standing) -> str:
    """A shared rank has an equals sign."""
    if not board.has_ranks or standing.rank is None:
        return _DASH
    is_shared = sum(other.rank == standing.rank for other in board.standings) > 1
    return f"={standing.rank}" if is_shared else str(standing.rank)


def standing_rate_text(standing: Standing) -> str:
    return (
        _DASH
        if standing.rank is None or not standing.cases
        else rate_text(standing.pass_rate, standing.highest_pass_rate)
    )


def standing_interval_text(standing: Standing) -> str:
    if standing.rank is None or not standing.cases:
        return _DASH
    return f"{standing.interval.low * 100:.1f}{_DASH}{standing.interval.high:.1%}"


def gap_text(gap: Estimate | None) -> str:
    """The gap to the leader, in points."""
    return _DASH if gap is None else f"{gap.value * 100:+z.1f}".replace("+0.0", "0.0").replace("-", "−")


def output_cost_text(cost: float | None) -> str:
    """The cost of `COSTED_OUTPUTS` outputs."""
    if cost is None:
        return _DASH
    return cost_text(cost * COSTED_OUTPUTS) if cost else "0"


def output_latency_text(milliseconds: float | None) -> str:
    return _DASH if milliseconds is None else latency_text(milliseconds)


def dropped_texts(board: Leaderboard) -> list[str]:
    """When and why each dropped variant was dropped."""
    return [
        tr("“{name}” was dropped.", name=run.name) + f" {run.message}"
        for run in board.runs
        if run.status is JobStatus.DROPPED
    ]


def method_texts() -> list[tuple[str, str]]:
    """How a leaderboard is worked out: titles, each with its text."""
    return [
        (
            tr("Ranks"),
            tr(
                "Each variant is set against the leader, case by case (McNemar's test). It ranks lower only if the "
                "gap is more than chance, allowing for every pair of variants. So of variants that are really equal, "
                "one is put below the leader at most one time in twenty. Unsure and errored cases count in favour of "
                "the one that trails."
            ),
        ),
        (
            tr("Intervals and gaps"),
            tr(
                "An interval is where a variant's pass rate would likely lie on many more such cases. Two intervals "
                "can overlap although one variant is clearly ahead. The gap is in points, on the cases that both the "
                "variant and the leader ran."
            ),
        ),
        (
            tr("Which to ship"),
            tr(
                "The cheapest variant that is very likely within 5 points of the best, or else the one that is ahead "
                "of all others. Costs are those of the outputs, without the judge's."
            ),
        ),
        (
            tr("Dropping"),
            tr(
                "A test that stays valid however often it is looked at follows the cases in a random order. A "
                "dropped variant is compared only on the cases that it ran, where it may look worse than it is."
            ),
        ),
        (
            tr("Pairwise judging"),
            tr(
                "A variant wins a case only if the judge picks it in both orders. Wins are set against losses by "
                "the sign test, allowing for the number of variants."
            ),
        ),
    ]
