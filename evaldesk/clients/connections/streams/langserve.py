"""LangServe's /stream, /stream_events and /stream_log."""

from collections.abc import Sequence
from typing import Any

from evaldesk.clients.connections.streams.frames import DONE, Frame
from evaldesk.clients.connections.streams.protocol import StreamProtocol, StreamState, list_or_empty
from evaldesk.domain.key_paths import follow

_EVENTS = {"metadata", "data", "error", "end", DONE}
# A chain streams a message, or an object with one of these.
_TEXT_KEYS = ("content", "answer", "output", "result", "text")


def _recognises(frames: Sequence[Frame]) -> bool:
    has_own_sign = Frame("end", None) in frames or any(frame.get("run_id") for frame in frames)
    return has_own_sign and {frame.event for frame in frames} <= _EVENTS


def _read_frame(state: StreamState, frame: Frame) -> None:
    if frame.event == "end":
        state.has_ended = True
    elif frame.event == "data":
        if frame.kind.startswith("on_"):
            _read_event(state, frame)
        elif operations := frame.get("ops"):
            _read_log_patch(state, list_or_empty(operations))
        else:
            _read_chunk(state, frame.value)


def _read_log_patch(state: StreamState, operations: list[Any]) -> None:
    """Read a JSON patch from /stream_log. Each operation that appends to the streamed output holds a chunk."""
    for operation in operations:
        if follow(operation, ["path"]) == "/streamed_output/-":
            _read_chunk(state, operation.get("value"))


def _read_event(state: StreamState, frame: Frame) -> None:
    """Read an event from /stream_events."""
    # Inner steps stream too, such as a model that rewords the question. Only the outermost one gives the reply.
    state.root_run_id = state.root_run_id or frame.get("run_id")
    if frame.kind.endswith("_stream") and frame.get("run_id") == state.root_run_id:
        _read_chunk(state, frame.get("data.chunk"))
    elif frame.kind == "on_retriever_end":
        state.passages = list_or_empty(frame.get("data.output.documents") or frame.get("data.output"))
    elif frame.kind == "on_tool_start":
        state.set_tool_call(frame.get("run_id"), frame.get("name"), frame.get("data.input"))


def _read_chunk(state: StreamState, chunk: Any) -> None:
    """Read a piece of a chain's output: text, an object that holds text, or a list of either."""
    if isinstance(chunk, list):
        for block in chunk:
            _read_chunk(state, block)
    elif isinstance(chunk, dict):
        state.passages = list_or_empty(chunk.get("context")) or state.passages
        state.finish_reason = follow(chunk, ["response_metadata", "finish_reason"]) or state.finish_reason
        for call in list_or_empty(chunk.get("tool_call_chunks")):
            state.extend_tool_call(follow(call, ["index"]), follow(call, ["name"]), follow(call, ["args"]))
        for key in _TEXT_KEYS:
            if key in chunk:
                _read_chunk(state, chunk[key])
                break
    else:
        state.add_text(chunk)


PROTOCOL = StreamProtocol(
    "LangServe",
    _recognises,
    _read_frame,
    {"output": "content", "retrieval_context": "context", "tools_called": "tool_call_chunks"},
)
