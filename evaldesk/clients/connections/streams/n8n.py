"""n8n's streaming webhook. Each node that speaks begins and ends its own part."""

from collections.abc import Sequence

from evaldesk.clients.connections.streams.frames import Frame
from evaldesk.clients.connections.streams.protocol import Message, Protocol


def _recognises(frames: Sequence[Frame]) -> bool:
    kinds = {frame.get("type") for frame in frames if isinstance(frame.get("type"), str)}
    return "begin" in kinds and ("item" in kinds or kinds <= {"begin", "end", "error"})


def _take(message: Message, frame: Frame) -> None:
    match frame.kind:
        case "begin":
            message.has_ended = False
            message.begin_paragraph()
        case "item":
            message.has_ended = False
            message.say(frame.get("content"))
        case "end":
            message.has_ended = True


PROTOCOL = Protocol("n8n", _recognises, _take, {"output": "content"})
