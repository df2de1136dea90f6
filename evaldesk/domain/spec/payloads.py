"""An AI connection's request body. Values are put into parsed JSON, so no text can break it."""

import json
import re
from typing import Any

from evaldesk.domain.cases import Content, is_field_key
from evaldesk.domain.cells import as_text, map_text, texts_in
from evaldesk.domain.i18n import tr
from evaldesk.domain.spec.templates import DOUBLE_BRACES, field_text

CASE_ID = "testCaseId"
# Confident AI's default keys, with the id in both of the places that agents read it from.
DEFAULT_PAYLOAD = {
    "input": "{{golden.input}}",
    "context": "{{golden.context}}",
    "turns": [],
    "prompts": {},
    CASE_ID: "{{confident.testCaseId}}",
    "confident": {CASE_ID: "{{confident.testCaseId}}"},
}
_GOLDEN = "golden."
_ALIASES = {"additional_metadata": "metadata", "custom_column_key_values": "custom"}
# Evaldesk has nothing to send for these.
_BLANKS: dict[str, Any] = {"prompts": {}, "hyperparameters": {}, "conversationalGolden.turns": []}
_CONVERSATION = "conversationalGolden."
_STRING_OR_BARE_TOKEN = re.compile(
    r'"(?:[^"\\]|\\.)*+"|\{\{[ \t]*\w[\w. -]*\}\}'
    r"|\b(?:(?:golden|conversationalGolden)\.[\w.]+|(?:confident\.)?(?:testCaseId|prompts|hyperparameters)\b)"
)


def parse_payload(text: str) -> Any:
    """Read JSON in which a token may stand unquoted, as Confident AI allows."""

    def quoted(match: re.Match[str]) -> str:
        return match[0] if match[0].startswith('"') else f'"{match[0]}"'

    try:
        return json.loads(_STRING_OR_BARE_TOKEN.sub(quoted, text))
    except (ValueError, RecursionError) as error:
        raise ValueError(tr("This is not valid JSON: {reason}", reason=error)) from None


def meaning(token: str, *, in_braces: bool = True) -> str | None:
    """The field key or other value that a token names. Other text is sent as typed."""
    if (name := token.removeprefix("confident.")) in (CASE_ID, *_BLANKS) or name.startswith(_CONVERSATION):
        return name
    if not in_braces and not token.startswith(_GOLDEN):
        return None
    name = token.removeprefix(_GOLDEN)
    return _ALIASES.get(name) or (name if is_field_key(name) else None)


def meanings_in(payload: Any) -> list[str]:
    """What each of the payload's tokens names."""
    found = (meaning(text, in_braces=False) for text in texts_in(payload))
    return [name for name in (*found, *map(meaning, _tokens(payload))) if name]


def fields_in(payload: Any) -> list[str]:
    """The keys of the case fields that the payload sends."""
    return [name for name in meanings_in(payload) if name != CASE_ID and not _is_blank(name)]


def misspelled_tokens(payload: Any) -> list[str]:
    whole = [text for text in texts_in(payload) if re.fullmatch(r"golden\.\w+", text)]
    return [token for token in (*_tokens(payload), *whole) if token.startswith(_GOLDEN) and not meaning(token)]


def render_payload(payload: Any, content: Content, case_id: str = "") -> Any:
    """The request body for a case. A string that is one token alone takes the value's own type."""

    def value_of(name: str) -> Any:
        if name == CASE_ID:
            return case_id
        return _BLANKS.get(name) if _is_blank(name) else content.field(name)

    def text_of(token: re.Match[str]) -> str:
        name = meaning(token[1])
        if name is None:
            return token[0]
        if name == CASE_ID or _is_blank(name):
            return as_text(value_of(name))
        return field_text(content, name)

    def fill(text: str) -> Any:
        lone_token = DOUBLE_BRACES.fullmatch(text)
        name = meaning(lone_token[1]) if lone_token else meaning(text, in_braces=False)
        return value_of(name) if name else DOUBLE_BRACES.sub(text_of, text)

    return map_text(payload, fill)


def _is_blank(name: str) -> bool:
    """Whether it is one of Confident AI's values that Evaldesk has nothing for."""
    return name in _BLANKS or name.startswith(_CONVERSATION)


def _tokens(payload: Any) -> list[str]:
    return [token for text in texts_in(payload) for token in DOUBLE_BRACES.findall(text)]
