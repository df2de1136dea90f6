import pytest

from evaldesk.clients.models.providers.base import ChatRequest
from evaldesk.clients.models.refused_options import options_blamed_by

QUESTION = "At what temperature does water boil? " * 20
REQUEST = ChatRequest([{"role": "user", "content": QUESTION}], {"temperature": 0, "top_p": 0.9})


@pytest.mark.parametrize(
    ("error_body", "blamed"),
    [
        pytest.param("Temperature is not supported", ["temperature"], id="one that was sent"),
        pytest.param("logprobs is not supported", [], id="one that was not sent"),
        pytest.param("temperature and top_p exclude each other", ["top_p", "temperature"], id="two"),
        pytest.param(f"Invalid request: {QUESTION}", [], id="a quote of the question"),
    ],
)
def test_an_option_is_blamed_only_if_it_was_sent_and_the_error_is_about_it(error_body, blamed):
    assert list(options_blamed_by(error_body, REQUEST)) == blamed
