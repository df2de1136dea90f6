import pytest

from evaldesk.domain.spec.model_spec import ModelSpec, Usage

PRICES = {"input_price": 2.0, "output_price": 10.0}
MILLION = 1_000_000


@pytest.mark.parametrize(
    ("prices", "usage", "cost"),
    [
        (PRICES, Usage(MILLION, MILLION), 12),
        (PRICES | {"cached_input_price": 1.0}, Usage(2 * MILLION, 0, cached_tokens=MILLION), 3),
        ({"input_price": 0.0, "output_price": 0.0}, Usage(MILLION, MILLION, cached_tokens=5), 0),
        ({}, Usage(MILLION, MILLION, cost=0.25), 0.25),
        ({}, Usage(MILLION, MILLION), None),
        (PRICES, Usage(None, MILLION), None),
        (PRICES, Usage(MILLION, 0, cached_tokens=5), None),
        (PRICES, Usage(MILLION, 0, tokens_put_in_cache=5), None),
        ({"input_price": 2.0}, Usage(MILLION, 1), None),
    ],
)
def test_a_cost_is_known_only_if_every_token_has_its_price(prices, usage, cost):
    assert ModelSpec(base_url="http://127.0.0.1:1", model="m", **prices).cost_of(usage) == cost
