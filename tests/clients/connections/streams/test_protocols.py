"""Streams as each protocol's own documentation gives them."""

import json
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.clients.helpers import (
    ping_stream,
    sse,
    tool_calls_of,
)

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
def test_a_protocol_is_recognised_and_its_output_read_with_no_settings(workspace, server, protocol):
    frames, _ = STREAMS[protocol]
    shown = ping_stream(workspace, server, sse(*frames))
    assert (shown.protocol, shown.generation.output, shown.generation.error) == (protocol, "맑음 12°", None)


@pytest.mark.parametrize("protocol", STREAMS)
def test_a_protocols_proposed_paths_read_everything(workspace, server, protocol):
    frames, expected = STREAMS[protocol]
    paths = ping_stream(workspace, server, sse(*frames)).proposed_paths
    generation = ping_stream(workspace, server, sse(*frames), **paths).generation
    assert (generation.output, generation.reasoning) == ("맑음 12°", expected.get("reasoning"))
    usage = (generation.input_tokens, generation.output_tokens, generation.cost)
    assert usage == expected.get("usage", (None, None, None))
    assert (generation.fields or {}).get("retrieval_context") == expected.get("passages")
    if "calls" in expected:
        assert tool_calls_of(generation) == expected["calls"]


@pytest.mark.parametrize("protocol", STREAMS)
def test_a_stream_that_stops_before_its_end_is_an_error(workspace, server, protocol):
    frames, _ = STREAMS[protocol]
    assert "stopped before its end" in ping_stream(workspace, server, sse(*frames[:-1])).generation.error


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(sorted(STREAMS)), st.sets(st.integers(1, 900), max_size=12))
def test_any_split_of_the_bytes_gives_the_same_reading(workspace, server, protocol, cuts):
    frames, _ = STREAMS[protocol]
    body = sse(*frames, "[DONE]")
    pieces = [body.encode()[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    whole = ping_stream(workspace, server, body).generation
    split = ping_stream(workspace, server, pieces).generation
    assert split._replace(latency_ms=0) == whole._replace(latency_ms=0)
    assert whole.output == "맑음 12°"
