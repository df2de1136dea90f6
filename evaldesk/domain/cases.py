"""A case and the rules that every way of writing one must keep."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from evaldesk.domain.case_fields import (
    CASE_FIELDS,
    FIELD_LABELS,
    MAX_FIELD_LENGTH,
    MAX_QUESTION_LENGTH,
    STRUCTURED_FIELDS,
    TOOL_FIELDS,
)
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import UNSTORABLE
from evaldesk.domain.tool_calls import NO_CALLS

CUSTOM_PREFIX = "custom."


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

    def with_fields(self, changes: Mapping[str, Any]) -> Content:
        """A checked copy in which only the given fields differ."""
        unchanged = {key: self.field(key) for key in self.filled_keys()}
        return make_content(unchanged | dict(changes))


class Case(NamedTuple):
    id: int
    case_order: int
    revision_id: int
    content: Content


def field_label(key: str) -> str:
    return key.removeprefix(CUSTOM_PREFIX) if key.startswith(CUSTOM_PREFIX) else tr(CASE_FIELDS[key].label)


def is_field_key(key: str) -> bool:
    return key in CASE_FIELDS or (key.startswith(CUSTOM_PREFIX) and key != CUSTOM_PREFIX)


def length_limit(key: str) -> int:
    return CASE_FIELDS[key].limit if key in CASE_FIELDS else MAX_FIELD_LENGTH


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
    """The value as it will be stored."""
    if key == "input":
        value = value.strip()
        if not value:
            raise InvalidInput(tr("The question is empty."))
    if key in STRUCTURED_FIELDS:
        value = _checked_structure(key, value)
        text = json.dumps(value, ensure_ascii=False)
    else:
        text = value
    if len(text) > MAX_QUESTION_LENGTH and len(text) > length_limit(key):
        raise InvalidInput(
            tr(
                "{field} has {length:,} characters; the limit is {limit:,}.",
                field=field_label(key),
                length=len(text),
                limit=length_limit(key),
            )
        )
    if ("\0" in text) if text.isascii() else UNSTORABLE.search(text):
        raise InvalidInput(tr("{field} holds a NUL or a broken Unicode character.", field=field_label(key)))
    return value


def _checked_structure(key: str, value: Any) -> Any:
    if key == "metadata":
        if not isinstance(value, Mapping):
            raise InvalidInput(tr("Metadata must be a JSON object."))
        return dict(value)
    if key in TOOL_FIELDS:
        if not all(isinstance(call, Mapping) and isinstance(call.get("name"), str) for call in value) or any(
            not call["name"].strip() for call in value
        ):
            raise InvalidInput(tr("Each entry of {field} needs a name.", field=field_label(key)))
        return NO_CALLS if value and not len(value) else tuple(value)
    if key == "accepted_outputs":
        return tuple(answer for answer in value if answer.strip())
    if key == "tags":
        return tuple(dict.fromkeys(tag.strip() for tag in value if tag.strip()))
    return tuple(value)
