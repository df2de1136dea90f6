"""The form in which the text-matching metrics compare an output with a reference."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.text.normalization import composed
from evaldesk.metrics.base import Attempt, Settings
from evaldesk.metrics.reading.outputs import without_markup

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
    # Line ends depend on where a file was saved, not on what the answer says.
    text = composed(text.strip().replace("\r\n", "\n"))
    if settings.ignore_punctuation:
        # Text that is all punctuation stays, or it would be found in anything.
        text = (
            " ".join(_SIGN.sub(lambda sign: "" if unicodedata.category(sign[0])[0] == "P" else sign[0], text).split())
            or text
        )
    if settings.ignore_spaces:
        text = "".join(text.split())
    return text.casefold() if settings.ignore_case else text


def readings(attempt: Attempt, settings: TextSettings) -> Iterator[tuple[str, str]]:
    """The output and the reference as they are, and then without their marks.

    The reference keeps its brackets, since in `items[2]` they are no citation.
    """
    reference = attempt.case.expected_output
    yield comparable(attempt.output, settings), comparable(reference, settings)
    yield comparable(attempt.plain_output, settings), comparable(without_markup(reference), settings)


def output_as_json(output: str, settings: JsonSettings) -> Any:
    """Raises `ValueError` with the reason."""
    text = match[1] if settings.allow_code_fence and (match := _FENCED.fullmatch(output)) else output
    try:
        return json.loads(text, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise ValueError(tr("This is not valid JSON: {reason}", reason=error)) from None


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")
