"""What a judge's preferences between two runs' outputs show."""

from evaldesk.analysis.pass_gap import EQUIVALENCE_MARGIN
from evaldesk.analysis.statistics import mcnemar_p, paired_interval
from evaldesk.domain.comparisons import Conclusion
from evaldesk.domain.pairwise import PairwiseCounts, Preference


def sign_test(counts: PairwiseCounts) -> float:
    """The p-value of the wins being split so unevenly. Ties say nothing about that."""
    return mcnemar_p(counts.count(Preference.B), counts.count(Preference.A))


def preference_conclusion(counts: PairwiseCounts, level: float) -> Conclusion:
    """Whether the judge prefers B, however the pairs that ended in an error would have gone."""
    a_wins = counts.count(Preference.A)
    b_wins = counts.count(Preference.B)
    errors = counts.count(Preference.ERROR)
    if b_wins > a_wins + errors and mcnemar_p(b_wins, a_wins + errors) < level:
        return Conclusion.BETTER
    if a_wins > b_wins + errors and mcnemar_p(a_wins, b_wins + errors) < level:
        return Conclusion.WORSE
    # A judge that goes by the order gives only ties, and has shown nothing.
    unknown = errors + counts.count(Preference.FLIP)
    pairs = counts.count(*Preference)
    lowest = paired_interval(b_wins, a_wins + unknown, pairs).low
    highest = paired_interval(b_wins + unknown, a_wins, pairs).high
    is_within_margin = lowest >= -EQUIVALENCE_MARGIN and highest <= EQUIVALENCE_MARGIN
    return Conclusion.EQUIVALENT if is_within_margin else Conclusion.INCONCLUSIVE
