"""A case and the rules that every way of writing one must keep."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from evaldesk.domain.case_fields import CASE_FIELDS, FIELD_LABELS, MAX_FIELD_LENGTH, STRUCTURED_FIELDS, Shape
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import UNSTORABLE
from evaldesk.domain.tool_calls import NO_CALLS, NoCalls

CUSTOM_PREFIX = "custom."
"""Starts the field key of a column that the user named, as in `custom.Level`."""

_LENGTH_LIMITS = {key: field.limit for key, field in CASE_FIELDS.items()}
# With an option, `json.dumps` would build a new encoder for each field.
_to_json = json.JSONEncoder(ensure_ascii=False).encode


class Content(NamedTuple):
    """What one revision of a case says, in the order of `CASE_FIELDS`. An empty field is one that is not supplied."""

    input: str
    expected_output: str = ""
    accepted_outputs: Sequence[str] = ()
    actual_output: str = ""
    context: Sequence[str] = ()
    retrieval_context: Sequence[str] = ()
    tools_called: Sequence[Mapping[str, Any]] = ()
    expected_tools: Sequence[Mapping[str, Any]] = ()
    name: str = ""
    comments: str = ""
    tags: Sequence[str] = ()
    metadata: Mapping[str, Any] = {}
    reference_form: str = ""
    custom: Mapping[str, str] = {}

    def field(self, key: str) -> Any:
        """The value under a field key: a key of `CASE_FIELDS`, or `custom.<column>`."""
        if key.startswith(CUSTOM_PREFIX):
            return self.custom.get(key.removeprefix(CUSTOM_PREFIX), "")
        return getattr(self, key)

    def filled_keys(self) -> list[str]:
        keys = [key for key, value in zip(CASE_FIELDS, self, strict=False) if value]
        return keys + [CUSTOM_PREFIX + column for column in self.custom]

    def filled_fields(self) -> dict[str, Any]:
        """The values that are not empty, by field key. `make_content` builds the same content from them."""
        return {key: self.field(key) for key in self.filled_keys()}

    def with_fields(self, changes: Mapping[str, Any]) -> Content:
        """A checked copy in which only the given fields differ."""
        return make_content(self.filled_fields() | dict(changes))


class Case(NamedTuple):
    """A case of a dataset, with the content of its current revision."""

    id: int
    case_order: int
    revision_id: int
    content: Content


def field_label(key: str) -> str:
    if key.startswith(CUSTOM_PREFIX):
        return key.removeprefix(CUSTOM_PREFIX)
    return tr(CASE_FIELDS[key].label)


def is_field_key(key: str) -> bool:
    return key in CASE_FIELDS or (key.startswith(CUSTOM_PREFIX) and key != CUSTOM_PREFIX)


def length_limit(key: str) -> int:
    return _LENGTH_LIMITS.get(key, MAX_FIELD_LENGTH)


def is_shown(key: str) -> bool:
    return key in FIELD_LABELS or key.startswith(CUSTOM_PREFIX)


def make_content(fields: Mapping[str, Any]) -> Content:
    """Build a case from values by field key, or raise `InvalidInput` naming the rule that is broken."""
    built: dict[str, Any] = {"input": checked_field("input", fields.get("input", ""))}
    for key, value in fields.items():
        if key == "input" or not value:
            continue
        if key in CASE_FIELDS:
            built[key] = checked_field(key, value)
        elif is_field_key(key) and not UNSTORABLE.search(key):
            built.setdefault("custom", {})[key.removeprefix(CUSTOM_PREFIX)] = checked_field(key, value)
        else:
            raise InvalidInput(tr("A case has no field “{field}”.", field=key))
    return Content(**built)


def checked_field(key: str, value: Any) -> Any:
    """Return a field's value as it will be stored, or raise `InvalidInput`."""
    if key == "input":
        value = value.strip()
        if not value:
            raise InvalidInput(tr("The question is empty."))
    if key in STRUCTURED_FIELDS:
        value = _checked_structure(key, value)
        text = _to_json(value)
    else:
        text = value
    limit = _LENGTH_LIMITS.get(key, MAX_FIELD_LENGTH)
    if len(text) > limit:
        raise InvalidInput(
            tr(
                "{field} has {length:,} characters; the limit is {limit:,}.",
                field=field_label(key),
                length=len(text),
                limit=limit,
            )
        )
    # ASCII text can hold no surrogate, so it is spared the slower search.
    is_unstorable = "\0" in text if text.isascii() else UNSTORABLE.search(text)
    if is_unstorable:
        raise InvalidInput(tr("{field} holds a NUL or a broken Unicode character.", field=field_label(key)))
    return value


def _checked_structure(key: str, value: Any) -> Any:
    match CASE_FIELDS[key].shape:
        case Shape.OBJECT:
            if not isinstance(value, Mapping):
                raise InvalidInput(tr("Metadata must be a JSON object."))
            return dict(value)
        case Shape.TOOL_CALLS:
            if not all(map(_has_name, value)):
                raise InvalidInput(tr("Each entry of {field} needs a name.", field=field_label(key)))
            return NO_CALLS if isinstance(value, NoCalls) else tuple(value)
        case Shape.LINES:
            return tuple(answer for answer in value if answer.strip())
        case Shape.TAGS:
            return tuple(dict.fromkeys(tag.strip() for tag in value if tag.strip()))
        case _:
            return tuple(value)


def _has_name(call: Any) -> bool:
    return isinstance(call, Mapping) and isinstance(call.get("name"), str) and call["name"].strip() != ""
