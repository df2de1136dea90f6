"""The blocks that a report is made of. `html_page` and `markdown` render them, and escape all their text."""

from collections.abc import Sequence
from typing import NamedTuple

type Tone = str
"""What a text's colour means: "good", "bad", "warning", "muted", "accent", or "" for none."""
type Toned = tuple[str, Tone]
"""A text and its tone."""
type Text = str | Toned

type Tile = tuple[str, Text]
"""A caption and its figure."""
type Series = tuple[str, Tone, Sequence[int]]
"""A histogram's name, its tone, and the count in each bin from 0 to 1."""
type CardSection = tuple[Text, Sequence[Toned]]
"""A caption and the parts of the text below it. A part that has a tone is highlighted."""


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    """Running text. A lead paragraph states the report's main finding."""

    text: str
    tone: Tone = ""
    is_lead: bool = False


class Figures(NamedTuple):
    """A row of headline figures."""

    tiles: Sequence[Tile]


class ReportTable(NamedTuple):
    """A table."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Text]]


class Chart(NamedTuple):
    """Histograms of one metric's scores, with their bars side by side."""

    title: str
    series: Sequence[Series]
    threshold: float | None = None


class Charts(NamedTuple):
    """Charts that are laid out together."""

    charts: Sequence[Chart]


class CaseCard(NamedTuple):
    """One case: a line with its status and title, which opens to show columns of details."""

    status: Toned
    title: str
    columns: Sequence[Sequence[CardSection]]


type Block = Heading | Paragraph | Figures | ReportTable | Charts | CaseCard


def text_and_tone(text: Text) -> Toned:
    return (text, "") if isinstance(text, str) else text
