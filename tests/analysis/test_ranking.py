import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.analysis.advice import advise
from evaldesk.analysis.ranking import rank
from evaldesk.analysis.result_matrix import GridFilter
from tests.support.experiments import matrix_of

GOOD = "1" * 90 + "0" * 10
CLOSE = "1" * 84 + "0" * 12 + "1" * 4
POOR = "1" * 50 + "0" * 50
BAD = "1" * 10 + "0" * 90


def ranks(*lines, **options):
    return [(standing.position, standing.rank) for standing in rank(matrix_of(*lines), **options)]


def advice_on(*lines, costs=None):
    matrix = matrix_of(*lines)
    return advise(matrix, rank(matrix), costs or [None] * len(lines), 0.05)


def test_those_that_cannot_be_told_from_the_leader_share_its_rank():
    assert ranks(POOR, CLOSE, BAD, GOOD) == [(3, 1), (1, 1), (0, 3), (2, 4)]


def test_a_gap_that_would_do_for_two_runs_is_not_enough_among_five():
    ahead = "1" * 50
    behind = "1" * 43 + "0" * 7
    assert ranks(ahead, behind) == [(0, 1), (1, 2)]
    assert {place for _, place in ranks(ahead, behind, ahead, ahead, ahead)} == {1}


@pytest.mark.parametrize("sign", "?!")
def test_cases_without_a_verdict_count_for_the_one_that_trails(sign):
    assert ranks(GOOD, "1" * 50 + sign * 50) == [(0, 1), (1, 1)]


def test_a_run_of_which_nothing_was_scored_has_no_rank_and_keeps_the_advice_open():
    assert ranks("!" * 100, GOOD, POOR) == [(1, 1), (2, 2), (0, None)]
    assert advice_on("!" * 100, GOOD, POOR).cause == "missing_verdicts"


def test_a_dropped_run_is_below_the_leader_and_is_measured_on_the_cases_that_it_ran():
    _, dropped = rank(matrix_of(GOOD, "1110" + "-" * 96), dropped=[1])
    assert (dropped.rank, dropped.cases, dropped.pass_rate, dropped.gap.value) == (2, 4, 0.75, -0.25)


def test_a_dropped_run_does_not_lead_by_having_met_easy_cases():
    assert ranks("1" * 10 + "-" * 90, GOOD, dropped=[0])[0] == (1, 1)


@given(st.lists(st.text("1110?!", min_size=30, max_size=30), min_size=2, max_size=5))
def test_each_run_has_one_standing_and_any_results_give_advice(lines):
    matrix = matrix_of(*lines)
    standings = rank(matrix)
    places = [standing.rank for standing in standings if standing.rank]
    assert sorted(standing.position for standing in standings) == list(range(len(lines)))
    assert all(place == places.index(place) + 1 for place in places)
    assert advise(matrix, standings, [1.0] * len(lines), 0.05).cases >= 0


def test_a_run_that_is_ahead_of_all_is_the_one_to_ship():
    advice = advice_on(POOR, GOOD, BAD)
    assert (advice.cause, advice.variants, advice.rival, advice.gap) == ("best", (1,), 0, pytest.approx(0.4))


def test_a_cheaper_run_is_advised_once_enough_cases_show_it_within_five_points():
    advice = advice_on(GOOD * 20, CLOSE * 20, costs=[1.0, 0.2])
    assert (advice.cause, advice.variants, advice.cost_share) == ("cheaper", (1,), 0.2)
    assert 0.02 < advice.gap < 0.05


def test_a_cheaper_run_is_not_advised_while_it_may_be_much_worse():
    assert advice_on(GOOD, CLOSE, costs=[1.0, 0.2]).cause == "too_few_cases"


@pytest.mark.parametrize("costs", [[1.0, None], [None, 0.2], [1.0, 0.95], [0.0, 0.0]])
def test_no_saving_is_claimed_from_an_unknown_or_like_cost(costs):
    assert advice_on(GOOD * 5, GOOD * 5, costs=costs).cause == "equivalent"


def test_the_further_cases_that_are_asked_for_do_settle_it():
    leader = "1" * 36 + "0" * 14
    other = "0" * 8 + "1" * 31 + "0" * 11
    advice = advice_on(leader, other)
    times = (advice.cases + 50) // 50
    assert advice.cause == "too_few_cases"
    assert advice_on(leader * times, other * times).cause == "best"
    assert advice_on(leader * (times // 3), other * (times // 3)).cause == "too_few_cases"


@pytest.mark.parametrize(("sign", "cause"), [("?", "unsure_cases"), ("!", "missing_verdicts")])
def test_the_advice_names_the_cases_that_keep_it_open(sign, cause):
    advice = advice_on(GOOD, "1" * 50 + sign * 40 + "0" * 10)
    assert (advice.cause, advice.cases) == (cause, 40)


@pytest.mark.parametrize(("lines", "cause"), [(["!!", "!!"], "nothing_scored"), (["10"], "one_variant")])
def test_there_may_be_nothing_to_rank(lines, cause):
    assert advice_on(*lines).cause == cause


@pytest.mark.parametrize(
    ("wanted", "line", "cases"),
    [
        (GridFilter.DISAGREE, None, [1, 2, 3, 6]),
        (GridFilter.ALL_FAIL, None, [4, 7]),
        (GridFilter.ONLY_ONE_FAILS, None, [1, 2]),
        (GridFilter.ONLY_ONE_FAILS, 2, [1]),
        (GridFilter.UNSURE, None, [5]),
        (GridFilter.ERRORED, None, [6]),
    ],
)
def test_the_grids_filters(wanted, line, cases):
    matrix = matrix_of("111100100", "11000000-", "10100?!--")
    assert matrix.matching(wanted, line).nonzero()[0].tolist() == cases
