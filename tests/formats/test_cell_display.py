# ruff: noqa: DTZ001
from datetime import date, datetime, time, timedelta

import pytest

from evaldesk.formats.cell_display import displayed_text


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.1 + 0.2, None, "0.3"),
        (2.5, "0", "3"),
        (1.5, "0.###", "1.5"),
        (1200, "[$₩-412]#,##0", "₩1,200"),
        (-5, "[Blue]0_);[Red]-0", "-5"),
        (-5, "0;_(0", "-5"),
        (21234567, "00-000-0000", "02-123-4567"),
    ],
)
def test_a_number_is_shown_in_its_format(value, number_format, text):
    assert displayed_text(value, number_format) == text


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (12345, "0.00E+00", "12345"),
        (0.5, "# ?/?", "0.5"),
        (12345, "#,##0,", "12345"),
        (1234.5, "00-00", "1234.5"),
        (10**17, "#,##0", "100000000000000000"),
    ],
)
def test_a_format_that_is_not_followed_gives_the_plain_number(value, number_format, text):
    assert displayed_text(value, number_format) == text


@pytest.mark.parametrize(
    ("number_format", "text"),
    [
        ("yyyy/m/d;@", "2026/3/1"),
        ("[$-412]yyyy\\.mm\\.dd", "2026.03.01"),
        ('m"월" d"일"', "3월 1일"),
        ("dd/mm/yyyy", "2026-03-01"),
        ("yyyy mmm d", "2026-03-01"),
        ("yyyy/mm/dd hh:mm", "2026-03-01"),
        (None, "2026-03-01"),
    ],
)
def test_a_date_follows_only_a_format_that_no_locale_changes(number_format, text):
    assert displayed_text(datetime(2026, 3, 1), number_format) == text


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (time(0, 5), "h:mm AM/PM", "12:05 AM"),
        (time(9, 5), "hh:mm", "09:05"),
        (time(9, 5), "hh:mm:ss", "09:05:00"),
        (time(14, 5, 7), "h:mm AM/PM", "14:05:07"),
        (timedelta(minutes=90, seconds=5), "[mm]:ss", "90:05"),
        (timedelta(minutes=90, seconds=5), "[h]:mm", "1:30:05"),
        (timedelta(minutes=90), None, "1:30"),
    ],
)
def test_a_time_never_loses_its_seconds(value, number_format, text):
    assert displayed_text(value, number_format) == text


@pytest.mark.parametrize(
    ("value", "text"), [(None, ""), (False, "FALSE"), ("a_x000D_b", "a\rb"), (date(2026, 3, 1), "2026-03-01")]
)
def test_other_values_need_no_format(value, text):
    assert displayed_text(value, None) == text
