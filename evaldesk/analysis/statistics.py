"""Textbook methods for pass rates. Intervals are 95%."""

from collections.abc import Sequence
from math import ceil, exp, lgamma, sqrt

from evaldesk.domain.intervals import Interval

Z = 1.959963984540054
"""The number of standard deviations, to either side, that hold 95% of a normal distribution."""
SIGNIFICANCE = 0.05
# (1.96 + 0.84)², from the normal quantiles for a 5% level and for 80% power.
_SAMPLE_SIZE_FACTOR = 7.85
# A term that is this small a share of a sum no longer changes it.
_NEGLIGIBLE = 1e-12


def wilson_interval(passes: float, total: int) -> Interval:
    """Wilson's score interval of a pass rate."""
    if not total:
        return Interval(0.0, 1.0)
    centre = (passes + Z**2 / 2) / (total + Z**2)
    half_width = Z * sqrt(max(0, passes * (total - passes)) / total + Z**2 / 4) / (total + Z**2)
    return Interval(max(0.0, centre - half_width), min(1.0, centre + half_width))


def range_interval(lowest: float, highest: float, cases: int) -> Interval:
    """The interval of a pass rate that unsure cases leave between two values. Repeats of a case do not narrow it."""
    return Interval(wilson_interval(lowest * cases, cases).low, wilson_interval(highest * cases, cases).high)


def mcnemar_p(improved: int, regressed: int) -> float:
    """The p-value of McNemar's exact, two-sided test of whether cases flip more often one way than the other."""
    if improved == regressed:
        return 1.0
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(improved, regressed), improved + regressed, 0.5)))


def fisher_p_low(passes: int, cases: int, all_passes: int, all_cases: int) -> float:
    """Fisher's exact, one-sided test: the chance that `cases` drawn from all of them hold `passes` or fewer."""
    all_failures = all_cases - all_passes
    fewest_possible = max(0, cases - all_failures)
    log_all_draws = _log_combinations(all_cases, cases)
    p_value = 0.0
    for count in range(min(passes, all_passes, cases), fewest_possible - 1, -1):
        log_draws = _log_combinations(all_passes, count) + _log_combinations(all_failures, cases - count)
        term = exp(log_draws - log_all_draws)
        p_value += term
        # Below the expected count, each further term is smaller than the last.
        is_below_expected = count * all_cases < cases * all_passes
        if is_below_expected and term <= p_value * _NEGLIGIBLE:
            break
    return min(1.0, p_value)


def _log_combinations(count: int, chosen: int) -> float:
    return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1)


def paired_interval(improved: int, regressed: int, pairs: int, z: float = Z) -> Interval:
    """The interval of B's pass rate minus A's. One made-up flip each way keeps it honest on small samples."""
    up = (improved + 1) / (pairs + 2)
    down = (regressed + 1) / (pairs + 2)
    half_width = z * sqrt((up + down - (up - down) ** 2) / (pairs + 2))
    return Interval(max(-1.0, up - down - half_width), min(1.0, up - down + half_width))


def cases_needed(variance: float, gap: float) -> int:
    """The number of cases that would show a gap of this size four times out of five."""
    return ceil(_SAMPLE_SIZE_FACTOR * variance / gap**2)


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values, adjusted so that the chance of any false alarm among them stays at the level asked."""
    count = len(p_values)
    adjusted = [1.0] * count
    highest = 0.0
    for rank, position in enumerate(_positions_smallest_first(p_values)):
        highest = max(highest, min(1.0, (count - rank) * p_values[position]))
        adjusted[position] = highest
    return adjusted


def benjamini_hochberg(p_values: Sequence[float]) -> list[float]:
    """The p-values, adjusted so that the expected share of false alarms stays at the level asked."""
    count = len(p_values)
    adjusted = [1.0] * count
    lowest = 1.0
    ranked = list(enumerate(_positions_smallest_first(p_values), start=1))
    for rank, position in reversed(ranked):
        lowest = min(lowest, p_values[position] * count / rank)
        adjusted[position] = lowest
    return adjusted


def _positions_smallest_first(values: Sequence[float]) -> list[int]:
    return sorted(range(len(values)), key=lambda position: values[position])
