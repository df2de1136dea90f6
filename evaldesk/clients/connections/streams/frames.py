"""A stream's text as frames: server-sent events, or one JSON value a line."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from evaldesk.clients.http.failures import CallFailed
from evaldesk.clients.http.json_replies import DECODER
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import follow

UNNAMED = "message"
"""The event of a frame that names none."""
DONE = "[DONE]"
"""The event of the frame that many servers end on."""
_LINE_END = re.compile(r"\r\n?|\n")
_NDJSON_TYPES = ("ndjson", "jsonl", "json-seq", "stream+json")
_SSE_START = re.compile(r"\s*(?::[^\n]*\s+)*+(?:(?:event|id|retry):[^\n]*\s+)*+data:")
# As version 4 of Vercel's AI SDK writes them: a code, a colon and JSON.
_CODED_LINE = re.compile(r'([0-9a-k]):(?=["{\[])')
_SECOND_OBJECT = re.compile(r"\s*\{[^\n]*\}\s*\n\s*\{")


class Frame(NamedTuple):
    event: str
    value: Any
    """JSON if the frame is an object, an array or a quoted string; otherwise its text. None if it has no data."""

    def get(self, path: str) -> Any:
        return follow(self.value, path.split("."))

    @property
    def kind(self) -> str:
        """What it says that it is, in its JSON or else by its event."""
        named = self.value.get("type") or self.value.get("event") if isinstance(self.value, dict) else None
        return named if isinstance(named, str) else self.event


def format_of(chosen: str, content_type: str, text: str) -> str:
    """Some servers label a stream as JSON or as plain text."""
    if chosen != "auto":
        return chosen
    if "event-stream" in content_type or _SSE_START.match(text):
        return "sse"
    is_by_line = any(name in content_type for name in _NDJSON_TYPES)
    return "ndjson" if is_by_line or _SECOND_OBJECT.match(text) or _CODED_LINE.match(text) else "json"


def frames_of(text: str, reply_format: str) -> list[Frame]:
    lines = _LINE_END.split(text)
    raw = list(_lines(lines) if reply_format == "ndjson" else _events(lines))
    values = [_value(data) for _, data in raw]
    is_plain = [
        isinstance(data, str) and value is data and bool(data.strip())
        for value, (_, data) in zip(values, raw, strict=True)
    ]
    if raw and is_plain[-1]:
        has_json = reply_format == "ndjson" or any(isinstance(value, dict) for value in values)
        is_broken_json = has_json and str(values[-1]).lstrip().startswith("{")
        if is_broken_json or lines[-1]:
            raise CallFailed(tr("The stream ended in the middle of a frame."))
    # Among frames of plain text, "yes" and [1] are text too, quotes and brackets included.
    plain_events = {event for (event, _), plain in zip(raw, is_plain, strict=True) if plain}
    return [
        Frame(event, data if event in plain_events and not isinstance(value, dict) else value)
        for (event, data), value in zip(raw, values, strict=True)
    ]


def _lines(lines: list[str]) -> Iterator[tuple[str, str | None]]:
    for line in filter(str.strip, lines):
        coded = _CODED_LINE.match(line)
        yield (coded[1], line[coded.end() :]) if coded else (UNNAMED, line)


def _events(lines: list[str]) -> Iterator[tuple[str, str | None]]:
    event, data = "", list[str]()
    for line in [*lines, ""]:
        name, _, value = line.partition(":")
        if name == "data" and value.strip() == DONE and not data:
            yield DONE, None
            return
        if name == "data":
            data.append(value.removeprefix(" "))
        elif name == "event":
            event = value.strip()
        elif not line:
            if data or event:
                yield event or UNNAMED, "\n".join(data) if data else None
            event, data = "", []


def _value(text: str | None) -> Any:
    try:
        return DECODER.decode(text) if text and text.lstrip()[:1] in ("{", "[", '"') else text
    except ValueError, RecursionError:
        return text
