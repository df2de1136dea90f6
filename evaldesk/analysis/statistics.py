"""Textbook methods for pass rates. Intervals are 95%."""

from collections.abc import Sequence
from math import ceil, exp, lgamma, sqrt

Z = 1.959963984540054
SIGNIFICANCE = 0.05
_NEGLIGIBLE = 1e-12

Interval = tuple[float, float]


def wilson_interval(passes: float, total: int) -> Interval:
    if not total:
        return 0.0, 1.0
    centre = (passes + Z**2 / 2) / (total + Z**2)
    half = Z * sqrt(max(0, passes * (total - passes)) / total + Z**2 / 4) / (total + Z**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def range_interval(lowest: float, highest: float, cases: int) -> Interval:
    """Of a pass rate that unsure cases leave between two values. Repeats of a case do not narrow it."""
    return wilson_interval(lowest * cases, cases)[0], wilson_interval(highest * cases, cases)[1]


def mcnemar_p(improved: int, regressed: int) -> float:
    """Exact and two-sided."""
    if improved == regressed:
        return 1.0
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(improved, regressed), improved + regressed, 0.5)))


def fisher_p_low(passes: int, cases: int, all_passes: int, all_cases: int) -> float:
    """Exact and one-sided: the chance that `cases` drawn from all of them hold so few passes, or fewer."""

    def log_ways(count: int, chosen: int) -> float:
        return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1)

    fewest = max(0, cases - (all_cases - all_passes))
    chance = 0.0
    for count in range(min(passes, all_passes, cases), fewest - 1, -1):
        ways = log_ways(all_passes, count) + log_ways(all_cases - all_passes, cases - count)
        chance += (term := exp(ways - log_ways(all_cases, cases)))
        if count * all_cases < cases * all_passes and term <= chance * _NEGLIGIBLE:
            break
    return min(1.0, chance)


def paired_interval(improved: int, regressed: int, pairs: int, z: float = Z) -> Interval:
    """Of B's pass rate minus A's. One made-up flip each way keeps it honest on small samples."""
    up, down = (improved + 1) / (pairs + 2), (regressed + 1) / (pairs + 2)
    half = z * sqrt((up + down - (up - down) ** 2) / (pairs + 2))
    return max(-1.0, up - down - half), min(1.0, up - down + half)


def cases_needed(variance: float, gap: float) -> int:
    """To show a gap of this size four times out of five."""
    return ceil(7.85 * variance / gap**2)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false alarm among them stays at the level asked."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, position in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[position] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[position]))
    return adjusted


def benjamini_hochberg(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the expected share of false alarms stays at the level asked."""
    adjusted, lowest = [1.0] * len(p_values), 1.0
    for rank, position in reversed(list(enumerate(sorted(range(len(p_values)), key=p_values.__getitem__), 1))):
        adjusted[position] = lowest = min(lowest, p_values[position] * len(p_values) / rank)
    return adjusted
