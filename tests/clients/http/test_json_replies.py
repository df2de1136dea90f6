import pytest

from evaldesk.clients.http.failures import CallFailed
from evaldesk.clients.http.json_replies import cost_of, count_of, parse_json
from evaldesk.secrets.redactor import Redactor


@pytest.mark.parametrize(("value", "count"), [(0, 0), ("12", 12), (3.0, 3)])
def test_a_count_may_be_written_in_several_ways(value, count):
    assert count_of(value) == count


@pytest.mark.parametrize("value", [None, True, -1, 1.5, 2**31, "many", [1]])
def test_anything_else_is_no_count(value):
    assert count_of(value) is None


@pytest.mark.parametrize("value", [-0.1, "nan", "inf", 1e12, False])
def test_an_impossible_cost_is_unknown(value):
    assert cost_of(value) is None


def test_a_reply_that_is_not_json_is_quoted_without_secrets():
    redactor = Redactor()
    redactor.remember("typed-in-key")
    with pytest.raises(CallFailed, match=r"It was: Bad \[redacted\]$"):
        parse_json("Bad typed-in-key", redactor.redact)
