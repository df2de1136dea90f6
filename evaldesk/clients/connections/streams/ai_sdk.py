"""Vercel's AI SDK: the UI message stream, and the lines with codes that version 4 writes."""

from collections.abc import Sequence

from evaldesk.clients.connections.streams.frames import DONE, Frame
from evaldesk.clients.connections.streams.protocol import StreamProtocol, StreamState

_OWN_KINDS = ("text-start", "text-delta", "reasoning-delta", "tool-input-start", "tool-input-available", "start-step")
_TITLE = "Vercel AI SDK"
_PATHS = {"output": "delta", "tools_called": "input"}


class _Code:
    """The codes that begin the lines of version 4."""

    TEXT = "0"
    ERROR = "3"
    TOOL_CALL = "9"
    FINISH = "d"
    START_STEP = "f"
    REASONING = "g"


def _recognises(frames: Sequence[Frame]) -> bool:
    return any(frame.kind in _OWN_KINDS for frame in frames)


def _read_frame(state: StreamState, frame: Frame) -> None:
    match frame.kind:
        case "text-delta":
            state.add_text(frame.get("delta") or frame.get("textDelta") or frame.get("text"))
        case "reasoning-delta":
            state.add_reasoning(frame.get("delta"))
        case "tool-input-available":
            state.set_tool_call(frame.get("toolCallId"), frame.get("toolName"), frame.get("input"))
        case "start-step":
            state.begin_paragraph()
            state.begin_step()
        case "reset-step":
            state.discard_step()
        case "abort":
            state.finish_reason = "abort"
        case "finish":
            state.has_ended = True
            state.finish_reason = state.finish_reason or frame.get("finishReason") or ""
    # An app may leave the finish part out.
    if frame.event == DONE:
        state.has_ended = True


def _recognises_coded_lines(frames: Sequence[Frame]) -> bool:
    is_all_coded = all(len(frame.event) == 1 for frame in frames)
    return is_all_coded and any(frame.event in (_Code.TEXT, _Code.TOOL_CALL, _Code.START_STEP) for frame in frames)


def _read_coded_line(state: StreamState, frame: Frame) -> None:
    match frame.event:
        case _Code.TEXT:
            state.add_text(frame.value)
        case _Code.REASONING:
            state.add_reasoning(frame.value)
        case _Code.ERROR:
            state.error = frame.value
        case _Code.TOOL_CALL:
            state.set_tool_call(frame.get("toolCallId"), frame.get("toolName"), frame.get("args"))
        case _Code.START_STEP:
            state.begin_paragraph()
        case _Code.FINISH:
            state.has_ended = True
            state.finish_reason = frame.get("finishReason") or ""
            state.input_tokens = frame.get("usage.promptTokens")
            state.output_tokens = frame.get("usage.completionTokens")


PROTOCOL = StreamProtocol(_TITLE, _recognises, _read_frame, _PATHS)
CODED_PROTOCOL = StreamProtocol(_TITLE, _recognises_coded_lines, _read_coded_line, _PATHS)
