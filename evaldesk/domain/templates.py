"""One-pass substitution. There is no template language, and inserted text is never read again."""

import re
from collections.abc import Mapping
from typing import Any

from evaldesk.domain.cases import CONTEXT_FIELDS, FIELD_LABELS, Content, is_field_key
from evaldesk.domain.cells import as_text, map_text, texts_in, to_cell

_VARIABLE = re.compile(r"\{\{[ \t]*(\w[\w.\-]*(?: [\w.\-]+)*)[ \t]*\}\}")

_GOLDEN = "golden."
# Confident AI's names for the two object fields.
_GOLDEN_ALIASES = {"additional_metadata": "metadata", "custom_column_key_values": "custom"}


def variables_in(template: str) -> list[str]:
    return list(dict.fromkeys(_VARIABLE.findall(template)))


def render_prompt(template: str, variables: Mapping[str, str], content: Content) -> str:
    return _VARIABLE.sub(lambda match: _field_text(content, variables[match[1]]), template)


def payload_field(token: str) -> str | None:
    """The field key that a payload token such as `golden.input` names."""
    if not token.startswith(_GOLDEN):
        return None
    name = token.removeprefix(_GOLDEN)
    return _GOLDEN_ALIASES.get(name) or (name if is_field_key(name) else None)


def payload_tokens(payload: Any) -> list[str]:
    texts = texts_in(payload)
    return [text for text in texts if payload_field(text)] + [v for text in texts for v in variables_in(text)]


def render_payload(payload: Any, content: Content) -> Any:
    """Fill a parsed JSON body. A string that is one token alone takes the field's own type."""

    def fill(text: str) -> Any:
        whole = _VARIABLE.fullmatch(text)
        if key := payload_field(whole[1] if whole else text):
            return content.field(key)
        return _VARIABLE.sub(lambda match: _field_text(content, payload_field(match[1]) or ""), text)

    return map_text(payload, fill)


def _field_text(content: Content, key: str) -> str:
    value = content.field(key)
    if key in CONTEXT_FIELDS:
        return "\n\n".join(value)
    return to_cell(key, value) if key in FIELD_LABELS else as_text(value)
