"""OpenAI's chat completion chunks, and the events of its Responses API."""

from collections.abc import Sequence

from evaldesk.clients.connections.streams.frames import DONE, Frame
from evaldesk.clients.connections.streams.protocol import StreamProtocol, StreamState, list_or_empty
from evaldesk.clients.models.usage import openai_usage
from evaldesk.domain.key_paths import follow


def _recognises_chat(frames: Sequence[Frame]) -> bool:
    return any(isinstance(frame.get("choices.0.delta"), dict) for frame in frames)


def _read_chunk(state: StreamState, frame: Frame) -> None:
    if frame.event == DONE:
        state.has_ended = True
    if frame.get("usage"):
        usage = openai_usage(frame.get("usage"))
        state.input_tokens = usage.input_tokens
        state.output_tokens = usage.output_tokens
        state.cost = usage.cost
    # A request for several completions gets them mixed. Only the first is read.
    if frame.get("choices.0.index"):
        return
    delta = frame.get("choices.0.delta")
    state.add_text(follow(delta, ["content"]) or follow(delta, ["refusal"]))
    state.add_reasoning(follow(delta, ["reasoning_content"]) or follow(delta, ["reasoning"]))
    for call in list_or_empty(follow(delta, ["tool_calls"])):
        call_id = follow(call, ["index"], default=follow(call, ["id"]))
        function = follow(call, ["function"])
        state.extend_tool_call(call_id, follow(function, ["name"]), follow(function, ["arguments"]))
    if reason := frame.get("choices.0.finish_reason"):
        state.has_ended = True
        state.finish_reason = reason


def _recognises_responses(frames: Sequence[Frame]) -> bool:
    return any(frame.kind.startswith("response.") for frame in frames)


def _read_event(state: StreamState, frame: Frame) -> None:
    match frame.kind:
        case "response.output_item.added":
            state.begin_paragraph()
        case "response.output_text.delta" | "response.refusal.delta":
            state.add_text(frame.get("delta"))
        case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
            state.add_reasoning(frame.get("delta"))
        case "response.output_item.done" if frame.get("item.type") == "function_call":
            state.set_tool_call(frame.get("output_index"), frame.get("item.name"), frame.get("item.arguments"))
        case "response.output_item.done" if frame.get("item.type") == "file_search_call":
            state.passages += list_or_empty(frame.get("item.results"))
        case "response.failed":
            state.error = frame.get("response.error") or frame.kind
        case "response.incomplete":
            state.finish_reason = frame.get("response.incomplete_details.reason") or "incomplete"
        case "response.completed":
            state.has_ended = True
    if frame.get("response.usage"):
        state.input_tokens = frame.get("response.usage.input_tokens")
        state.output_tokens = frame.get("response.usage.output_tokens")


CHAT_PROTOCOL = StreamProtocol(
    "OpenAI",
    _recognises_chat,
    _read_chunk,
    {"output": "choices.0.delta.content", "tools_called": "choices.0.delta.tool_calls"},
)
RESPONSES_PROTOCOL = StreamProtocol(
    "OpenAI Responses",
    _recognises_responses,
    _read_event,
    {"output": "delta", "retrieval_context": "item.results", "tools_called": "item"},
)
