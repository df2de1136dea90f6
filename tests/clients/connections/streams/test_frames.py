import pytest

from evaldesk.clients.connections.streams.frames import DONE, UNNAMED, Frame, format_of, frames_of
from tests.clients.helpers import (
    NDJSON,
    SSE,
    read_reply,
)
from tests.support.app_server import Raw
from tests.support.building import (
    echo_set,
    evaluate,
)


def byte_by_byte(text):
    return (bytes([byte]) for byte in text.encode())


@pytest.mark.parametrize(
    ("body", "headers", "connection", "output"),
    [
        pytest.param(
            ': hi\r\ndata: {"t": "안"}\r\n\r\ndata: ping\r\n\r\ndata: {"t": "녕"}\r\n\r\ndata: {}\r\n\r\n',
            SSE,
            {},
            "안녕",
            id="comments and keep-alives",
        ),
        pytest.param("data: 1\n\ndata:  +\ndata: 1\n\n", SSE, {}, "1 +\n1", id="data on several lines"),
        pytest.param(
            'event: status\ndata: {"t": "no"}\n\nevent: text\ndata: {"t": "yes"}\n\n',
            SSE,
            {"output_event": "text"},
            "yes",
            id="a chosen event",
        ),
        pytest.param(
            'data: {"t": "a"}\n\ndata: {"t": "ab"}',
            {},
            {"reply": "sse", "accumulate": False},
            "ab",
            id="only the last frame",
        ),
        pytest.param('{"t": "a\u2028"}\n\n{"t": "b"}\n', NDJSON, {}, "a\u2028b", id="a Unicode line separator"),
        pytest.param('data: {"t": "half"}\n\nevent: error\ndata: boom\n\n', SSE, {}, None, id="an error event"),
    ],
)
def test_a_stream_is_read_though_it_comes_byte_by_byte(workspace, server, body, headers, connection, output):
    answer = Raw(byte_by_byte(body), headers=headers)
    assert read_reply(workspace, server, answer, output="t", **connection).output == output


def test_a_stream_of_plain_text_keeps_its_quotes_and_brackets(workspace, server):
    body = "".join(f"data: {piece}\n\n" for piece in ("He said ", '"yes"', " see", " [1]", "."))
    assert read_reply(workspace, server, Raw(body.encode(), headers=SSE)).output == 'He said "yes" see [1].'


def test_a_stream_that_ends_within_a_frame_is_an_error(workspace, server):
    dataset_id = echo_set(workspace, 1)
    server.answer = lambda request: Raw(b'{"output":"Hel"}\n{"output":"lo wor', headers=NDJSON)
    report = evaluate(workspace, dataset_id, connection={"url": server.url, "output": "output"})
    assert report.errors == [("The stream ended in the middle of a frame.", 1)]


@pytest.mark.parametrize(
    ("text", "reply_format"),
    [
        (": hi\nevent: a\ndata: 1", "sse"),
        ('{"a": 1}\n{"a": 2}', "ndjson"),
        ('0:"a"', "ndjson"),
        ('{\n"a": 1\n}', "json"),
    ],
)
def test_a_stream_that_is_labelled_as_json_is_known_by_its_text(text, reply_format):
    assert format_of("auto", "application/json", text) == reply_format


def test_nothing_after_done_is_read():
    assert frames_of("data: a\n\ndata: [DONE]\n\ndata: b\n\n", "sse") == [Frame(UNNAMED, "a"), Frame(DONE, None)]
