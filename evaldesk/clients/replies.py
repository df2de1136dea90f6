"""A reply's text as JSON values: one document, or the frames of a stream."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from evaldesk.clients.failures import CallFailed, quoted
from evaldesk.domain.cells import WrittenNumber
from evaldesk.domain.i18n import tr

Redact = Callable[[str], str]
_DECODER = json.JSONDecoder(parse_float=WrittenNumber, strict=False)
_LINE_END = re.compile(r"\r\n?|\n")
_NDJSON_TYPES = ("ndjson", "jsonl", "json-seq", "stream+json")


class Frame(NamedTuple):
    event: str
    value: Any
    """JSON if the frame is an object, an array or a quoted string; otherwise its text."""


def excerpt(text: str, redact: Redact) -> str:
    return quoted(redact(text))


def parse_json(text: str, redact: Redact, *, exact_numbers: bool = True) -> Any:
    try:
        return _DECODER.decode(text) if exact_numbers else json.loads(text)
    except ValueError, RecursionError:
        raise CallFailed(tr("The reply is not JSON. It was: {reply}", reply=excerpt(text, redact))) from None


def format_of(chosen: str, content_type: str) -> str:
    if chosen != "auto":
        return chosen
    if "event-stream" in content_type:
        return "sse"
    return "ndjson" if any(name in content_type for name in _NDJSON_TYPES) else "json"


def frames(text: str, reply_format: str) -> list[Frame]:
    lines = _LINE_END.split(text)
    raw = [("message", line) for line in lines if line.strip()] if reply_format == "ndjson" else list(_events(lines))
    values = [_value(data) for _, data in raw]
    is_plain = [value is data and bool(data.strip()) for value, (_, data) in zip(values, raw, strict=True)]
    has_objects = any(isinstance(value, dict) for value in values)
    if (has_objects or reply_format == "ndjson") and raw and is_plain[-1] and raw[-1][1].lstrip().startswith("{"):
        raise CallFailed(tr("The stream ended in the middle of a frame."))
    # Among frames of plain text, "yes" and [1] are text too, quotes and brackets included.
    plain_events = {event for (event, _), plain in zip(raw, is_plain, strict=True) if plain}
    return [
        Frame(event, data if event in plain_events and not isinstance(value, dict) else value)
        for (event, data), value in zip(raw, values, strict=True)
    ]


def count_of(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**31 else None


def cost_of(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e12 else None


def _events(lines: list[str]) -> Iterator[tuple[str, str]]:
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
                yield event or "message", "\n".join(data)
            event, data = "", []


def _value(text: str) -> Any:
    try:
        return _DECODER.decode(text) if text.lstrip()[:1] in ("{", "[", '"') else text
    except ValueError, RecursionError:
        return text
