"""The AG-UI protocol."""

from collections.abc import Sequence
from typing import Any

from evaldesk.clients.connections.streams.frames import Frame
from evaldesk.clients.connections.streams.protocol import StreamProtocol, StreamState, list_or_empty
from evaldesk.domain.key_paths import follow

_OWN_KINDS = ("RUN_STARTED", "RUN_FINISHED", "RUN_ERROR", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK")


def _recognises(frames: Sequence[Frame]) -> bool:
    return any(frame.kind in _OWN_KINDS for frame in frames)


def _read_frame(state: StreamState, frame: Frame) -> None:
    match frame.kind:
        case "TEXT_MESSAGE_START":
            state.begin_paragraph()
        case "TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_CHUNK":
            state.add_text(frame.get("delta"))
        case "REASONING_MESSAGE_CONTENT" | "REASONING_MESSAGE_CHUNK" | "THINKING_TEXT_MESSAGE_CONTENT":
            state.add_reasoning(frame.get("delta"))
        case "TOOL_CALL_START" | "TOOL_CALL_ARGS" | "TOOL_CALL_CHUNK":
            # A chunk that names no call goes on with the last.
            call_id = frame.get("toolCallId") or next(reversed(state.partial_tool_calls), "")
            state.extend_tool_call(call_id, frame.get("toolCallName"), frame.get("delta"))
        case "MESSAGES_SNAPSHOT":
            _read_snapshot(state, list_or_empty(frame.get("messages")))
        case "RUN_ERROR":
            state.error = frame.value
        case "RUN_FINISHED":
            state.has_ended = True


def _read_snapshot(state: StreamState, turns: list[Any]) -> None:
    """Read a snapshot of the whole conversation. The reply is what the assistant said since the user's last turn."""
    replies: list[dict[str, Any]] = []
    for turn in turns:
        role = follow(turn, ["role"])
        if role == "user":
            replies.clear()
        elif role == "assistant":
            replies.append(turn)
    if any(turn.get("content") for turn in replies):
        state.pieces = []
    for turn in replies:
        state.begin_paragraph()
        state.add_text(turn.get("content"))
        for call in list_or_empty(turn.get("toolCalls")):
            function = follow(call, ["function"])
            state.set_tool_call(follow(call, ["id"]), follow(function, ["name"]), follow(function, ["arguments"]))


PROTOCOL = StreamProtocol("AG-UI", _recognises, _read_frame, {"output": "delta", "tools_called": "toolCallName"})
