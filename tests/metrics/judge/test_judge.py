import json

import pytest

from evaldesk.services.workspace.settings import clear_judge_cache
from tests.metrics.scoring import rating
from tests.support.app_server import Raw, chat_reply
from tests.support.judge import prompt_of, verdicts

NUMBERED_ALIKE = chat_reply(json.dumps({"verdicts": [{"n": 1, "verdict": "consistent"}] * 2}))


@pytest.mark.parametrize(
    "text",
    [
        '평가 결과입니다.\n```json\n{"score": 4, "reason": "괄호 } 포함"}\n```\n감사합니다.',
        '<think>Perhaps {"score": 1}.</think>{"reason": "괄호 } 포함", "score": 4}',
    ],
)
def test_json_is_found_among_other_text(judge, server, text):
    score = judge("g_eval", chat_reply(text), steps=["s"], rubric=["1-2: poor", "3-5: good"])
    assert score.value == 0.75
    assert score.reason == "괄호 } 포함"
    assert len(server.requests) == 1
    assert "괄호 } 포함" in score.evidence["exchanges"][0]["reply"]


@pytest.mark.parametrize(
    ("kind", "reply", "message"),
    [
        ("hallucination", verdicts("위반으로 보입니다", "consistent"), "is none of"),
        ("hallucination", verdicts("consistent"), "1 verdicts for 2"),
        ("hallucination", NUMBERED_ALIKE, "not numbered"),
        ("hallucination", chat_reply('{"pass": "false"}'), "no JSON with"),
        ("task_completion", rating(11), "not a number from 0 to 10"),
        ("task_completion", rating(True), "not a number"),
        ("task_completion", chat_reply('It says {"score": 10}, but {"score": 0}'), "several answers"),
        ("task_completion", rating(9, refusal="No."), "refused"),
        ("task_completion", rating(9, finish_reason="content_filter"), "filter"),
        ("task_completion", chat_reply('{"reason": "답변이 대체', "length"), "cut off"),
    ],
)
def test_a_bad_reply_gets_one_repair_and_is_then_an_error(judge, server, kind, reply, message):
    score = judge(kind, reply)
    assert score.state == "error"
    assert message in score.reason
    assert len(server.requests) == 2
    assert len(score.evidence["exchanges"]) == 2


def test_a_cut_off_reply_is_asked_again_with_a_higher_token_limit(judge, server):
    assert judge("task_completion", chat_reply("", "length"), rating(10)).value == 1
    assert [request.json["max_tokens"] for request in server.requests] == [4096, 16_384]


def test_a_judge_that_saw_part_of_the_case_gives_no_score(judge):
    reply = rating(10) | {"usage": {"prompt_tokens": 2000}}
    score = judge("task_completion", reply, case={"input": "x" * 40_000, "actual_output": "a"})
    assert score.state == "error"
    assert "probably based on part of the text" in score.reason


def test_a_server_with_no_schema_support_is_asked_in_words(judge, server):
    assert judge("task_completion", Raw(b"response_format json_schema is not supported", 400), rating(10)).value == 1
    assert server.requests[1].json["response_format"] == {"type": "json_object"}
    assert "JSON schema" in prompt_of(server.requests[1])


def test_the_same_request_is_answered_from_the_cache(judge, server):
    assert not judge("task_completion", rating(10)).evidence["cached"]
    again = judge("task_completion", rating(0))
    assert again.value == 1
    assert again.evidence["cached"]
    assert server.requests == []


def test_a_request_in_another_language_is_asked_anew(judge, server):
    judge("task_completion", rating(10))
    assert judge("task_completion", rating(1), spec={"language": "Korean"}).value == 0.1
    assert "in Korean" in prompt_of(server.requests[0])


def test_a_run_can_bypass_the_cache(judge):
    judge("task_completion", rating(10))
    assert judge("task_completion", rating(2), spec={"cache": False}).value == 0.2


def test_a_cleared_cache_answers_nothing(judge, workspace):
    judge("task_completion", rating(10))
    clear_judge_cache(workspace)
    assert judge("task_completion", rating(3)).value == 0.3
