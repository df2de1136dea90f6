"""The forms in which metrics compare an output: as normalized text, or as JSON."""

import json
import re
import unicodedata
from typing import Any

from pydantic import Field

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.text.normalization import composed
from evaldesk.metrics.base import Settings

# A sign or point before a digit is part of a number: -5 is not 5, and 1.5 is not 15.
_SIGN = re.compile(r"(?![-.,/:]\d)[^\w\s%]")
_FENCED = re.compile(r"\s*```\w*[ \t]*\r?\n(.*)```\s*", re.S)


class TextSettings(Settings):
    ignore_case: bool = Field(default=False, title=later("Ignore case"))
    ignore_punctuation: bool = Field(default=False, title=later("Ignore punctuation"))
    ignore_spaces: bool = Field(default=False, title=later("Ignore spaces"))


class JsonSettings(Settings):
    allow_code_fence: bool = Field(default=False, title=later("Allow a code fence around the JSON"))


def comparable(text: str, settings: TextSettings) -> str:
    """The text without the differences that the settings ignore."""
    # Line ends depend on where a file was saved, not on what the answer says.
    text = composed(text.strip().replace("\r\n", "\n"))
    if settings.ignore_punctuation:
        # Text that is all punctuation stays, or it would be found in anything.
        text = _without_punctuation(text) or text
    if settings.ignore_spaces:
        text = "".join(text.split())
    return text.casefold() if settings.ignore_case else text


def _without_punctuation(text: str) -> str:
    def keep_unless_punctuation(sign: re.Match[str]) -> str:
        return "" if unicodedata.category(sign[0]).startswith("P") else sign[0]

    return " ".join(_SIGN.sub(keep_unless_punctuation, text).split())


def output_as_json(output: str, settings: JsonSettings) -> Any:
    """Parses an output as strict JSON. Raises `ValueError` with the reason."""
    if settings.allow_code_fence and (fenced := _FENCED.fullmatch(output)):
        output = fenced[1]
    try:
        return json.loads(output, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise ValueError(tr("This is not valid JSON: {reason}", reason=error)) from None


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")
