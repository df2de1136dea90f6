"""Textbook methods for pass rates. Intervals are 95%."""

from math import sqrt

_Z = 1.959963984540054

Interval = tuple[float, float]


def wilson_interval(passes: int, total: int) -> Interval:
    if not total:
        return 0.0, 1.0
    centre = (passes + _Z**2 / 2) / (total + _Z**2)
    half = _Z * sqrt(passes * (total - passes) / total + _Z**2 / 4) / (total + _Z**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def mcnemar_p(improved: int, regressed: int) -> float:
    """Exact and two-sided."""
    if improved == regressed:
        return 1.0
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(improved, regressed), improved + regressed, 0.5)))


def paired_interval(improved: int, regressed: int, pairs: int) -> Interval:
    """Of B's pass rate minus A's. One made-up flip each way keeps it honest on small samples."""
    up, down = (improved + 1) / (pairs + 2), (regressed + 1) / (pairs + 2)
    half = _Z * sqrt((up + down - (up - down) ** 2) / (pairs + 2))
    return max(-1.0, up - down - half), min(1.0, up - down + half)
