"""What a stream's protocol is, and what reading one gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from evaldesk.clients.connections.streams.frames import Frame
from evaldesk.domain.cells import as_text
from evaldesk.domain.tool_calls import arguments_of


@dataclass
class PartialToolCall:
    """A tool call whose arguments may still be arriving, as fragments of their JSON."""

    name: str = ""
    fragments: list[str] = field(default_factory=list)

    def as_case_field(self) -> dict[str, Any]:
        arguments = arguments_of({"arguments": "".join(self.fragments)})
        return {"name": self.name, "input_parameters": arguments or {}}


@dataclass
class StreamState:
    """What a stream has delivered so far. A protocol adds each frame to it."""

    pieces: list[str] = field(default_factory=list)
    """The output's text, as it came."""
    reasoning: list[str] = field(default_factory=list)
    passages: list[Any] = field(default_factory=list)
    partial_tool_calls: dict[str, PartialToolCall] = field(default_factory=dict)
    """By the id or position that the stream gives each."""
    input_tokens: Any = None
    output_tokens: Any = None
    cost: Any = None
    has_ended: bool = False
    """The protocol's own end has come."""
    finish_reason: str = ""
    error: Any = None
    root_run_id: Any = None
    """The id of the step that gives the reply, where a stream tells of several."""
    _begins_paragraph: bool = False
    _pieces_before_step: int = 0
    _tool_calls_before_step: int = 0

    def add_text(self, piece: Any) -> None:
        text = as_text(piece)
        if not text:
            return
        if self._begins_paragraph and self.pieces and not self.pieces[-1].endswith("\n"):
            text = f"\n\n{text}"
        self.pieces.append(text)
        self._begins_paragraph = False

    def add_reasoning(self, piece: Any) -> None:
        self.reasoning.append(as_text(piece))

    def begin_paragraph(self) -> None:
        """Set the next text apart, as when an agent writes both before and after a tool call."""
        self._begins_paragraph = True

    def begin_step(self) -> None:
        """Remember how far the stream has come, for `discard_step`."""
        self._pieces_before_step = len(self.pieces)
        self._tool_calls_before_step = len(self.partial_tool_calls)

    def discard_step(self) -> None:
        """Drop the text and tool calls since `begin_step`, because the step is being tried again."""
        del self.pieces[self._pieces_before_step :]
        self.begin_paragraph()
        self.partial_tool_calls = dict(islice(self.partial_tool_calls.items(), self._tool_calls_before_step))

    def extend_tool_call(self, call_id: Any, name: Any = None, fragment: Any = None) -> None:
        """Add a fragment of JSON to a tool call's arguments, beginning the call if it is new."""
        key = as_text(call_id)
        if key not in self.partial_tool_calls:
            self.partial_tool_calls[key] = PartialToolCall()
        call = self.partial_tool_calls[key]
        call.name = as_text(name) or call.name
        call.fragments.append(as_text(fragment))

    def set_tool_call(self, call_id: Any, name: Any, arguments: Any) -> None:
        """Record a whole tool call, in place of any earlier one with this id."""
        self.partial_tool_calls[as_text(call_id)] = PartialToolCall(as_text(name), [as_text(arguments)])

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        return [call.as_case_field() for call in self.partial_tool_calls.values()]


class StreamProtocol(NamedTuple):
    """One framework's way of streaming a reply: how to recognise it, and how to read it."""

    title: str
    recognises: Callable[[Sequence[Frame]], bool]
    read_frame: Callable[[StreamState, Frame], None]
    paths: Mapping[str, str]
    """By field: the key path that Ping proposes. With it, the protocol's own reading of the field is used."""

    def read(self, frames: Sequence[Frame]) -> StreamState:
        state = StreamState()
        for frame in frames:
            self.read_frame(state, frame)
        return state


def list_or_empty(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
