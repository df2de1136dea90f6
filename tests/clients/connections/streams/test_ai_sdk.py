from tests.clients.helpers import (
    ping_stream,
)


def test_the_coded_lines_of_version_4_are_read(workspace, server):
    body = 'f:{"messageId":"m"}\n0:"a"\ng:"hm"\n0:"b"\nd:{"finishReason":"stop"}\n'
    generation = ping_stream(workspace, server, body, "text/plain").generation
    assert (generation.output, generation.reasoning, generation.error) == ("ab", "hm", None)


def test_coded_lines_that_end_at_the_token_limit_are_an_error(workspace, server):
    body = '0:"a"\nd:{"finishReason":"length"}\n'
    assert "token limit" in ping_stream(workspace, server, body, "text/plain").generation.error
