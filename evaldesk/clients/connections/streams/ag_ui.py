"""The AG-UI protocol."""

from collections.abc import Sequence
from typing import Any

from evaldesk.clients.connections.streams.frames import Frame
from evaldesk.clients.connections.streams.protocol import Message, Protocol, listed
from evaldesk.domain.key_paths import follow

_OWN_KINDS = ("RUN_STARTED", "RUN_FINISHED", "RUN_ERROR", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK")


def _recognises(frames: Sequence[Frame]) -> bool:
    return any(frame.kind in _OWN_KINDS for frame in frames)


def _take(message: Message, frame: Frame) -> None:
    match frame.kind:
        case "TEXT_MESSAGE_START":
            message.begin_paragraph()
        case "TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_CHUNK":
            message.say(frame.get("delta"))
        case "REASONING_MESSAGE_CONTENT" | "REASONING_MESSAGE_CHUNK" | "THINKING_TEXT_MESSAGE_CONTENT":
            message.think(frame.get("delta"))
        case "TOOL_CALL_START" | "TOOL_CALL_ARGS" | "TOOL_CALL_CHUNK":
            # A chunk that names no call goes on with the last.
            call_id = frame.get("toolCallId") or next(reversed(message.calls), "")
            message.add_to_call(call_id, frame.get("toolCallName"), frame.get("delta"))
        case "MESSAGES_SNAPSHOT":
            _take_snapshot(message, listed(frame.get("messages")))
        case "RUN_ERROR":
            message.error = frame.value
        case "RUN_FINISHED":
            message.has_ended = True


def _take_snapshot(message: Message, turns: list[Any]) -> None:
    """It holds the whole conversation. What the assistant has said since the user's last turn is the reply."""
    last_asked = max((n for n, turn in enumerate(turns) if follow(turn, ["role"]) == "user"), default=-1)
    replies = [turn for turn in turns[last_asked + 1 :] if follow(turn, ["role"]) == "assistant"]
    if any(turn.get("content") for turn in replies):
        message.pieces = []
    for turn in replies:
        message.begin_paragraph()
        message.say(turn.get("content"))
        for call in listed(turn.get("toolCalls")):
            function = follow(call, ["function"])
            message.set_call(follow(call, ["id"]), follow(function, ["name"]), follow(function, ["arguments"]))


PROTOCOL = Protocol("AG-UI", _recognises, _take, {"output": "delta", "tools_called": "toolCallName"})
