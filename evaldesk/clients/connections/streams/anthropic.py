"""The events of Anthropic's Messages API."""

from collections.abc import Sequence

from evaldesk.clients.connections.streams.frames import Frame
from evaldesk.clients.connections.streams.protocol import StreamProtocol, StreamState
from evaldesk.clients.models.usage import anthropic_usage


def _recognises(frames: Sequence[Frame]) -> bool:
    return any(frame.kind in ("content_block_start", "content_block_delta") for frame in frames)


def _read_frame(state: StreamState, frame: Frame) -> None:
    match frame.kind:
        case "message_start":
            state.input_tokens = anthropic_usage(frame.get("message.usage")).input_tokens
        case "content_block_start" if frame.get("content_block.type") in ("tool_use", "server_tool_use"):
            state.extend_tool_call(frame.get("index"), frame.get("content_block.name"))
            state.begin_paragraph()
        case "content_block_start":
            state.add_text(frame.get("content_block.text"))
        case "content_block_delta" if frame.get("delta.type") == "input_json_delta":
            state.extend_tool_call(frame.get("index"), fragment=frame.get("delta.partial_json"))
        case "content_block_delta":
            state.add_text(frame.get("delta.text"))
            state.add_reasoning(frame.get("delta.thinking"))
        case "message_delta":
            state.finish_reason = frame.get("delta.stop_reason") or ""
            state.output_tokens = frame.get("usage.output_tokens")
        case "message_stop":
            state.has_ended = True


PROTOCOL = StreamProtocol(
    "Anthropic", _recognises, _read_frame, {"output": "delta.text", "tools_called": "content_block"}
)
