import numpy as np
import pytest

from evaldesk.analysis.slices import Slice, slice_shifts, slices, weak_slices, worst_first


def weak_among(passes, values):
    cases = [
        ((int(passed), 0), [(f"custom.{column}", str(value)) for column, value in enumerate(row)])
        for passed, row in zip(passes, values.tolist(), strict=True)
    ]
    return weak_slices(slices(cases, 1), Slice("", "", len(passes), int(passes.sum())))


@pytest.mark.parametrize("columns", [3, 10])
def test_random_data_rarely_has_a_weak_slice(columns):
    chance = np.random.default_rng(columns)
    alarms = sum(bool(weak_among(chance.random(300) < 0.7, chance.integers(0, 10, (300, columns)))) for _ in range(400))
    print(f"{columns} columns: a weak slice in {alarms} of 400")
    assert alarms <= 20


def test_a_slice_that_is_really_weak_is_found():
    chance = np.random.default_rng(0)
    values = chance.integers(0, 10, (300, 10))
    passes = chance.random(300) < np.where(values[:, 2] == 7, 0.3, 0.8)
    assert [entry[:2] for entry in weak_among(passes, values)] == [("custom.2", "7")]


def test_past_a_thousand_tags_the_large_ones_stay_and_single_cases_do_not_lead():
    cases = [((n % 2, 0), [("tags", f"id{n}"), ("tags", "common")]) for n in range(1500)]
    assert worst_first(slices(cases, 1))[0] == Slice("tags", "common", 1500, 750)


@pytest.mark.parametrize(
    "values", [["a", "b", "c"], [str(n // 2) for n in range(300)], ["x" * 101] * 3], ids=["unique", "many", "long"]
)
def test_a_column_that_holds_no_categories_has_no_slices(values):
    assert slices([((1, 0), [("custom.c", value)]) for value in values], repeats=1) == []


def test_with_repeats_a_case_counts_by_its_share_of_them():
    assert slices([((3, 1), [("tags", "t")])], repeats=4) == [Slice("tags", "t", 1, passed=0.75, unsure=0.25)]


def test_the_slice_that_fell_most_leads_a_comparison_and_undecided_cases_are_left_out():
    passes = {case_id: (True, case_id >= 10) for case_id in range(20)}
    groups = [(case_id, [("tags", "ko" if case_id < 10 else "en")]) for case_id in range(25)]
    fallen, steady = slice_shifts(passes, groups)
    assert (fallen.value, fallen.cases, fallen.gap) == ("ko", 10, -1)
    assert (steady.value, steady.cases, steady.gap) == ("en", 10, 0)
    assert fallen.p_value < 0.05 < steady.p_value
