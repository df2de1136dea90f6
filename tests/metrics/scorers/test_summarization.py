import json

from tests.support.app_server import chat_reply
from tests.support.judge import verdicts

THREE_OF_FOUR_SUPPORTED = verdicts("supported", "supported", "supported", "unsupported")


def test_the_score_is_the_lower_of_grounding_and_coverage(judge, server):
    points = [{"point": "p", "verdict": "covered"}, {"point": "p", "verdict": "missing"}]
    score = judge("summarization", THREE_OF_FOUR_SUPPORTED, chat_reply(json.dumps({"points": points})))
    assert score.value == 0.5
    assert len(score.evidence["points"]) == 6
    assert len(server.requests) == 2


def test_a_judge_that_names_no_main_points_gives_an_error_with_every_exchange(judge):
    score = judge("summarization", THREE_OF_FOUR_SUPPORTED, chat_reply('{"points": []}'))
    assert "no main points" in score.reason
    assert len(score.evidence["exchanges"]) == 3
