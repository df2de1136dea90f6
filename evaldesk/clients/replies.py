"""A reply's text as JSON values: one document, or the frames of a stream."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from evaldesk.clients.failures import CallFailed
from evaldesk.domain.cells import WrittenNumber
from evaldesk.domain.i18n import tr
from evaldesk.domain.text import one_line

Redact = Callable[[str], str]
_DECODER = json.JSONDecoder(parse_float=WrittenNumber, strict=False)
_LINE_END = re.compile(r"\r\n?|\n")
_NDJSON_TYPES = ("ndjson", "jsonl", "json-seq", "stream+json")


class Frame(NamedTuple):
    event: str
    value: Any
    """JSON if the frame is an object, an array or a quoted string; otherwise its text."""


def excerpt(text: str, redact: Redact) -> str:
    return one_line(redact(text), 300)


def parse_json(text: str, redact: Redact, *, exact_numbers: bool = True) -> Any:
    try:
        return _DECODER.decode(text) if exact_numbers else json.loads(text)
    except (ValueError, RecursionError):
        raise CallFailed(tr("The reply is not JSON. It was: {reply}", reply=excerpt(text, redact))) from None


def format_of(chosen: str, content_type: str) -> str:
    if chosen != "auto":
        return chosen
    if "event-stream" in content_type:
        return "sse"
    return "ndjson" if any(name in content_type for name in _NDJSON_TYPES) else "json"


def frames(text: str, reply_format: str) -> list[Frame]:
    lines = _LINE_END.split(text)
    if reply_format == "ndjson":
        return [Frame("message", _value(line)) for line in lines if line.strip()]
    return list(_events(lines))


def count_of(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**31 else None


def _events(lines: list[str]) -> Iterator[Frame]:
    event, data = "", list[str]()
    for line in [*lines, ""]:
        name, _, value = line.partition(":")
        if name == "data":
            data.append(value.removeprefix(" "))
        elif name == "event":
            event = value.strip()
        elif not line:
            if data == ["[DONE]"]:
                return
            if data:
                yield Frame(event or "message", _value("\n".join(data)))
            event, data = "", []


def _value(text: str) -> Any:
    try:
        return _DECODER.decode(text) if text.lstrip()[:1] in ("{", "[", '"') else text
    except (ValueError, RecursionError):
        return text
