"""n8n's streaming webhook. Each node that speaks begins and ends its own part."""

from collections.abc import Sequence

from evaldesk.clients.connections.streams.frames import Frame
from evaldesk.clients.connections.streams.protocol import StreamProtocol, StreamState


def _recognises(frames: Sequence[Frame]) -> bool:
    kinds = {frame.get("type") for frame in frames if isinstance(frame.get("type"), str)}
    return "begin" in kinds and ("item" in kinds or kinds <= {"begin", "end", "error"})


def _read_frame(state: StreamState, frame: Frame) -> None:
    match frame.kind:
        case "begin":
            state.has_ended = False
            state.begin_paragraph()
        case "item":
            state.has_ended = False
            state.add_text(frame.get("content"))
        case "end":
            state.has_ended = True


PROTOCOL = StreamProtocol("n8n", _recognises, _read_frame, {"output": "content"})
