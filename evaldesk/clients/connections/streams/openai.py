"""OpenAI's chat completion chunks, and the events of its Responses API."""

from collections.abc import Sequence

from evaldesk.clients.connections.streams.frames import DONE, Frame
from evaldesk.clients.connections.streams.protocol import Message, Protocol, listed
from evaldesk.clients.models.usage import openai_usage
from evaldesk.domain.key_paths import follow


def _recognises_chat(frames: Sequence[Frame]) -> bool:
    return any(isinstance(frame.get("choices.0.delta"), dict) for frame in frames)


def _take_chunk(message: Message, frame: Frame) -> None:
    message.has_ended |= frame.event == DONE
    if frame.get("usage"):
        usage = openai_usage(frame.get("usage"))
        message.input_tokens, message.output_tokens, message.cost = usage.input_tokens, usage.output_tokens, usage.cost
    # A request for several completions gets them mixed.
    if frame.get("choices.0.index"):
        return
    delta = frame.get("choices.0.delta")
    message.say(follow(delta, ["content"]) or follow(delta, ["refusal"]))
    message.think(follow(delta, ["reasoning_content"]) or follow(delta, ["reasoning"]))
    for call in listed(follow(delta, ["tool_calls"])):
        function, position = follow(call, ["function"]), follow(call, ["index"], follow(call, ["id"]))
        message.add_to_call(position, follow(function, ["name"]), follow(function, ["arguments"]))
    if reason := frame.get("choices.0.finish_reason"):
        message.has_ended, message.finish_reason = True, reason


def _recognises_responses(frames: Sequence[Frame]) -> bool:
    return any(frame.kind.startswith("response.") for frame in frames)


def _take_event(message: Message, frame: Frame) -> None:
    match frame.kind:
        case "response.output_item.added":
            message.begin_paragraph()
        case "response.output_text.delta" | "response.refusal.delta":
            message.say(frame.get("delta"))
        case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
            message.think(frame.get("delta"))
        case "response.output_item.done" if frame.get("item.type") == "function_call":
            message.set_call(frame.get("output_index"), frame.get("item.name"), frame.get("item.arguments"))
        case "response.output_item.done" if frame.get("item.type") == "file_search_call":
            message.passages += listed(frame.get("item.results"))
        case "response.failed":
            message.error = frame.get("response.error") or frame.kind
        case "response.incomplete":
            message.finish_reason = frame.get("response.incomplete_details.reason") or "incomplete"
        case "response.completed":
            message.has_ended = True
    if frame.get("response.usage"):
        message.input_tokens = frame.get("response.usage.input_tokens")
        message.output_tokens = frame.get("response.usage.output_tokens")


CHAT_PROTOCOL = Protocol(
    "OpenAI",
    _recognises_chat,
    _take_chunk,
    {"output": "choices.0.delta.content", "tools_called": "choices.0.delta.tool_calls"},
)
RESPONSES_PROTOCOL = Protocol(
    "OpenAI Responses",
    _recognises_responses,
    _take_event,
    {"output": "delta", "retrieval_context": "item.results", "tools_called": "item"},
)
