import json

import pytest

from evaldesk.metrics.judge.replies import cache_entry, parse_reply
from evaldesk.metrics.judge.request import UnusableReply


def fields_of(text):
    return parse_reply(cache_entry(text, None), "score").fields


@pytest.mark.parametrize(
    "text", ['{"broken": {"score": 4}', '{"other": 1} {"score": 4}', 'I say {"score": 4}. So: {"score": 4}']
)
def test_the_one_object_with_the_needed_key_is_found(text):
    assert fields_of(text) == {"score": 4}


def test_the_search_gives_up_in_a_reply_that_is_full_of_braces():
    with pytest.raises(UnusableReply, match="no JSON"):
        fields_of('{"a" ' * 200 + '{"score": 4}')


def test_the_cache_holds_the_probabilities_of_the_last_number():
    alternatives = [{"token": " 7", "logprob": 0}, {"token": "x", "logprob": -1}, {"token": "6"}]
    logprobs = [{"token": "3", "top_logprobs": []}, {"token": "7", "top_logprobs": alternatives}, {"token": "}"}]
    stored = json.loads(json.dumps(cache_entry("text", logprobs)))
    assert stored == {"reply": "text", "chances": {"token": 7, "rivals": [[7, 1.0]]}}


@pytest.mark.parametrize("logprobs", [None, "none", [], [{"token": "a"}], [{"token": "7"}]])
def test_logprobs_without_a_number_or_its_alternatives_are_left_out(logprobs):
    assert cache_entry("text", logprobs)["chances"] is None
