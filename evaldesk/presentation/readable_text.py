"""A case's fields and outputs, laid out for a person to read. What is stored stays as it came."""

import json
import re
from collections.abc import Sequence

from evaldesk.domain.case_fields import CONTEXT_FIELDS, LINE_FIELDS, TAG_FIELDS
from evaldesk.domain.cases import Content
from evaldesk.domain.spec.templates import field_text
from evaldesk.domain.text.normalization import storable

_LONGEST_INDENTED = 200_000
_INDENT = "  "
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\[\s*\]|\{\s*\}|[\[\]{},:]|[^\s\[\]{},:"]+', re.S)


def numbered(texts: Sequence[str]) -> str:
    """Passages as a list, numbered from 1 as citations are."""
    return "\n\n".join(f"[{number}] {text}" for number, text in enumerate(texts, start=1))


def indented(text: str) -> str:
    """A JSON object or list with an entry on each line. Any other text stays as it is.

    Only the spacing changes, so that 1.10 and a repeated key are still seen.
    """
    if len(text) > _LONGEST_INDENTED or not text.lstrip().startswith(("{", "[")):
        return text
    try:
        json.loads(text)
    except ValueError, RecursionError:
        return text
    pieces = []
    depth = 0
    for token in _JSON_TOKEN.findall(text):
        if token in ("{", "["):
            depth += 1
            pieces.append(f"{token}\n{_INDENT * depth}")
        elif token in ("}", "]"):
            depth -= 1
            pieces.append(f"\n{_INDENT * depth}{token}")
        elif token == ",":
            pieces.append(f",\n{_INDENT * depth}")
        else:
            pieces.append(": " if token == ":" else _unescaped(token))
    return "".join(pieces)


def _unescaped(token: str) -> str:
    """A JSON string with its letters written out, since Korean often comes as \\u escapes."""
    return storable(json.dumps(json.loads(token), ensure_ascii=False)) if token.startswith('"') else token


def readable_field(content: Content, key: str) -> str:
    if key in CONTEXT_FIELDS:
        return numbered(content.field(key))
    is_plain_list = key in LINE_FIELDS or key in TAG_FIELDS
    text = field_text(content, key)
    return text if is_plain_list or key == "input" else indented(text)
