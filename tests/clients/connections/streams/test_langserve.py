from tests.clients.helpers import (
    ping_stream,
    sse,
)


def read_data_frames(workspace, server, *values):
    body = sse(("metadata", {"run_id": "r"}), *(("data", value) for value in values), ("end", None))
    return ping_stream(workspace, server, body, "text/plain").generation


def test_chunks_of_plain_text_are_joined(workspace, server):
    generation = read_data_frames(workspace, server, "a ", "b")
    assert (generation.output, generation.error) == ("a b", None)


def test_only_the_streamed_output_of_a_log_is_read(workspace, server):
    patch = {"ops": [{"path": "/logs/step", "value": "no"}, {"path": "/streamed_output/-", "value": "yes"}]}
    assert read_data_frames(workspace, server, patch).output == "yes"
