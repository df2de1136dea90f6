# ruff: noqa: E501
import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.errors import InvalidInput
from evaldesk.formats.curl import read_curl

EXPECTED = {
    "url": "https://app.test/ask",
    "query": {"v": "2"},
    "headers": {"X-Key": "${APP_KEY}"},
    "payload": {"query": "{{golden.input}}", "말투": "it's"},
}


@pytest.mark.parametrize(
    "command",
    [
        """curl -sS -X POST 'https://app.test/ask?v=2' \\\n -H "X-Key: $APP_KEY" -d '{"query": "hi", "말투": "it'\\''s"}' | jq""",
        """$ curl --url=https://app.test/ask?v=2 -H'X-Key: ${APP_KEY}' -H 'Content-Length: 9' --data-raw $'{"query":"hi","말투":"it\\'s"}'""",
        'curl ^"https://app.test/ask?v=2^" ^\r\n -H ^"X-Key: $APP_KEY^" ^\r\n --data-raw ^"^{^\\^"query^\\^":^\\^"hi^\\^",^\\^"말투^\\^":^\\^"it\'s^\\^"^}^"',
    ],
)
def test_commands_as_people_copy_them(command):
    assert read_curl(command) == EXPECTED


def test_the_question_goes_in_the_users_last_message():
    body = {"messages": [{"role": "system", "content": "Be kind"}, {"role": "user", "content": "hi"}]}
    messages = read_curl(f"curl localhost:1 --json {shlex.quote(json.dumps(body))}")["payload"]["messages"]
    assert [message["content"] for message in messages] == ["Be kind", "{{golden.input}}"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("wget x", "starts with curl"),
        ("curl 'x", "not closed"),
        ("curl x -d @body.json", "from a file"),
        ("curl x", "by POST"),
    ],
)
def test_what_cannot_be_used_is_named(command, message):
    with pytest.raises(InvalidInput, match=message):
        read_curl(command)


@given(
    st.lists(st.sampled_from(["-d", "-H", "-u", "'", "$'", "\\", "\\x", "{}", "[1]", "가", '"', "^", " ", "x"])).map(
        "".join
    )
)
def test_any_text_gives_values_or_a_clear_refusal(rest):
    try:
        assert read_curl(f"curl {rest}")["url"]
    except InvalidInput as error:
        assert str(error)
