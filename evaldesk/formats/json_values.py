"""Parses text as a series of JSON values. A JSON document is one value, and JSON Lines has one on each line."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from evaldesk.domain.cells import WrittenNumber, too_deep
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr

_SPACE = re.compile(r"\s*")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


def _object_with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        clashing_key = next((key for key, value in pairs if record[key] != value), None)
        if clashing_key:
            raise InvalidInput(
                tr("The key “{key}” appears twice in one object, with different values.", key=clashing_key)
            )
    return record


_DECODER = json.JSONDecoder(
    parse_float=WrittenNumber,
    # pandas writes a missing cell as NaN.
    parse_constant=lambda name: None if name == "NaN" else name,
    object_pairs_hook=_object_with_unique_keys,
    strict=False,
)


def top_level_values(text: str) -> Iterator[tuple[int, Any]]:
    """Yields the line number and the value of each top-level value.

    A broken line of JSON Lines yields an `InvalidInput` in place of its value. A broken document raises one.
    """
    line_end = "\n" if "\n" in text else "\r"
    line_number = 1
    previous_start = 0
    first_start = _end_of_match(_SPACE, text, 0)
    start = first_start
    while start < len(text):
        line_number += text.count(line_end, previous_start, start)
        try:
            value, end = _parse_value(text, start, is_first=start == first_start)
        except RecursionError:
            raise too_deep() from None
        yield line_number, value
        # Lines that were cut from an array still end in commas.
        if text.startswith(",", end):
            end += 1
        previous_start = start
        start = _end_of_match(_SPACE, text, end)


def _parse_value(text: str, start: int, *, is_first: bool) -> tuple[Any, int]:
    """The value that begins at `start`, or the error of its line, and the position where it ends."""
    end_of_line = _end_of_match(_REST_OF_LINE, text, start)
    line = text[start:end_of_line].rstrip()
    # A line that leaves an array or an object open starts a document that spans lines.
    if line.endswith(("{", "[")) or (line[0] == "[" and line[-1] != "]"):
        return _parse_document(text, start)
    try:
        value, length = _DECODER.raw_decode(line)
    except json.JSONDecodeError as error:
        # The first value may go on past its line. A later one that does not parse is a bad row.
        if is_first:
            with suppress(ValueError, RecursionError):
                return _DECODER.raw_decode(text, start)
        problem = tr("Not valid JSON at column {column}: {reason}.", column=error.colno, reason=error.msg)
        return InvalidInput(problem), end_of_line
    except (InvalidInput, ValueError) as error:
        return InvalidInput(str(error)), end_of_line
    return value, start + length


def _parse_document(text: str, start: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise InvalidInput(
            tr(
                "Line {line}, column {column} is not valid JSON: {reason}.",
                line=error.lineno,
                column=error.colno,
                reason=error.msg,
            )
        ) from None
    except ValueError as error:
        # An integer with more digits than Python converts.
        raise InvalidInput(str(error)) from None


def _end_of_match(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
