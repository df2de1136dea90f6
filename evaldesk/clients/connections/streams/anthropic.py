"""The events of Anthropic's Messages API."""

from collections.abc import Sequence

from evaldesk.clients.connections.streams.frames import Frame
from evaldesk.clients.connections.streams.protocol import Message, Protocol
from evaldesk.clients.models.usage import anthropic_usage


def _recognises(frames: Sequence[Frame]) -> bool:
    return any(frame.kind in ("content_block_start", "content_block_delta") for frame in frames)


def _take(message: Message, frame: Frame) -> None:
    match frame.kind:
        case "message_start":
            message.input_tokens = anthropic_usage(frame.get("message.usage")).input_tokens
        case "content_block_start" if frame.get("content_block.type") in ("tool_use", "server_tool_use"):
            message.add_to_call(frame.get("index"), frame.get("content_block.name"))
            message.begin_paragraph()
        case "content_block_start":
            message.say(frame.get("content_block.text"))
        case "content_block_delta" if frame.get("delta.type") == "input_json_delta":
            message.add_to_call(frame.get("index"), fragment=frame.get("delta.partial_json"))
        case "content_block_delta":
            message.say(frame.get("delta.text"))
            message.think(frame.get("delta.thinking"))
        case "message_delta":
            message.finish_reason = frame.get("delta.stop_reason") or ""
            message.output_tokens = frame.get("usage.output_tokens")
        case "message_stop":
            message.has_ended = True


PROTOCOL = Protocol("Anthropic", _recognises, _take, {"output": "delta.text", "tools_called": "content_block"})
