import pytest

from evaldesk.clients.connections.streams.by_key_path import last_in
from evaldesk.clients.connections.streams.frames import UNNAMED, Frame
from evaldesk.domain.key_paths import ABSENT
from tests.clients.helpers import (
    ping_stream,
    sse,
)


@pytest.mark.parametrize(
    ("frames", "output"),
    [
        pytest.param([{"t": "a"}, {"t": "ab"}, {"t": "abc"}], "abc", id="the whole text so far"),
        pytest.param([{"t": "ha"}, {"t": "ha"}, {"t": "ha"}], "hahaha", id="equal pieces"),
        pytest.param([{"type": "thinking", "t": "no"}, {"type": "token", "t": "a"}], "a", id="a side channel"),
    ],
)
def test_the_pieces_of_an_apps_own_stream_make_its_output(workspace, server, frames, output):
    generation = ping_stream(workspace, server, sse(*frames), output="t").generation
    assert (generation.output, generation.error) == (output, None)


def test_a_stream_whose_last_frame_is_not_done_is_an_error(workspace, server):
    body = '{"t": "a", "done": false}\n{"t": "b", "done": false}\n'
    generation = ping_stream(workspace, server, body, "application/x-ndjson", output="t").generation
    assert "stopped before its end" in generation.error


@pytest.mark.parametrize(
    ("values", "last"),
    [([{"n": 1}, {"n": 2}, {"n": None}, {}], 2), ([{"n": None}, {}], None), pytest.param([{}], ABSENT, id="absent")],
)
def test_a_field_takes_its_last_value_that_is_not_null(values, last):
    assert last_in([Frame(UNNAMED, value) for value in values], ["n"], event=None) == last
