"""Vercel's AI SDK: the UI message stream, and the lines with codes that version 4 writes."""

from collections.abc import Sequence

from evaldesk.clients.connections.streams.frames import DONE, Frame
from evaldesk.clients.connections.streams.protocol import Message, Protocol

_OWN_KINDS = ("text-start", "text-delta", "reasoning-delta", "tool-input-start", "tool-input-available", "start-step")
_TITLE = "Vercel AI SDK"
_PATHS = {"output": "delta", "tools_called": "input"}


def _recognises(frames: Sequence[Frame]) -> bool:
    return any(frame.kind in _OWN_KINDS for frame in frames)


def _take(message: Message, frame: Frame) -> None:
    match frame.kind:
        case "text-delta":
            message.say(frame.get("delta") or frame.get("textDelta") or frame.get("text"))
        case "reasoning-delta":
            message.think(frame.get("delta"))
        case "tool-input-available":
            message.set_call(frame.get("toolCallId"), frame.get("toolName"), frame.get("input"))
        case "start-step":
            message.begin_paragraph()
            message.mark()
        case "reset-step":
            message.go_back_to_mark()
        case "abort":
            message.finish_reason = "abort"
        case "finish":
            message.has_ended = True
            message.finish_reason = message.finish_reason or frame.get("finishReason") or ""
    # An app may leave the finish part out.
    message.has_ended |= frame.event == DONE


def _recognises_codes(frames: Sequence[Frame]) -> bool:
    return all(len(frame.event) == 1 for frame in frames) and any(frame.event in "09f" for frame in frames)


def _take_coded(message: Message, frame: Frame) -> None:
    match frame.event:
        case "0":
            message.say(frame.value)
        case "g":
            message.think(frame.value)
        case "3":
            message.error = frame.value
        case "9":
            message.set_call(frame.get("toolCallId"), frame.get("toolName"), frame.get("args"))
        case "f":
            message.begin_paragraph()
        case "d":
            message.has_ended, message.finish_reason = True, frame.get("finishReason") or ""
            message.input_tokens = frame.get("usage.promptTokens")
            message.output_tokens = frame.get("usage.completionTokens")


PROTOCOL = Protocol(_TITLE, _recognises, _take, _PATHS)
CODED_PROTOCOL = Protocol(_TITLE, _recognises_codes, _take_coded, _PATHS)
