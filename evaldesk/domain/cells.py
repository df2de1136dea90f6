"""A field as the text of one cell, and back. Tables, files, templates and the clipboard share this."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from evaldesk.domain.case_fields import CASE_FIELDS, STRUCTURED_FIELDS, TOOL_FIELDS, Shape
from evaldesk.domain.cases import field_label
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.key_paths import follow
from evaldesk.domain.tool_calls import NO_CALLS, is_tool_call, tool_call

MAX_JSON_DEPTH = 100
_PASSAGE_PATHS = ("page_content", "pageContent", "text", "content", "context", "node.text", "content.text")
_ODD_SPACE_BETWEEN_ITEMS = re.compile(r"""(?<=[^\\]["'}][,:])[\u00a0\u3000]+(?=["'{])""")


class WrittenNumber(float):
    """A JSON number that remembers its spelling, so that 1.10 stays 1.10 in a text field."""

    spelling: str

    def __new__(cls, spelling: str) -> WrittenNumber:
        number = super().__new__(cls, spelling)
        number.spelling = str(spelling)
        return number


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, WrittenNumber):
        return value.spelling
    return json.dumps(value, ensure_ascii=False)


def to_cell(key: str, value: Any) -> str:
    if not value:
        return ""
    if key == "tags" and not any("," in tag or tag.startswith("[") for tag in value):
        return ", ".join(value)
    return as_text(value)


def from_cell(key: str, cell: Any) -> Any:
    """The field's value for a cell, which is text or, from a JSON file, any JSON value."""
    if key not in STRUCTURED_FIELDS:
        return as_text(cell)
    if cell is None or (isinstance(cell, str) and not cell.strip()):
        return {} if key == "metadata" else ()
    value = _parsed(cell, "{" if key in ("metadata", *TOOL_FIELDS) else "") if isinstance(cell, str) else cell
    match CASE_FIELDS[key].shape:
        case Shape.PASSAGES:
            return tuple(map(passage_text, value)) if isinstance(value, list) else (passage_text(cell),)
        case Shape.ANSWERS:
            return tuple(map(as_text, value) if isinstance(value, list) else as_text(cell).splitlines())
        case Shape.TAGS:
            return tuple(map(as_text, value) if isinstance(value, list) else as_text(cell).split(","))
        case Shape.TOOL_CALLS:
            return _tool_calls(key, value)
    check_depth(value)
    return value


def passage_text(item: Any) -> str:
    """Frameworks wrap a passage in an object, beside its metadata."""
    for path in _PASSAGE_PATHS if isinstance(item, Mapping) else ():
        if isinstance(text := follow(item, path.split(".")), str):
            return text
    return as_text(item)


def listed_answers(cell: Any) -> list[str]:
    """The texts in a cell that holds a list of nothing else. Empty for any other cell."""
    value = _parsed(cell, "") if isinstance(cell, str) and cell.lstrip().startswith("[") else cell
    is_list = isinstance(value, list) and all(isinstance(item, str) and item.strip() for item in value)
    return list(value) if is_list else []


def _tool_calls(key: str, value: Any) -> Any:
    check_depth(value)
    if isinstance(value, str):
        if value.lstrip().startswith(("[", "{")):
            raise InvalidInput(tr("{field} is not valid JSON.", field=field_label(key)))
        value = [name.strip() for name in value.split(",")]
    return tuple(map(tool_call, filter(is_tool_call, value if isinstance(value, list) else [value]))) or NO_CALLS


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
    found: list[str] = []

    def collect(text: str) -> str:
        found.append(text)
        return text

    map_text(value, collect, keys_too=keys_too)
    return found


def json_document(text: str | bytes, **options: Any) -> Any:
    """Raises `InvalidInput`. `options` are those of `json.loads`."""
    try:
        document = json.loads(text, strict=False, **options)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise InvalidInput(tr("This is not valid JSON: {reason}", reason=error)) from None
    check_depth(document)
    return document


def check_depth(value: Any, depth: int = 1) -> None:
    if isinstance(value, dict | list):
        if depth > MAX_JSON_DEPTH:
            raise too_deep()
        for item in value.values() if isinstance(value, dict) else value:
            check_depth(item, depth + 1)


def too_deep() -> InvalidInput:
    return InvalidInput(tr("The JSON is nested more than {limit} levels deep.", limit=MAX_JSON_DEPTH))


def _parsed(text: str, other_opener: str) -> Any:
    """The list or object that a cell spells, in JSON or as pandas writes it; else the text itself."""
    stripped = text.strip()
    if stripped[0] not in "[" + other_opener:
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
