"""Dify's chat, agent and workflow apps."""

from collections.abc import Sequence

from evaldesk.clients.connections.streams.frames import Frame
from evaldesk.clients.connections.streams.protocol import Message, Protocol, listed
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


def _take(message: Message, frame: Frame) -> None:
    match frame.kind:
        case "message" | "agent_message":
            message.say(frame.get("answer"))
        case "text_chunk":
            message.say(frame.get("data.text"))
        case "message_replace":
            message.pieces = [as_text(frame.get("answer"))]
        case "text_replace":
            message.pieces = [as_text(frame.get("data.text"))]
        case "agent_thought":
            _take_tools(message, frame)
        case "message_end":
            message.has_ended = True
            message.passages = listed(frame.get("metadata.retriever_resources"))
            message.input_tokens = frame.get("metadata.usage.prompt_tokens")
            message.output_tokens = frame.get("metadata.usage.completion_tokens")
            message.cost = frame.get("metadata.usage.total_price")
        case "workflow_finished":
            _finish_workflow(message, frame)


def _take_tools(message: Message, frame: Frame) -> None:
    """A thought is sent again as it grows. Its tools are separated by semicolons, and their inputs keyed by name."""
    inputs = arguments_of({"arguments": frame.get("tool_input")})
    for name in filter(None, as_text(frame.get("tool")).split(";")):
        message.set_call([frame.get("id"), name], name, follow(inputs, [name], inputs))


def _finish_workflow(message: Message, frame: Frame) -> None:
    message.has_ended = True
    if (status := frame.get("data.status")) and status not in _SUCCEEDED:
        message.error = frame.get("data.error") or status
    outputs = frame.get("data.outputs")
    if not message.text and isinstance(outputs, dict) and len(outputs) == 1:
        message.say(*outputs.values())


PROTOCOL = Protocol(
    "Dify",
    _recognises,
    _take,
    {"output": "answer", "retrieval_context": "metadata.retriever_resources", "tools_called": "tool"},
)
