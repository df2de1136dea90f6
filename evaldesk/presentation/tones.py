"""What a text's colour means. The window's theme and the reports' style sheet choose the colours."""

from enum import StrEnum
from typing import NamedTuple


class Tone(StrEnum):
    PLAIN = ""
    GOOD = "good"
    BAD = "bad"
    WARNING = "warning"
    ACCENT = "accent"
    MUTED = "muted"
    FAINT = "faint"


class TonedText(NamedTuple):
    text: str
    tone: Tone
