"""A field as the text of one cell, and back. Tables, files, templates and the clipboard share this."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from evaldesk.domain.case_fields import CASE_FIELDS, STRUCTURED_FIELDS, TAG_FIELDS, Shape
from evaldesk.domain.cases import field_label
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.tool_calls import NO_CALLS, is_tool_call, tool_call

MAX_JSON_DEPTH = 100
# Where retrieval frameworks keep the text of a passage that they wrap in an object.
_PASSAGE_PATHS = ("page_content", "pageContent", "text", "content", "context", "node.text", "content.text")
# JSON refuses a no-break or ideographic space between items, which pasted text often has.
_ODD_SPACE_BETWEEN_ITEMS = re.compile(r"""(?<=[^\\]["'}][,:])[\u00a0\u3000]+(?=["'{])""")


class WrittenNumber(float):
    """A JSON number that remembers its spelling, so that 1.10 stays 1.10 in a text field."""

    spelling: str

    def __new__(cls, spelling: str) -> WrittenNumber:
        number = super().__new__(cls, spelling)
        number.spelling = str(spelling)
        return number


def as_text(value: Any) -> str:
    """Return text as it is, None as empty text, and any other value as JSON."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, WrittenNumber):
        return value.spelling
    return json.dumps(value, ensure_ascii=False)


def to_cell(key: str, value: Any) -> str:
    """Write a field's value as text that `from_cell` reads back."""
    if not value:
        return ""
    # Tags that would be misread when joined with commas are written as JSON.
    if key in TAG_FIELDS and not any("," in tag or tag.startswith("[") for tag in value):
        return ", ".join(value)
    return as_text(value)


def from_cell(key: str, cell: Any) -> Any:
    """Read a field's value from a cell, which is text or, from a JSON file, any JSON value."""
    if key not in STRUCTURED_FIELDS:
        return as_text(cell)
    shape = CASE_FIELDS[key].shape
    if cell is None or (isinstance(cell, str) and not cell.strip()):
        return {} if shape is Shape.OBJECT else ()
    value = cell
    if isinstance(cell, str):
        may_be_object = shape is Shape.OBJECT or shape is Shape.TOOL_CALLS
        value = _parse_structure(cell, openers="[{" if may_be_object else "[")
    match shape:
        case Shape.PASSAGES:
            return tuple(map(passage_text, value)) if isinstance(value, list) else (passage_text(cell),)
        case Shape.LINES:
            return tuple(map(as_text, value) if isinstance(value, list) else as_text(cell).splitlines())
        case Shape.TAGS:
            return tuple(map(as_text, value) if isinstance(value, list) else as_text(cell).split(","))
        case Shape.TOOL_CALLS:
            return _tool_calls(key, value)
        case _:
            check_depth(value)
            return value


def passage_text(item: Any) -> str:
    """Return the text of a passage, which a framework may have wrapped in an object beside its metadata."""
    if isinstance(item, Mapping):
        for path in _PASSAGE_PATHS:
            text = follow(item, path.split("."))
            if isinstance(text, str):
                return text
    return as_text(item)


def listed_answers(cell: Any) -> list[str]:
    """The texts in a cell that holds a list of nothing else. Empty for any other cell."""
    value = cell
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        value = _parse_structure(cell, openers="[")
    if isinstance(value, list) and all(isinstance(item, str) and item.strip() for item in value):
        return list(value)
    return []


def _tool_calls(key: str, value: Any) -> Any:
    """Read a list of calls, a single call, or tool names between commas."""
    check_depth(value)
    if isinstance(value, str):
        if value.lstrip().startswith(("[", "{")):
            raise InvalidInput(tr("{field} is not valid JSON.", field=field_label(key)))
        value = [name.strip() for name in value.split(",")]
    entries = value if isinstance(value, list) else [value]
    calls = tuple(map(tool_call, filter(is_tool_call, entries)))
    return calls or NO_CALLS


def map_text(value: Any, change: Callable[[str], str], *, keys_too: bool = False) -> Any:
    """Apply `change` to every string value within a field, keeping its structure."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {
            change(key) if keys_too else key: map_text(item, change, keys_too=keys_too) for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return type(value)(map_text(item, change, keys_too=keys_too) for item in value)
    return value


def texts_in(value: Any, *, keys_too: bool = False) -> list[str]:
    """List every string value within a field, however deeply it is nested."""
    found: list[str] = []

    def collect(text: str) -> str:
        found.append(text)
        return text

    map_text(value, collect, keys_too=keys_too)
    return found


def json_document(text: str | bytes, **options: Any) -> Any:
    """Parse JSON, or raise `InvalidInput`. `options` are those of `json.loads`."""
    try:
        document = json.loads(text, strict=False, **options)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise InvalidInput(tr("This is not valid JSON: {reason}", reason=error)) from None
    check_depth(document)
    return document


def check_depth(value: Any, depth: int = 1) -> None:
    """Refuse JSON that is nested so deeply that code which walks it could run out of stack."""
    if isinstance(value, dict | list):
        if depth > MAX_JSON_DEPTH:
            raise too_deep()
        for item in value.values() if isinstance(value, dict) else value:
            check_depth(item, depth + 1)


def too_deep() -> InvalidInput:
    return InvalidInput(tr("The JSON is nested more than {limit} levels deep.", limit=MAX_JSON_DEPTH))


def _parse_structure(text: str, openers: str) -> Any:
    """Parse the list or object that a cell spells, in JSON or as pandas writes it.

    Text that does not start with one of `openers`, or does not parse, is returned as it is.
    """
    stripped = text.strip()
    if stripped[0] not in openers:
        return text
    stripped = _ODD_SPACE_BETWEEN_ITEMS.sub(" ", stripped)
    try:
        value = json.loads(stripped, parse_float=WrittenNumber, strict=False)
    except RecursionError:
        raise too_deep() from None
    except ValueError:
        try:
            with warnings.catch_warnings(action="ignore"):
                value = json.loads(json.dumps(ast.literal_eval(stripped)))
        except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
            return text
    return value if isinstance(value, list | dict) else text
