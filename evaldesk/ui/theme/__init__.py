"""Light and dark looks: Fusion, a palette and one stylesheet."""

import sys
from functools import cache
from string import Template
from weakref import WeakKeyDictionary

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication
from shiboken6 import isValid

from evaldesk.assets import asset_path
from evaldesk.ui.theme.colors import DARK, LIGHT

_SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
_Role = QPalette.ColorRole
_PALETTE = {
    "window": (_Role.Window,),
    "surface": (_Role.Base, _Role.AlternateBase, _Role.Button, _Role.ToolTipBase),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "faint": (_Role.PlaceholderText,),
    "accent": (_Role.Highlight, _Role.Accent, _Role.Link),
    "on_accent": (_Role.HighlightedText,),
    "border": (_Role.Mid, _Role.Midlight, _Role.Dark, _Role.Light),
}

_colors, _mode = LIGHT, "system"
_icons_in_use: WeakKeyDictionary[QAbstractButton, tuple[str, str]] = WeakKeyDictionary()


def apply(mode: str) -> None:
    """`mode` is light, dark or system."""
    global _colors, _mode
    _mode = mode
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    hints = application.styleHints()
    hints.setColorScheme(_SCHEMES.get(mode, Qt.ColorScheme.Unknown))
    _colors = DARK if _SCHEMES.get(mode, hints.colorScheme()) is Qt.ColorScheme.Dark else LIGHT
    color.cache_clear()
    icon.cache_clear()
    if not application.styleSheet():
        hints.colorSchemeChanged.connect(_follow_system, Qt.ConnectionType.QueuedConnection)
        application.setStyle("Fusion")
        font = application.font()
        if sys.platform == "linux":
            # One family with Hangul and Latin keeps the line height even in mixed text.
            font.setFamilies(["Noto Sans CJK KR", "Noto Sans", *font.families()])
        font.setPointSizeF(max(font.pointSizeF(), 10))
        application.setFont(font)
    application.setPalette(_palette())
    size = application.font().pointSizeF()
    sizes = {"title_size": round(size * 1.6), "figure_size": round(size * 2.1), "heading_size": round(size * 1.2)}
    sheet = Template(asset_path("theme.qss").read_text("utf-8"))
    application.setStyleSheet(sheet.substitute(_colors | sizes, assets=asset_path("icon.svg").parent.as_posix()))
    for button, (name, tone) in list(_icons_in_use.items()):
        if isValid(button):
            button.setIcon(icon(name, tone))


@cache
def color(name: str) -> QColor:
    return QColor(_colors[name])


@cache
def icon(name: str, tone: str = "muted") -> QIcon:
    """`name` is from the Phosphor set."""
    drawn: QIcon = qtawesome.icon(f"ph.{name}", color=color(tone), color_disabled=color("faint"))
    return drawn


def set_icon(button: QAbstractButton, name: str, tone: str = "muted") -> None:
    """The icon follows later changes of theme."""
    _icons_in_use[button] = name, tone
    button.setIcon(icon(name, tone))


def _follow_system(scheme: Qt.ColorScheme) -> None:
    if _mode == "system" and (scheme is Qt.ColorScheme.Dark) != (_colors is DARK):
        apply(_mode)


def _palette() -> QPalette:
    palette = QPalette()
    for name, roles in _PALETTE.items():
        for role in roles:
            palette.setColor(role, color(name))
    for role in _PALETTE["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, color("faint"))
    return palette
