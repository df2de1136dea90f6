import pytest

from evaldesk.analysis.preferences import preference_conclusion, sign_test
from evaldesk.domain.pairwise import PairwiseCounts, Preference


def counts(**by_name):
    return PairwiseCounts({Preference(name): count for name, count in by_name.items()}, 0, 0)


@pytest.mark.parametrize(
    ("pairs", "conclusion"),
    [
        (counts(b=6), "better"),
        (counts(b=5, tie=100), "inconclusive"),
        (counts(a=20, b=5, flip=30), "worse"),
        (counts(b=12, error=8), "inconclusive"),
        (counts(a=3, b=3, tie=100, identical=100), "equivalent"),
        (counts(flip=500), "inconclusive"),
        (counts(), "inconclusive"),
    ],
)
def test_what_preferences_show(pairs, conclusion):
    assert preference_conclusion(pairs, 0.05) == conclusion


def test_ties_do_not_change_the_sign_test():
    assert sign_test(counts(a=2, b=7, tie=41)) == pytest.approx(0.1797, abs=1e-4)
