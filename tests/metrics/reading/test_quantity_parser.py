from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.metrics.reading.number_words import with_digits
from evaldesk.metrics.reading.quantity_parser import quantities_in
from evaldesk.metrics.reading.units import UNITS


def values_in(text):
    return [amount.value for amount in quantities_in(with_digits(text))]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("pages 10-20", "20"),
        ("COVID-19", "19"),
        ("x = −3", "-3"),
        ("답은-3입니다", "-3"),
        ("a loss of -$1,200.", "-1200"),
        ("+7", "7"),
        ("1,2,3", "3"),
        ("about .5", "0.5"),
        ("Done.5", "5"),
        ("1e3", "1000"),
        ("2^3", "8"),
        ("１９,０００원", "19000"),
    ],
)
def test_signs_points_and_commas_count_only_where_they_belong_to_the_number(text, number):
    assert values_in(text)[-1] == Decimal(number)


@given(st.decimals(-(10**15), 10**15, places=3), st.sampled_from(["{:,f}", "{:f}", "12 then {:,f}원.", "({:f})"]))
def test_any_number_is_read_back(number, pattern):
    assert values_in(pattern.format(number))[-1] == number


@given(st.integers(1, 10**12))
def test_an_amount_in_korean_groups_is_read_back(number):
    groups = [(number // 10**8, "억 "), (number // 10**4 % 10**4, "만 "), (number % 10**4, "")]
    assert values_in("".join(f"{size}{word}" for size, word in groups if size) + "원") == [number]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("2.5 million", [2_500_000]),
        ("$3k", [3000]),
        ("2m", [2]),
        ("1천 2백만", [12_000_000]),
        ("1만 2만", [10_000, 20_000]),
        ("3만큼", [3]),
    ],
)
def test_a_scale_multiplies_its_number(text, values):
    assert values_in(text) == values


@pytest.mark.parametrize(("text", "values"), [("1 hour 30 minutes", [90]), ("1 hour 90 minutes", [1, 90])])
def test_a_smaller_part_joins_the_amount_before_it(text, values):
    assert values_in(text) == values


@pytest.mark.parametrize(("text", "values"), [("2019-20", [2019, 2020]), ("2 to 3 million", [2_000_000, 3_000_000])])
def test_the_ends_of_a_range_share_their_century_and_scale(text, values):
    assert values_in(text) == values


def test_the_ends_of_a_range_share_their_unit():
    assert [amount.unit for amount in quantities_in("between 3 and 5 days")] == [UNITS["days"]] * 2


@pytest.mark.parametrize(
    "text", ["2024-03-05", "3/5/2024", "5.3.2024", "2024년 3월 5일", "5th of March, 2024", "Mar. 5, 2024"]
)
def test_a_date_is_read_in_each_form(text):
    (date,) = quantities_in(text)
    assert (date.year, date.month, date.day) == (2024, 3, 5)


@pytest.mark.parametrize(
    ("text", "hours"), [("6:30 PM", 18.5), ("12 a.m.", 0), ("18:00", 18), ("오후 2시 반", 14.5), ("밤 12시", 0)]
)
def test_a_time_is_read_on_the_24_hour_clock(text, hours):
    (time,) = quantities_in(text)
    assert time.minutes == hours * 60


@pytest.mark.parametrize(("text", "digits"), [("1588-1234", "15881234"), ("02-345", "02345"), ("1.2.3", "1.2.3")])
def test_phone_numbers_and_versions_are_codes(text, digits):
    (code,) = quantities_in(text)
    assert code.digits == digits


def test_the_name_of_a_network_is_no_quantity():
    assert quantities_in("5G") == []
