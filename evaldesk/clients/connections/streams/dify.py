"""Dify's chat, agent and workflow apps."""

from collections.abc import Sequence

from evaldesk.clients.connections.streams.frames import Frame
from evaldesk.clients.connections.streams.protocol import StreamProtocol, StreamState, list_or_empty
from evaldesk.domain.cells import as_text
from evaldesk.domain.key_paths import follow
from evaldesk.domain.tool_calls import arguments_of

_OWN_EVENTS = ("agent_message", "agent_thought", "message_end", "message_replace", "workflow_started", "text_chunk")
_SUCCEEDED = ("succeeded", "partial-succeeded")


def _recognises(frames: Sequence[Frame]) -> bool:
    return any(
        frame.get("event") in _OWN_EVENTS or (frame.get("event") == "message" and frame.get("answer") is not None)
        for frame in frames
    )


def _read_frame(state: StreamState, frame: Frame) -> None:
    match frame.kind:
        case "message" | "agent_message":
            state.add_text(frame.get("answer"))
        case "text_chunk":
            state.add_text(frame.get("data.text"))
        case "message_replace":
            state.pieces = [as_text(frame.get("answer"))]
        case "text_replace":
            state.pieces = [as_text(frame.get("data.text"))]
        case "agent_thought":
            _read_tool_calls(state, frame)
        case "message_end":
            state.has_ended = True
            state.passages = list_or_empty(frame.get("metadata.retriever_resources"))
            state.input_tokens = frame.get("metadata.usage.prompt_tokens")
            state.output_tokens = frame.get("metadata.usage.completion_tokens")
            state.cost = frame.get("metadata.usage.total_price")
        case "workflow_finished":
            _finish_workflow(state, frame)


def _read_tool_calls(state: StreamState, frame: Frame) -> None:
    """Read the tool calls in an agent's thought, which is sent again each time it grows."""
    # The tools are separated by semicolons, and their inputs are keyed by name.
    inputs = arguments_of({"arguments": frame.get("tool_input")})
    for name in filter(None, as_text(frame.get("tool")).split(";")):
        state.set_tool_call([frame.get("id"), name], name, follow(inputs, [name], inputs))


def _finish_workflow(state: StreamState, frame: Frame) -> None:
    state.has_ended = True
    status = frame.get("data.status")
    if status and status not in _SUCCEEDED:
        state.error = frame.get("data.error") or status
    outputs = frame.get("data.outputs")
    # A workflow that streamed no text may still have a single output.
    if not state.text and isinstance(outputs, dict) and len(outputs) == 1:
        (output,) = outputs.values()
        state.add_text(output)


PROTOCOL = StreamProtocol(
    "Dify",
    _recognises,
    _read_frame,
    {"output": "answer", "retrieval_context": "metadata.retriever_resources", "tools_called": "tool"},
)
