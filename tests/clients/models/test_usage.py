import pytest

from evaldesk.clients.models.usage import anthropic_usage
from evaldesk.domain.spec.model_spec import Usage
from evaldesk.services.results.reports import report_record
from tests.clients.helpers import (
    run_prompt,
)
from tests.support.app_server import chat_reply


@pytest.mark.parametrize(
    ("usage", "prices", "cost"),
    [
        ({"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1900}, {}, 0.01),
        ({"prompt_tokens": "1000", "completion_tokens": "12"}, {}, 0.00112),
        ({"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 800}}, {}, None),
        (
            {"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 800}},
            {"cached_input_price": 0.1},
            0.00028,
        ),
        ({"prompt_tokens": 1000}, {}, None),
        ({"prompt_tokens": 1000, "completion_tokens": 5}, {"output_price": None}, None),
        (
            {"prompt_tokens": 1, "completion_tokens": 1, "cost": "0.0031"},
            {"input_price": None, "output_price": None},
            0.0031,
        ),
    ],
)
def test_cost_is_the_real_one_or_unknown(workspace, server, usage, prices, cost):
    server.answer = lambda request: chat_reply("yes") | {"usage": usage}
    report = run_prompt(workspace, server, **{"input_price": 1, "output_price": 10} | prices)
    assert report_record(report)["cost"] == pytest.approx(cost)


def test_anthropics_input_includes_what_went_to_and_came_from_the_cache():
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300, "output_tokens": 4}
    assert anthropic_usage(usage) == Usage(321, 4, cached_tokens=20, tokens_put_in_cache=300)
