import numpy as np
import pytest

from evaldesk.analysis.pass_gap import conclusion_from, pass_gap
from evaldesk.domain.comparisons import Conclusion
from evaldesk.domain.intervals import Interval


@pytest.mark.parametrize(
    ("low", "high", "p_value", "conclusion"),
    [
        (0.01, 0.2, 0.01, Conclusion.BETTER),
        (-0.2, -0.01, 0.01, Conclusion.WORSE),
        (0.01, 0.04, 0.01, Conclusion.BETTER),
        (0.01, 0.2, 0.05, Conclusion.INCONCLUSIVE),
        (-0.01, 0.2, 0.01, Conclusion.INCONCLUSIVE),
        (-0.05, 0.05, 1, Conclusion.EQUIVALENT),
        (-0.051, 0.05, 1, Conclusion.INCONCLUSIVE),
    ],
)
def test_a_winner_needs_the_interval_and_the_test_and_equivalence_a_narrow_interval(low, high, p_value, conclusion):
    assert conclusion_from(Interval(low, high), p_value) is conclusion


def test_even_the_widest_gap_needs_eight_cases():
    assert pass_gap(np.ones(3)).cases_needed == 8


@pytest.mark.parametrize("cases", [20, 100])
def test_two_equal_systems_with_repeats_are_rarely_called_different(cases):
    chance, alarms = np.random.default_rng(cases), 0
    for _ in range(300):
        ease = chance.random(cases)
        shifts = np.round((chance.binomial(3, ease) - chance.binomial(3, ease)) / 3, 9)
        alarms += pass_gap(shifts).conclusion in (Conclusion.BETTER, Conclusion.WORSE)
    assert alarms <= 15
