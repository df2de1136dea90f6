"""The form in which the text-matching metrics compare an output with a reference."""

from pydantic import Field

from evaldesk.domain.i18n import later
from evaldesk.domain.text import composed
from evaldesk.metrics.base import Settings


class TextSettings(Settings):
    ignore_case: bool = Field(default=False, title=later("Ignore case"))


def comparable(text: str, settings: TextSettings) -> str:
    # Line ends depend on where a file was saved, not on what the answer says.
    text = composed(text.strip().replace("\r\n", "\n"))
    return text.casefold() if settings.ignore_case else text
