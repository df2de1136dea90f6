import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evaldesk.analysis.statistics import (
    benjamini_hochberg,
    cases_needed,
    fisher_p_low,
    holm,
    mcnemar_p,
    paired_interval,
    range_interval,
    wilson_interval,
)


@pytest.mark.parametrize(
    ("passes", "total", "interval"),
    [(45, 50, (0.7864, 0.9565)), (0, 10, (0, 0.2775)), (20, 20, (0.8389, 1)), (0, 0, (0, 1))],
)
def test_wilsons_interval_has_the_textbook_values(passes, total, interval):
    assert wilson_interval(passes, total) == pytest.approx(interval, abs=1e-4)


def test_the_interval_of_a_range_spans_those_of_its_two_ends():
    assert range_interval(0.5, 0.9, 50) == (wilson_interval(25, 50).low, wilson_interval(45, 50).high)


def test_mcnemars_test_has_the_textbook_values():
    assert [mcnemar_p(7, 2), mcnemar_p(6, 0), mcnemar_p(0, 0)] == pytest.approx([0.1797, 0.03125, 1], abs=1e-4)
    assert mcnemar_p(5, 0) == 0.0625


@pytest.mark.parametrize(
    ("improved", "regressed", "interval"),
    [(7, 2, (-0.0261, 0.2184)), (6, 0, (0.0135, 0.2173)), (0, 0, (-0.0533, 0.0533))],
)
def test_the_paired_interval_has_the_textbook_values(improved, regressed, interval):
    assert paired_interval(improved, regressed, 50) == pytest.approx(interval, abs=1e-4)


@pytest.mark.parametrize(("variance", "gap", "needed"), [(0.2 - 0.05**2, 0.05, 620), (1 / 9, 0.03, 969)])
def test_the_cases_needed_have_the_textbook_values(variance, gap, needed):
    assert cases_needed(variance, gap) == pytest.approx(needed, abs=1)


def test_holms_correction_keeps_the_order_of_the_p_values():
    assert holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])


def test_the_benjamini_hochberg_correction_equals_scipys():
    p_values = [0.01, 0.04, 0.03, 0.5]
    assert benjamini_hochberg(p_values) == pytest.approx(stats.false_discovery_control(p_values))


@pytest.mark.parametrize(("cases", "coverage"), [(20, 0.925), (30, 0.939)])
def test_wilsons_coverage_at_a_pass_rate_of_95(cases, coverage):
    covering = [
        passes for passes in range(cases + 1) if (found := wilson_interval(passes, cases))[0] <= 0.95 <= found[1]
    ]
    assert stats.binom.pmf(covering, cases, 0.95).sum() == pytest.approx(coverage, abs=5e-4)


@pytest.mark.parametrize(("cases", "coverage"), [(20, 0.998), (50, 0.975)])
def test_the_paired_intervals_coverage(cases, coverage):
    outcomes = [(up, down, cases - up - down) for up in range(cases + 1) for down in range(cases + 1 - up)]
    covering = [each for each in outcomes if (found := paired_interval(*each[:2], cases))[0] <= 0.06 <= found[1]]
    assert stats.multinomial.pmf(covering, cases, [0.08, 0.02, 0.9]).sum() == pytest.approx(coverage, abs=5e-4)


@given(st.lists(st.integers(0, 300), min_size=4, max_size=4).filter(any))
def test_fishers_test_equals_scipys(cells):
    passes, fails, other_passes, _ = cells
    expected = stats.hypergeom.cdf(passes, sum(cells), passes + other_passes, passes + fails)
    assert fisher_p_low(passes, passes + fails, passes + other_passes, sum(cells)) == pytest.approx(expected, rel=1e-6)
