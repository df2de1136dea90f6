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
# A data line, perhaps after comments and other fields.
_SSE_START = re.compile(r"\s*(?::[^\n]*\s+)*+(?:(?:event|id|retry):[^\n]*\s+)*+data:")
# As version 4 of Vercel's AI SDK writes them: a code, a colon and JSON.
_CODED_LINE = re.compile(r'(?P<code>[0-9a-k]):(?=["{\[])')
# A whole object on the first line, and another on the next.
_SECOND_OBJECT = re.compile(r"\s*\{[^\n]*\}\s*\n\s*\{")


class Frame(NamedTuple):
    """One server-sent event, or one line of a stream."""

    event: str
    value: Any
    """JSON if the frame is an object, an array or a quoted string; otherwise its text. None if it has no data."""

    def get(self, path: str) -> Any:
        """The value at a dotted key path, or None."""
        return follow(self.value, path.split("."))

    @property
    def kind(self) -> str:
        """The frame's type: the `type` or `event` in its JSON, or else the name of its event."""
        if isinstance(self.value, dict):
            named = self.value.get("type") or self.value.get("event")
            if isinstance(named, str):
                return named
        return self.event


def format_of(chosen: str, content_type: str, text: str) -> str:
    """A reply's format: "json", "sse" or "ndjson". It is detected if the `chosen` one is "auto"."""
    if chosen != "auto":
        return chosen
    # The text counts too, since some servers label a stream as JSON or as plain text.
    if "event-stream" in content_type or _SSE_START.match(text):
        return "sse"
    is_labelled_ndjson = any(name in content_type for name in _NDJSON_TYPES)
    if is_labelled_ndjson or _SECOND_OBJECT.match(text) or _CODED_LINE.match(text):
        return "ndjson"
    return "json"


def frames_of(text: str, reply_format: str) -> list[Frame]:
    """Split a stream into frames. Raises `CallFailed` if it ends within one."""
    lines = _LINE_END.split(text)
    undecoded = list(_split_ndjson(lines) if reply_format == "ndjson" else _split_sse(lines))

    frames = []
    plain_text_events = set()
    ends_in_plain_text = False
    for event, data in undecoded:
        value = _decoded(data)
        frames.append(Frame(event, value))
        ends_in_plain_text = data is not None and value is data and data.strip() != ""
        if ends_in_plain_text:
            plain_text_events.add(event)

    if ends_in_plain_text:
        has_open_line = lines[-1] != ""
        if has_open_line or _ends_in_broken_json(frames, reply_format):
            raise CallFailed(tr("The stream ended in the middle of a frame."))

    # Among frames of plain text, "yes" and [1] are text too, quotes and brackets included.
    if plain_text_events:
        for position, (event, data) in enumerate(undecoded):
            value = frames[position].value
            if event in plain_text_events and value is not data and not isinstance(value, dict):
                frames[position] = Frame(event, data)
    return frames


def _ends_in_broken_json(frames: list[Frame], reply_format: str) -> bool:
    """Whether the last frame, which could not be decoded, begins an object in a stream of JSON."""
    is_json_stream = reply_format == "ndjson" or any(isinstance(frame.value, dict) for frame in frames)
    return is_json_stream and str(frames[-1].value).lstrip().startswith("{")


def _split_ndjson(lines: list[str]) -> Iterator[tuple[str, str | None]]:
    """Yield each line's event and data. A line's code, if it has one, is its event."""
    for line in filter(str.strip, lines):
        if coded := _CODED_LINE.match(line):
            yield coded["code"], line[coded.end() :]
        else:
            yield UNNAMED, line


def _split_sse(lines: list[str]) -> Iterator[tuple[str, str | None]]:
    """Yield each server-sent event's name and data, up to `[DONE]`."""
    event = ""
    data_lines: list[str] = []
    # A blank line ends an event, and some servers leave the last one out.
    for line in [*lines, ""]:
        name, _, value = line.partition(":")
        if name == "data":
            if not data_lines and value.strip() == DONE:
                yield DONE, None
                return
            data_lines.append(value.removeprefix(" "))
        elif name == "event":
            event = value.strip()
        elif not line:
            if data_lines:
                yield event or UNNAMED, "\n".join(data_lines)
            elif event:
                yield event, None
            event = ""
            data_lines = []


def _decoded(data: str | None) -> Any:
    """The JSON object, array or quoted string that the data spells. Any other data is returned as it is."""
    if not data or not data.lstrip().startswith(("{", "[", '"')):
        return data
    try:
        return DECODER.decode(data)
    except ValueError, RecursionError:
        return data
