"""A report as blocks, which become an HTML page or Markdown. All text in them is plain."""

from collections.abc import Sequence
from typing import NamedTuple

Toned = tuple[str, str]
"""Text with its tone: good, bad, warning, muted or none."""
Text = str | Toned


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    tone: str = ""
    is_lead: bool = False


class Figures(NamedTuple):
    tiles: Sequence[tuple[str, Text]]


class Grid(NamedTuple):
    headers: Sequence[str]
    rows: Sequence[Sequence[Text]]


class Chart(NamedTuple):
    title: str
    series: Sequence[tuple[str, str, Sequence[int]]]
    """Each with its name, its tone and the count in each bin from 0 to 1."""
    threshold: float | None = None


class Charts(NamedTuple):
    charts: Sequence[Chart]


class CaseCard(NamedTuple):
    status: Toned
    title: str
    columns: Sequence[Sequence[tuple[Text, Sequence[Toned]]]]
    """Each column is a list of captions, each with the parts of its text. A toned part is highlighted."""


Block = Heading | Paragraph | Figures | Grid | Charts | CaseCard
