"""Which of the ranked runs to ship, or what it would take to know."""

from collections.abc import Sequence
from math import ceil
from statistics import NormalDist

from evaldesk.analysis.pass_gap import EQUIVALENCE_MARGIN, gap_interval, variance_of
from evaldesk.analysis.ranking import is_ahead, level_for_pairs
from evaldesk.analysis.result_matrix import ResultMatrix
from evaldesk.domain.intervals import Interval
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.rankings import Advice, AdviceCause, Standing

# A smaller saving is within what the lengths of outputs vary by.
_MOST_COST_SHARE = 0.9
# The further cases are to settle it four times out of five.
_POWER = 0.8
_FEWEST_FURTHER_CASES = 10
# Once undecided cases could move a gap by more than this, adding cases would not settle it.
_WIDE_RANGE_OF_GAPS = 0.1
_SMALLEST_DISTANCE = 0.01


def advise(matrix: ResultMatrix, standings: Sequence[Standing], costs: Sequence[float | None], level: float) -> Advice:
    """`costs` has each run's cost for one output, if that is known."""
    ranked = [standing.position for standing in standings if standing.rank]
    best = [standing.position for standing in standings if standing.rank == 1]
    if not ranked:
        return Advice(AdviceCause.NOTHING_SCORED)
    if len(ranked) < matrix.run_count:
        # A run of which nothing was scored may be the best of all.
        unranked = [standing.position for standing in standings if not standing.rank]
        return Advice(AdviceCause.MISSING_VERDICTS, (best[0], *unranked), cases=matrix.case_count)
    if len(ranked) == 1:
        return Advice(AdviceCause.ONE_VARIANT)
    shortfalls = {line: _shortfall(matrix, line, best, level / (matrix.run_count - 1)) for line in ranked}
    good_enough = {line: shortfall for line, shortfall in shortfalls.items() if shortfall < EQUIVALENCE_MARGIN}
    if cheaper := _cheaper(good_enough, best, costs):
        return cheaper
    if len(best) == 1:
        leader, runner_up, *_ = ranked
        return Advice(AdviceCause.BEST, (leader,), runner_up, gap=float(matrix.least_leads(leader, runner_up).mean()))
    if all(line in good_enough for line in best):
        return Advice(AdviceCause.EQUIVALENT, tuple(best), gap=max(good_enough[line] for line in best))
    return _why_open(matrix, best, level_for_pairs(level, matrix.run_count))


def _shortfall(matrix: ResultMatrix, line: int, best: Sequence[int], level: float) -> float:
    """The most by which a run may really be worse than any of the best."""
    bounds = [gap_interval(matrix.least_leads(line, other), level).low for other in best if other != line]
    return max(0.0, -min(bounds, default=0.0))


def _cheaper(good_enough: dict[int, float], best: Sequence[int], costs: Sequence[float | None]) -> Advice | None:
    """The cheapest run that is about as good as the best, if choosing it saves anything."""
    priced = {line: cost for line in good_enough if (cost := costs[line]) is not None}
    if not priced:
        return None
    cheapest = min(priced, key=lambda line: priced[line])
    rival = next((line for line in best if line != cheapest), None)
    rival_cost = None if rival is None else costs[rival]
    if not rival_cost or priced[cheapest] > rival_cost * _MOST_COST_SHARE:
        return None
    share = priced[cheapest] / rival_cost
    return Advice(AdviceCause.CHEAPER, (cheapest,), rival, gap=good_enough[cheapest], cost_share=share)


def _why_open(matrix: ResultMatrix, best: Sequence[int], level: float) -> Advice:
    """What keeps the best runs from being told apart: cases without a verdict, or too few cases."""
    leader, *others = best
    held_open = [line for line in others if _is_held_open(matrix, leader, line, level)]
    if not held_open:
        needed = max(_cases_to_settle(matrix, leader, line, level) for line in others)
        return Advice(AdviceCause.TOO_FEW_CASES, tuple(best), cases=needed)
    is_unsure = matrix.has(leader, Verdict.UNSURE)
    is_missing = matrix.has(leader, Verdict.ERRORED, Verdict.UNSCORED)
    for line in held_open:
        is_unsure |= matrix.has(line, Verdict.UNSURE)
        is_missing |= matrix.has(line, Verdict.ERRORED, Verdict.UNSCORED)
    if is_unsure.sum() > is_missing.sum():
        return Advice(AdviceCause.UNSURE_CASES, tuple(best), cases=int(is_unsure.sum()))
    return Advice(AdviceCause.MISSING_VERDICTS, tuple(best), cases=int(is_missing.sum()))


def _is_held_open(matrix: ResultMatrix, leader: int, line: int, level: float) -> bool:
    """Whether it is the cases without a verdict that keep two runs from being told apart."""
    decided = matrix.decided_leads(leader, line)
    if not len(decided) or is_ahead(decided, level):
        return True
    least, most = _possible_leads(matrix, leader, line)
    return most - least > _WIDE_RANGE_OF_GAPS or _distance_to_settle(least, most) < _SMALLEST_DISTANCE


def _possible_leads(matrix: ResultMatrix, leader: int, line: int) -> Interval:
    """The leader's lead if all that is undecided went against it, and if all went its way."""
    return Interval(float(matrix.least_leads(leader, line).mean()), -float(matrix.least_leads(line, leader).mean()))


def _distance_to_settle(least: float, most: float) -> float:
    """How narrow the interval must get to show the lead, or else to show that it is too small to matter."""
    return max(least, EQUIVALENCE_MARGIN - max(most, -least))


def _cases_to_settle(matrix: ResultMatrix, leader: int, line: int, level: float) -> int:
    """The further cases that would settle it, if they went like those so far."""
    leads = matrix.least_leads(leader, line)
    deviations = NormalDist().inv_cdf(1 - level / 2) + NormalDist().inv_cdf(_POWER)
    needed = ceil(deviations**2 * variance_of(leads) / _distance_to_settle(*_possible_leads(matrix, leader, line)) ** 2)
    return max(needed - len(leads), _FEWEST_FURTHER_CASES)
