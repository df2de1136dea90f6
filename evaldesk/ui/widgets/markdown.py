"""Markdown as formatted text that leads nowhere and loads nothing."""

import re

from PySide6.QtGui import QTextCharFormat, QTextCursor, QTextDocument, QTextDocumentFragment, QTextFormat

_SIGNS = re.compile(r"^ {0,3}(?:#{1,6} |[-*] |\d+\. |```|\|.*\|)|\*\*\S", re.M)
_FEATURES = QTextDocument.MarkdownFeature


def looks_like_markdown(text: str) -> bool:
    return _SIGNS.search(text) is not None


def formatted(text: str) -> QTextDocumentFragment:
    """HTML stays text, an image gives way to its description, and a link to its words."""
    document = QTextDocument()
    document.setMarkdown(text, _FEATURES.MarkdownDialectGitHub | _FEATURES.MarkdownNoHTML)
    stretches = []
    block = document.begin()
    while block.isValid():
        for each in block.textFormats():
            # A copy, since the format goes with its range.
            stretches.append((block.position() + each.start, each.length, QTextCharFormat(each.format)))
        block = block.next()
    cursor = QTextCursor(document)
    # From the end, since a description changes the positions after it.
    for start, length, style in reversed(stretches):
        cursor.setPosition(start)
        cursor.setPosition(start + length, QTextCursor.MoveMode.KeepAnchor)
        if style.isImageFormat():
            cursor.insertText(f"[{style.stringProperty(QTextFormat.Property.ImageAltText)}]", QTextCharFormat())
        elif style.isAnchor():
            cursor.setCharFormat(QTextCharFormat())
    return QTextDocumentFragment(document)
