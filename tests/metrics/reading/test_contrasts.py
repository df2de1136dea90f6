import pytest

from evaldesk.metrics.reading.contrasts import PERIOD, contrasts_in, sides_of


def test_each_contrast_on_which_a_text_takes_a_side_is_found():
    assert contrasts_in("Parking is free on weekends.") == ["part of the week", "price"]


@pytest.mark.parametrize("text", ["$5 a month", "$5/mo", "매월 5천 원", "월 3만 원"])
def test_each_way_to_say_monthly_takes_the_same_side(text):
    assert sides_of(PERIOD, text) == sides_of(PERIOD, "monthly") != sides_of(PERIOD, "yearly")
