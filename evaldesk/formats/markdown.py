"""A report as Markdown."""

import re
from collections.abc import Iterable, Sequence

from evaldesk.domain.text.normalization import one_line
from evaldesk.formats.document import Block, CaseCard, Figures, Grid, Heading, Paragraph, Text

_MARKDOWN_SIGN = re.compile(r"[\\`*_\[\]<>|#&~!$]|(?<=\w):(?=//)|@|(?<=www)\.")
_MARKDOWN_CASES = 20


def as_markdown(title: str, blocks: Iterable[Block]) -> str:
    """Short enough for a pull request's comment: no charts, and only the first cases."""
    parts, cases = [f"# {_inert(title)}"], 0
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"## {_inert(block.text)}")
        elif isinstance(block, Paragraph):
            parts.append(
                f"**{_inert(block.text)}**"
                if block.is_lead
                else re.sub(r"^(\d*)([-+.)=])", r"\1\\\2", _inert(block.text))
            )
        elif isinstance(block, Figures):
            parts.append(_markdown_grid([caption for caption, _ in block.tiles], [[value for _, value in block.tiles]]))
        elif isinstance(block, Grid):
            parts.append(_markdown_grid(*block))
        elif isinstance(block, CaseCard) and (cases := cases + 1) <= _MARKDOWN_CASES + 1:
            parts.append(f"- **{_inert(block.status)}** {_inert(block.title)}" if cases <= _MARKDOWN_CASES else "- …")
    return "\n\n".join(parts) + "\n"


def _inert(text: Text) -> str:
    # A zero-width space keeps an @ from notifying anyone.
    line = one_line(text if isinstance(text, str) else text[0], 500)
    return _MARKDOWN_SIGN.sub(lambda sign: "@\u200b" if sign[0] == "@" else "\\" + sign[0], line)


def _markdown_grid(headers: Sequence[str], rows: Sequence[Sequence[Text]]) -> str:
    lines = ["| " + " | ".join(map(_inert, row)) + " |" for row in (headers, *rows)]
    return "\n".join([lines[0], "|---" * len(headers) + "|", *lines[1:]])
