"""What a stream's protocol is, and what reading one gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evaldesk.clients.connections.streams.frames import Frame
from evaldesk.domain.cells import as_text
from evaldesk.domain.tool_calls import arguments_of


@dataclass
class Message:
    """What a stream has said so far."""

    pieces: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    passages: list[Any] = field(default_factory=list)
    calls: dict[Any, dict[str, Any]] = field(default_factory=dict)
    """By the id or position that the stream gives each."""
    input_tokens: Any = None
    output_tokens: Any = None
    cost: Any = None
    has_ended: bool = False
    """The protocol's own end has come."""
    finish_reason: str = ""
    error: Any = None
    outermost: Any = None
    """The id of the step that gives the reply, where a stream tells of several."""
    _begins_paragraph: bool = False
    _marked_pieces: int = 0
    _marked_calls: int = 0

    def say(self, piece: Any) -> None:
        if text := as_text(piece):
            is_apart = self._begins_paragraph and self.pieces and not self.pieces[-1].endswith("\n")
            self.pieces.append(f"\n\n{text}" if is_apart else text)
            self._begins_paragraph = False

    def think(self, piece: Any) -> None:
        self.reasoning.append(as_text(piece))

    def begin_paragraph(self) -> None:
        """For a further message of one reply, as an agent writes before and after a tool call."""
        self._begins_paragraph = True

    def mark(self) -> None:
        self._marked_pieces, self._marked_calls = len(self.pieces), len(self.calls)

    def go_back_to_mark(self) -> None:
        """A step is being tried again, so what it said no longer counts."""
        del self.pieces[self._marked_pieces :]
        self.begin_paragraph()
        self.calls = dict(list(self.calls.items())[: self._marked_calls])

    def add_to_call(self, key: Any, name: Any = None, fragment: Any = None) -> None:
        """The arguments come as fragments of their JSON."""
        call = self.calls.setdefault(as_text(key), {"name": "", "fragments": []})
        call["name"] = as_text(name) or call["name"]
        call["fragments"].append(as_text(fragment))

    def set_call(self, key: Any, name: Any, arguments: Any) -> None:
        self.calls[as_text(key)] = {"name": as_text(name), "fragments": [as_text(arguments)]}

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        return [
            {"name": call["name"], "input_parameters": arguments_of({"arguments": "".join(call["fragments"])}) or {}}
            for call in self.calls.values()
        ]


class Protocol(NamedTuple):
    title: str
    recognises: Callable[[Sequence[Frame]], bool]
    take: Callable[[Message, Frame], None]
    """Adds one frame to the message."""
    paths: Mapping[str, str]
    """By field: the key path that Ping proposes. With it, the protocol's own reading of the field is used."""

    def read(self, frames: Sequence[Frame]) -> Message:
        message = Message()
        for frame in frames:
            self.take(message, frame)
        return message


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
