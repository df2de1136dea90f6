import pytest

from evaldesk.metrics.judge.request import NumberLogprobs, ParsedReply
from evaldesk.metrics.judge_tasks.rating import ask_for_rating
from tests.metrics.scoring import rating


def value_of(given, logprobs=None):
    return ask_for_rating("Rate it.", {}, 0, 10, weighted=True).read(ParsedReply({"score": given}, logprobs)).value


def test_a_rating_is_scaled_to_a_score(judge):
    assert judge("task_completion", rating(7)).value == 0.7


def test_a_rating_may_come_as_text():
    assert value_of("7") == 0.7


def test_a_one_beside_a_high_rating_is_taken_for_the_start_of_ten():
    assert value_of(9, NumberLogprobs(9, [(9, 0.5), (1, 0.5)])) == 0.9


def test_a_one_beside_a_low_rating_counts():
    assert value_of(3, NumberLogprobs(3, [(3, 0.5), (1, 0.5)])) == 0.2


@pytest.mark.parametrize("logprobs", [NumberLogprobs(2, [(2, 1.0)]), NumberLogprobs(8, [(99, 1.0)])])
def test_probabilities_of_other_numbers_leave_the_rating_as_it_is(logprobs):
    assert value_of(8, logprobs) == 0.8
