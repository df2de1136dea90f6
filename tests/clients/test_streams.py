"""Streams as each protocol's own documentation gives them."""

import json
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evaldesk.domain.cases import Content
from evaldesk.domain.tool_calls import arguments_of
from evaldesk.services.evaluation.dry_run import ping
from tests.support.app_server import Raw
from tests.support.building import known_answers


def sse(*frames):
    """Each frame is its data, or an event with its data."""
    named = (frame if isinstance(frame, tuple) else (None, frame) for frame in frames)
    return "".join(
        (f"event: {event}\r\n" if event else "")
        + ("" if data is None else f"data: {data if data == '[DONE]' else json.dumps(data, ensure_ascii=False)}\r\n")
        + "\r\n"
        for event, data in named
    )


def pinged(workspace, server, body, content_type="text/event-stream", **settings):
    server.answer = lambda request: Raw(
        body.encode() if isinstance(body, str) else iter(body), headers={"Content-Type": content_type}
    )
    return ping(workspace, {"url": server.url, **settings}, Content("q"))


def calls_of(generation):
    return [{"name": call["name"], "arguments": arguments_of(call) or {}} for call in generation.fields["tools_called"]]


@pytest.mark.parametrize("known", known_answers("replies.jsonl"), ids=lambda known: known["name"])
def test_known_replies(workspace, server, known):
    given = pinged(workspace, server, known["body"], known["content_type"], **known["settings"]).generation
    assert bool(given.error) == known["right"].get("error", False), given
    readers = {
        "output": lambda: given.output,
        "tools": lambda: calls_of(given),
        "passages": lambda: list(given.fields["retrieval_context"]),
        "error": lambda: True,
    }
    assert {key: readers[key]() for key in known["right"]} == known["right"]


CITY = {"city": "부산"}
CALLS = [{"name": "weather", "arguments": CITY}]
# By protocol: its frames, of which the last ends it, and what they say besides the output "맑음 12°".
STREAMS = {
    "Dify": (
        [
            {"event": "agent_thought", "id": "t", "tool": "weather", "tool_input": json.dumps({"weather": CITY})},
            {"event": "agent_message", "answer": "맑음"},
            {"event": "agent_thought", "id": "t", "tool": "weather", "tool_input": json.dumps({"weather": CITY})},
            ("ping", None),
            {"event": "agent_message", "answer": " 12°"},
            {
                "event": "message_end",
                "metadata": {
                    "usage": {"prompt_tokens": 9, "completion_tokens": 2, "total_price": "0.0031"},
                    "retriever_resources": [{"content": "P", "score": 0.5}],
                },
            },
        ],
        {"calls": CALLS, "passages": ("P",), "usage": (9, 2, 0.0031)},
    ),
    "Vercel AI SDK": (
        [
            {"type": "start-step"},
            {"type": "reasoning-delta", "delta": "hm"},
            {"type": "tool-input-delta", "toolCallId": "c", "inputTextDelta": "{"},
            {"type": "tool-input-available", "toolCallId": "c", "toolName": "weather", "input": CITY},
            {"type": "start-step"},
            {"type": "text-delta", "delta": "비"},
            {"type": "reset-step"},
            {"type": "text-delta", "delta": "맑음 12°"},
            {"type": "finish", "finishReason": "stop"},
        ],
        {"calls": CALLS, "reasoning": "hm"},
    ),
    "AG-UI": (
        [
            {"type": "RUN_STARTED"},
            {"type": "REASONING_MESSAGE_CONTENT", "delta": "hm"},
            {"type": "TOOL_CALL_START", "toolCallId": "c", "toolCallName": "weather"},
            {"type": "TOOL_CALL_ARGS", "toolCallId": "c", "delta": '{"city":'},
            {"type": "TOOL_CALL_ARGS", "toolCallId": "c", "delta": '"부산"}'},
            {"type": "TEXT_MESSAGE_START"},
            {"type": "TEXT_MESSAGE_CONTENT", "delta": "맑음"},
            {
                "type": "MESSAGES_SNAPSHOT",
                "messages": [
                    {"role": "assistant", "content": "Hello"},
                    {"role": "user", "content": "q"},
                    {"role": "assistant", "content": "맑음 12°"},
                ],
            },
            {"type": "RUN_FINISHED"},
        ],
        {"calls": CALLS, "reasoning": "hm"},
    ),
    "LangServe": (
        [
            ("data", {"event": "on_chain_start", "run_id": "root"}),
            ("data", {"event": "on_chat_model_stream", "run_id": "inner", "data": {"chunk": {"content": "reworded"}}}),
            ("data", {"event": "on_retriever_end", "run_id": "r", "data": {"output": [{"page_content": "P"}]}}),
            ("data", {"event": "on_tool_start", "run_id": "t", "name": "weather", "data": {"input": CITY}}),
            ("data", {"event": "on_chain_stream", "run_id": "root", "data": {"chunk": "맑음 "}}),
            ("data", {"event": "on_chain_stream", "run_id": "root", "data": {"chunk": {"answer": "12°"}}}),
            ("end", None),
        ],
        {"calls": CALLS, "passages": ("P",)},
    ),
    "OpenAI": (
        [
            {"choices": [{"delta": {"reasoning_content": "hm"}}]},
            {"choices": [{"delta": {"content": "맑음 12°"}}]},
            {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 9, "total_tokens": 11}},
        ],
        {"reasoning": "hm", "usage": (9, 2, None)},
    ),
    "OpenAI Responses": (
        [
            {"type": "response.function_call_arguments.delta", "delta": "{"},
            {
                "type": "response.output_item.done",
                "item": {"type": "function_call", "name": "weather", "arguments": json.dumps(CITY)},
            },
            {"type": "response.output_text.delta", "delta": "맑음 12°"},
            {"type": "response.output_text.done", "text": "맑음 12°"},
            {"type": "response.completed", "response": {"usage": {"input_tokens": 9, "output_tokens": 2}}},
        ],
        {"calls": CALLS, "usage": (9, 2, None)},
    ),
    "Anthropic": (
        [
            {"type": "message_start", "message": {"usage": {"input_tokens": 4, "cache_read_input_tokens": 5}}},
            {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "hm"}},
            {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": "맑음 12°"}},
            {"type": "content_block_start", "index": 2, "content_block": {"type": "tool_use", "name": "weather"}},
            {
                "type": "content_block_delta",
                "index": 2,
                "delta": {"type": "input_json_delta", "partial_json": json.dumps(CITY)},
            },
            {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 2}},
            {"type": "message_stop"},
        ],
        {"calls": CALLS, "reasoning": "hm", "usage": (9, 2, None)},
    ),
    "n8n": ([{"type": "begin"}, {"type": "item", "content": "맑음 12°"}, {"type": "end"}], {}),
}


@pytest.mark.parametrize("protocol", STREAMS)
def test_a_protocol_is_recognised_and_its_proposed_paths_read_everything(workspace, server, protocol):
    frames, right = STREAMS[protocol]
    first = pinged(workspace, server, sse(*frames))
    assert (first.protocol, first.generation.output, first.generation.error) == (protocol, "맑음 12°", None)
    given = pinged(workspace, server, sse(*frames), **first.proposed_paths).generation
    assert (given.output, given.reasoning) == ("맑음 12°", right.get("reasoning"))
    assert given[4:7] == right.get("usage", (None, None, None))
    assert (given.fields or {}).get("retrieval_context") == right.get("passages")
    assert "calls" not in right or calls_of(given) == right["calls"]


@pytest.mark.parametrize("protocol", STREAMS)
def test_a_stream_that_stops_before_its_end_is_an_error(workspace, server, protocol):
    assert "stopped before its end" in pinged(workspace, server, sse(*STREAMS[protocol][0][:-1])).generation.error


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(sorted(STREAMS)), st.sets(st.integers(1, 900), max_size=12))
def test_any_split_of_the_bytes_gives_the_same_reading(workspace, server, protocol, cuts):
    body = sse(*STREAMS[protocol][0], "[DONE]")
    data, positions = body.encode(), [0, *sorted(cuts), None]
    pieces = [data[start:end] for start, end in pairwise(positions)]
    whole, split = (pinged(workspace, server, each).generation._replace(latency_ms=0) for each in (body, pieces))
    assert split == whole and whole.output == "맑음 12°"


@pytest.mark.parametrize(
    ("body", "content_type", "settings", "output"),
    [
        ('f:{"messageId":"m"}\n0:"a"\ng:"hm"\n0:"b"\nd:{"finishReason":"stop"}\n', "text/plain", {}, "ab"),
        ('0:"a"\nd:{"finishReason":"length"}\n', "text/plain", {}, None),
        (sse(("metadata", {"run_id": "r"}), ("data", "a "), ("data", "b"), ("end", None)), "text/plain", {}, "a b"),
        (sse({"t": "a"}, {"t": "ab"}, {"t": "abc"}), "text/event-stream", {"output": "t"}, "abc"),
        (sse({"t": "ha"}, {"t": "ha"}, {"t": "ha"}), "text/event-stream", {"output": "t"}, "hahaha"),
        (sse({"type": "thinking", "t": "no"}, {"type": "token", "t": "a"}), "text/event-stream", {"output": "t"}, "a"),
        ('{"t": "a", "done": false}\n{"t": "b", "done": false}\n', "application/x-ndjson", {"output": "t"}, None),
        (
            sse(
                {"event": "text_chunk", "data": {"text": "draft"}},
                {"event": "workflow_finished", "data": {"outputs": {"a": "x", "b": "y"}}},
            ),
            "text/event-stream",
            {"output": "data.outputs.b"},
            "y",
        ),
        (
            sse(
                {"event": "text_chunk", "data": {"text": "a"}},
                {"event": "workflow_finished", "data": {"status": "failed"}},
            ),
            "text/event-stream",
            {},
            None,
        ),
    ],
)
def test_other_streams(workspace, server, body, content_type, settings, output):
    given = pinged(workspace, server, body, content_type, **settings).generation
    assert (None if given.error else given.output) == output
