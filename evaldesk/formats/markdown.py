"""Renders a report as Markdown."""

import re
from collections.abc import Iterable, Sequence

from evaldesk.domain.text.normalization import one_line
from evaldesk.formats.document import Block, CaseCard, Figures, Heading, Paragraph, ReportTable, Text, text_and_tone

_MAX_CASES = 20
_TEXT_LIMIT = 500
_SPECIAL_CHARACTER = re.compile(
    r"[\\`*_\[\]<>|#&~!$]"  # Markup
    r"|(?<=\w):(?=//)|(?<=www)\."  # What makes an address a link
)
# At the start of a paragraph, these would make it a list or a heading's underline.
_BLOCK_MARKER = re.compile(r"^(?P<number>\d*)(?P<marker>[-+.)=])")


def as_markdown(title: str, blocks: Iterable[Block]) -> str:
    """The report, short enough for a pull request's comment: it has no charts, and only the first cases."""
    parts = [f"# {_escaped(title)}"]
    case_count = 0
    for block in blocks:
        match block:
            case Heading():
                parts.append(f"## {_escaped(block.text)}")
            case Paragraph():
                parts.append(_paragraph(block))
            case Figures():
                captions = [caption for caption, _ in block.tiles]
                figures = [figure for _, figure in block.tiles]
                parts.append(_table(captions, [figures]))
            case ReportTable():
                parts.append(_table(block.headers, block.rows))
            case CaseCard():
                case_count += 1
                if case_count <= _MAX_CASES:
                    parts.append(f"- **{_escaped(block.status)}** {_escaped(block.title)}")
                elif case_count == _MAX_CASES + 1:
                    parts.append("- …")
    return "\n\n".join(parts) + "\n"


def _paragraph(paragraph: Paragraph) -> str:
    text = _escaped(paragraph.text)
    if paragraph.is_lead:
        return f"**{text}**"
    return _BLOCK_MARKER.sub(r"\g<number>\\\g<marker>", text)


def _table(headers: Sequence[str], rows: Sequence[Sequence[Text]]) -> str:
    rule = "|---" * len(headers) + "|"
    return "\n".join([_table_row(headers), rule, *map(_table_row, rows)])


def _table_row(cells: Sequence[Text]) -> str:
    return "| " + " | ".join(map(_escaped, cells)) + " |"


def _escaped(text: Text) -> str:
    """The text on one line, where it makes no markup, link or mention."""
    words, _ = text_and_tone(text)
    escaped = _SPECIAL_CHARACTER.sub(r"\\\g<0>", one_line(words, _TEXT_LIMIT))
    # A zero-width space keeps an @ from notifying anyone.
    return escaped.replace("@", "@\N{ZERO WIDTH SPACE}")
