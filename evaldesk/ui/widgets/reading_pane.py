"""Captioned, read-only pieces of text, one under another."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QUrl, Signal
from PySide6.QtGui import QFont, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QFrame, QTextBrowser

from evaldesk.domain.cases import Content, field_label
from evaldesk.domain.spec.templates import field_text
from evaldesk.presentation.wording import gap_text, shortened
from evaldesk.ui import theme
from evaldesk.ui.widgets.layouts import column
from evaldesk.ui.widgets.text_box import wrap_mode

# Laying out more than this at once would stall the window.
_SHOWN_CHARACTERS = 12_000
_CONTEXT_AROUND_A_MARK = 400
Parts = Sequence[tuple[str, str]]
"""Text in parts, each with the tone that highlights it, or none."""


class Section(NamedTuple):
    caption: str
    text: str | Parts = ""
    tone: str = "muted"
    link: tuple[str, str] | None = None
    """Its words, and what `link_clicked` reports."""
    is_minor: bool = False
    """An indented line that belongs to the section before it."""


class ReadingPane(QFrame):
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
        self.link_clicked.emit(url.toString())

    def _write(self) -> None:
        self.view.clear()
        shown = [list(_within_limit(section.text)) for section in self.sections]
        self.view.setWordWrapMode(wrap_mode(" ".join(text for parts in shown for text, _ in parts)))
        cursor = QTextCursor(self.view.document())
        cursor.beginEditBlock()
        for position, (section, parts) in enumerate(zip(self.sections, shown, strict=True)):
            spacing, heading = QTextBlockFormat(), QTextCharFormat()
            spacing.setTopMargin(0 if not position else 4 if section.is_minor else 14)
            spacing.setLeftMargin(12 * section.is_minor)
            spacing.setBottomMargin(0 if section.is_minor else 3)
            heading.setFontWeight(QFont.Weight.DemiBold)
            heading.setForeground(theme.color(section.tone))
            if position:
                cursor.insertBlock()
            cursor.setBlockFormat(spacing)
            cursor.insertText(section.caption, heading)
            if section.link:
                cursor.insertText("   " if section.caption else "", QTextCharFormat())
                cursor.insertText(section.link[0], _link_format(section.link[1]))
            if parts and section.is_minor:
                cursor.insertText("  ", QTextCharFormat())
            elif parts:
                cursor.insertBlock(QTextBlockFormat(), QTextCharFormat())
            for text, tone in parts:
                cursor.insertText(text, _mark_format(tone))
        cursor.endEditBlock()
        self.view.moveCursor(QTextCursor.MoveOperation.Start)


def content_sections(content: Content, keys: Sequence[str]) -> list[Section]:
    return [Section(field_label(key), field_text(content, key)) for key in keys if content.field(key)]


def _within_limit(text: str | Parts) -> Iterator[tuple[str, str]]:
    """A long text loses its unmarked stretches first, so that the marks stay in view."""
    parts = [(text, "")] if isinstance(text, str) else text
    left = sum(len(part) for part, _ in parts)
    if left <= _SHOWN_CHARACTERS or len(parts) == 1:
        yield from ((shortened(part, _SHOWN_CHARACTERS), tone) for part, tone in parts if part)
        return
    room = _SHOWN_CHARACTERS
    for count, (part, tone) in enumerate(parts):
        if room <= 0 or count > _SHOWN_CHARACTERS // 10:
            yield gap_text(left), ""
            return
        kept = shortened(part, _SHOWN_CHARACTERS // 2 if tone else _CONTEXT_AROUND_A_MARK)
        room, left = room - len(kept), left - len(part)
        yield kept, tone


def _mark_format(tone: str) -> QTextCharFormat:
    style = QTextCharFormat()
    if tone == "removed":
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
