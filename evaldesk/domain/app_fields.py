"""Case fields as an app reports them, in a reply or a posted result."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from evaldesk.domain.cases import CONTEXT_FIELDS, TOOL_FIELDS, checked_field, field_label
from evaldesk.domain.cells import as_text, check_depth, from_cell, map_text
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.text import storable

_PASSAGE_KEYS = ("page_content", "pageContent", "text", "content", "context")


def app_field(key: str, value: Any) -> Any:
    """The value as a case holds it. Raises `InvalidInput` if it has the wrong shape."""
    check_depth(value)
    value = map_text(value, storable)
    if key in CONTEXT_FIELDS:
        if not isinstance(value, list | str | None):
            raise InvalidInput(tr("{field} must be a list of passages.", field=field_label(key)))
        passages = map(_passage, value if isinstance(value, list) else [value])
        value = [passage for passage in passages if passage.strip()]
    elif key in TOOL_FIELDS and isinstance(value, list):
        value = [_tool_call(call) for call in value]
    return checked_field(key, from_cell(key, value))


def _passage(item: Any) -> str:
    if isinstance(item, Mapping):
        return next((item[key] for key in _PASSAGE_KEYS if isinstance(item.get(key), str)), as_text(item))
    return as_text(item)


def _tool_call(call: Any) -> Any:
    """OpenAI nests a call under `function`."""
    if not isinstance(call, Mapping) or not isinstance(function := call.get("function"), Mapping):
        return call
    arguments = function.get("arguments")
    with suppress(TypeError, ValueError, RecursionError):
        arguments = json.loads(arguments or "{}")
    return {"name": function.get("name"), "input_parameters": arguments}
