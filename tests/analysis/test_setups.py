import pytest

from evaldesk.analysis.setups import prompt_differences, setup_differences
from evaldesk.domain.spec.differences import PromptMessage
from evaldesk.domain.spec.eval_spec import parse_spec

JUDGE = {"base_url": "http://127.0.0.1:1/v1", "model": "m"}


def spec_with(**keys):
    """A spec as a run freezes it, in which every metric has a name."""
    return parse_spec({"name": "run", "dataset": "-", "metrics": [{"kind": "chrf", "name": "m"}]} | keys)


def test_a_name_is_no_difference():
    assert setup_differences(spec_with(name="a"), spec_with(name="b")) == []


def test_a_setting_that_only_one_spec_has_is_empty_in_the_other():
    assert setup_differences(spec_with(), spec_with(concurrency=3)) == [("concurrency", "", "3")]


def test_a_metric_differs_as_a_whole():
    a, b = (spec_with(metrics=[{"kind": "chrf", "name": "m", "threshold": threshold}]) for threshold in (0.5, 0.6))
    (difference,) = setup_differences(a, b)
    assert difference.key == "metrics.m"
    assert "threshold = 0.6" in difference.b


@pytest.mark.parametrize(("model", "key"), [("m", "addresses.judge"), ("other", "judge.model")])
def test_the_fingerprint_of_an_address_is_listed_only_where_the_model_reads_the_same(model, key):
    a = spec_with(judge=JUDGE).model_copy(update={"addresses": {"judge": "1"}})
    b = spec_with(judge=JUDGE | {"model": model}).model_copy(update={"addresses": {"judge": "2"}})
    assert [difference.key for difference in setup_differences(a, b)] == [key]


def test_a_prompts_messages_differ_as_data():
    a, b = ({"prompt": {"messages": [{"role": role, "content": "Hi"}]}} for role in ("user", "system"))
    assert prompt_differences(a, b) == [
        ("prompt.messages", (PromptMessage("user", "Hi"),), (PromptMessage("system", "Hi"),))
    ]


def test_an_empty_setting_or_a_saved_items_id_is_no_difference():
    assert prompt_differences({"prompt": {"variables": {}, "saved_id": "1"}}, {"prompt": {"saved_id": "2"}}) == []
