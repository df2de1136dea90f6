"""LangServe's /stream, /stream_events and /stream_log."""

from collections.abc import Sequence
from typing import Any

from evaldesk.clients.connections.streams.frames import DONE, Frame
from evaldesk.clients.connections.streams.protocol import Message, Protocol, listed
from evaldesk.domain.key_paths import follow

_EVENTS = {"metadata", "data", "error", "end", DONE}
# A chain streams a message, or an object with one of these.
_TEXT_KEYS = ("content", "answer", "output", "result", "text")


def _recognises(frames: Sequence[Frame]) -> bool:
    has_own_sign = Frame("end", None) in frames or any(frame.get("run_id") for frame in frames)
    return has_own_sign and {frame.event for frame in frames} <= _EVENTS


def _take(message: Message, frame: Frame) -> None:
    if frame.event == "end":
        message.has_ended = True
    elif frame.event == "data" and frame.kind.startswith("on_"):
        _take_event(message, frame)
    elif frame.event == "data" and frame.get("ops"):
        for operation in listed(frame.get("ops")):
            if follow(operation, ["path"]) == "/streamed_output/-":
                _take_chunk(message, operation.get("value"))
    elif frame.event == "data":
        _take_chunk(message, frame.value)


def _take_event(message: Message, frame: Frame) -> None:
    """Inner steps stream too, such as a model that rewords the question. Only the outermost one gives the reply."""
    message.outermost = message.outermost or frame.get("run_id")
    if frame.kind.endswith("_stream") and frame.get("run_id") == message.outermost:
        _take_chunk(message, frame.get("data.chunk"))
    elif frame.kind == "on_retriever_end":
        message.passages = listed(frame.get("data.output.documents") or frame.get("data.output"))
    elif frame.kind == "on_tool_start":
        message.set_call(frame.get("run_id"), frame.get("name"), frame.get("data.input"))


def _take_chunk(message: Message, chunk: Any) -> None:
    if isinstance(chunk, list):
        for block in chunk:
            _take_chunk(message, block)
    elif isinstance(chunk, dict):
        message.passages = listed(chunk.get("context")) or message.passages
        message.finish_reason = follow(chunk, ["response_metadata", "finish_reason"]) or message.finish_reason
        for call in listed(chunk.get("tool_call_chunks")):
            message.add_to_call(*(follow(call, [key]) for key in ("index", "name", "args")))
        _take_chunk(message, next((chunk[key] for key in _TEXT_KEYS if key in chunk), None))
    else:
        message.say(chunk)


PROTOCOL = Protocol(
    "LangServe",
    _recognises,
    _take,
    {"output": "content", "retrieval_context": "context", "tools_called": "tool_call_chunks"},
)
