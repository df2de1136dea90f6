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
def test_a_command_is_read_from_any_shell(command):
    assert read_curl(command) == EXPECTED


def test_the_question_goes_in_the_users_last_message():
    body = {"messages": [{"role": "system", "content": "Be kind"}, {"role": "user", "content": "hi"}]}
    messages = read_curl(f"curl localhost:1 --json {shlex.quote(json.dumps(body))}")["payload"]["messages"]
    assert [message["content"] for message in messages] == ["Be kind", "{{golden.input}}"]


def test_a_body_with_a_placeholder_is_left_as_it_is():
    body = {"question": "hi", "text": "{{golden.input}}"}
    assert read_curl(f"curl localhost:1 -d {shlex.quote(json.dumps(body))}")["payload"] == body


def test_an_address_without_a_scheme_is_http():
    assert read_curl("curl localhost:1/ask -d {}")["url"] == "http://localhost:1/ask"


@pytest.mark.parametrize(
    ("options", "headers"),
    [
        ("-u me:pass", {"Authorization": "Basic bWU6cGFzcw=="}),
        ("--oauth2-bearer abc", {"Authorization": "Bearer abc"}),
        ("-sSb a=1", {"Cookie": "a=1"}),
        ("--user-agent=Bot --compressed", {"User-Agent": "Bot"}),
    ],
)
def test_options_that_stand_for_headers_become_headers(options, headers):
    assert read_curl(f"curl {options} localhost:1 -d {{}}")["headers"] == headers


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("wget x", "starts with curl"),
        ("curl 'x", "not closed"),
        ("curl x -d @body.json", "from a file"),
        ("curl x", "by POST"),
        ("curl x -X PUT -d {}", "by POST"),
        ("curl -d {}", "has no URL"),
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
