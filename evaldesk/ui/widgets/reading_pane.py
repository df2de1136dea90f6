"""Captioned, read-only pieces of text, one under another."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QUrl, Signal
from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QFrame, QTextBrowser

from evaldesk.domain.cases import Content, field_label
from evaldesk.domain.i18n import tr
from evaldesk.presentation.readable_text import readable_field
from evaldesk.presentation.wording import gap_text, shortened
from evaldesk.ui import theme
from evaldesk.ui.widgets.layouts import column
from evaldesk.ui.widgets.markdown import formatted, looks_like_markdown
from evaldesk.ui.widgets.text_box import wrap_mode

# Laying out more than this at once would stall the window.
_SHOWN_CHARACTERS = 12_000
_SHOWN_PARTS = _SHOWN_CHARACTERS // 10
_LONGEST_MARK = _SHOWN_CHARACTERS // 2
_CONTEXT_AROUND_A_MARK = 400
_MARKDOWN_LINK = "markdown"
REMOVED = "removed"
"""In place of a part's tone: text that was taken out, which is struck through."""
type Parts = Sequence[tuple[str, str]]
"""Text in parts, each with the tone that highlights it, or none."""


class Section(NamedTuple):
    """A caption, in the colour `tone`, and the text under it."""

    caption: str
    text: str | Parts = ""
    tone: str = "muted"
    link: tuple[str, str] | None = None
    """A link after the caption: its words, and what `link_clicked` reports."""
    is_minor: bool = False
    """An indented line that belongs to the section before it."""
    may_be_markdown: bool = False


class ReadingPane(QFrame):
    """A card that shows sections of text, with marks and links."""

    link_clicked = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.view = QTextBrowser(openLinks=False)
        self.view.setFrameShape(QFrame.Shape.NoFrame)
        self.view.setAccessibleName(name)
        self.view.document().setDocumentMargin(10)
        self.view.anchorClicked.connect(self._follow)
        self.sections: Sequence[Section] = ()
        self._formats_markdown = False
        self.setLayout(column(self.view, margin=4))

    def text(self) -> str:
        return self.view.toPlainText()

    def present(self, sections: Sequence[Section]) -> None:
        if sections != self.sections:
            self.sections = sections
            self._write()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() is QEvent.Type.StyleChange:
            self._write()

    def _follow(self, url: QUrl) -> None:
        if url.toString() == _MARKDOWN_LINK:
            self._formats_markdown = not self._formats_markdown
            self._write()
        else:
            self.link_clicked.emit(url.toString())

    def _write(self) -> None:
        self.view.clear()
        shown_parts = [list(_within_limit(section.text)) for section in self.sections]
        self.view.setWordWrapMode(wrap_mode(" ".join(text for parts in shown_parts for text, _ in parts)))
        cursor = QTextCursor(self.view.document())
        cursor.beginEditBlock()
        for position, (section, parts) in enumerate(zip(self.sections, shown_parts, strict=True)):
            text = "".join(text for text, _ in parts)
            is_markdown = section.may_be_markdown and looks_like_markdown(text)
            words = tr("Show as Typed") if self._formats_markdown else tr("Show Formatted")
            link = (words, _MARKDOWN_LINK) if is_markdown else section.link
            _write_caption(cursor, section._replace(link=link), is_first=position == 0)
            if is_markdown and self._formats_markdown:
                cursor.insertBlock(QTextBlockFormat(), QTextCharFormat())
                cursor.insertFragment(formatted(text))
            else:
                _write_text(cursor, section, parts)
        cursor.endEditBlock()
        self.view.moveCursor(QTextCursor.MoveOperation.Start)


def content_sections(content: Content, keys: Sequence[str]) -> list[Section]:
    """A section for each of these fields that the case has."""
    return [Section(field_label(key), readable_field(content, key)) for key in keys if content.field(key)]


def _write_caption(cursor: QTextCursor, section: Section, *, is_first: bool) -> None:
    spacing = QTextBlockFormat()
    if section.is_minor:
        spacing.setLeftMargin(12)
    else:
        spacing.setBottomMargin(3)
    if not is_first:
        spacing.setTopMargin(4 if section.is_minor else 14)
        cursor.insertBlock()
    cursor.setBlockFormat(spacing)

    heading = QTextCharFormat()
    heading.setFontWeight(QFont.Weight.DemiBold)
    heading.setForeground(theme.color(section.tone))
    cursor.insertText(section.caption, heading)
    if section.link:
        words, target = section.link
        cursor.insertText("   " if section.caption else "", QTextCharFormat())
        cursor.insertText(words, _link_format(target))


def _write_text(cursor: QTextCursor, section: Section, parts: Parts) -> None:
    if not parts:
        return
    if section.is_minor:
        cursor.insertText("  ", QTextCharFormat())
    else:
        cursor.insertBlock(QTextBlockFormat(), QTextCharFormat())
    for text, tone in parts:
        cursor.insertText(text, _mark_format(tone))


def _within_limit(text: str | Parts) -> Iterator[tuple[str, str]]:
    """Shorten a long text. It loses its unmarked stretches first, so that the marks stay in view."""
    parts = [(text, "")] if isinstance(text, str) else text
    characters_left = sum(len(part) for part, _ in parts)
    if characters_left <= _SHOWN_CHARACTERS or len(parts) == 1:
        yield from ((shortened(part, _SHOWN_CHARACTERS), tone) for part, tone in parts if part)
        return
    room = _SHOWN_CHARACTERS
    for position, (part, tone) in enumerate(parts):
        if room <= 0 or position > _SHOWN_PARTS:
            yield gap_text(characters_left), ""
            return
        is_marked = bool(tone)
        kept = shortened(part, _LONGEST_MARK if is_marked else _CONTEXT_AROUND_A_MARK)
        room -= len(kept)
        characters_left -= len(part)
        yield kept, tone


def _mark_format(tone: str) -> QTextCharFormat:
    """How a part in this tone is drawn."""
    style = QTextCharFormat()
    if tone == REMOVED:
        style.setFontStrikeOut(True)
        tone = "bad"
    if tone:
        style.setForeground(theme.color(tone))
    if tone and tone != "muted":
        style.setBackground(theme.color(f"{tone}_soft"))
        # So that a mark does not rest on colour alone.
        style.setUnderlineStyle(
            QTextCharFormat.UnderlineStyle.SingleUnderline if tone == "good" else QTextCharFormat.UnderlineStyle.DotLine
        )
    return style


def _link_format(target: str) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setAnchor(True)
    style.setAnchorHref(target)
    style.setForeground(theme.color("accent_text"))
    return style
