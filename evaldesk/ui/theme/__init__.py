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
_SMALLEST_POINT_SIZE = 10
_FONT_SCALES = {"title_size": 1.6, "figure_size": 2.1, "heading_size": 1.2}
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

_colors = LIGHT
_mode = "system"
_icons_in_use: WeakKeyDictionary[QAbstractButton, tuple[str, str]] = WeakKeyDictionary()


def apply(mode: str) -> None:
    """Give the whole application a look. `mode` is light, dark or system."""
    global _colors, _mode
    _mode = mode
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    hints = application.styleHints()
    hints.setColorScheme(_SCHEMES.get(mode, Qt.ColorScheme.Unknown))
    _colors = _colors_for(_SCHEMES.get(mode, hints.colorScheme()))
    color.cache_clear()
    icon.cache_clear()
    is_first_time = not application.styleSheet()
    if is_first_time:
        hints.colorSchemeChanged.connect(_follow_system, Qt.ConnectionType.QueuedConnection)
        application.setStyle("Fusion")
        _set_font(application)
    application.setPalette(_palette())
    application.setStyleSheet(_style_sheet(application.font().pointSizeF()))
    for button, (name, tone) in list(_icons_in_use.items()):
        if isValid(button):
            button.setIcon(icon(name, tone))


@cache
def color(name: str) -> QColor:
    """The present look's colour of this name in `colors.py`."""
    return QColor(_colors[name])


@cache
def icon(name: str, tone: str = "muted") -> QIcon:
    """The icon of this name in the Phosphor set."""
    drawn: QIcon = qtawesome.icon(f"ph.{name}", color=color(tone), color_disabled=color("faint"))
    return drawn


def set_icon(button: QAbstractButton, name: str, tone: str = "muted") -> None:
    """Give a button an icon that follows later changes of theme."""
    _icons_in_use[button] = name, tone
    button.setIcon(icon(name, tone))


def _colors_for(scheme: Qt.ColorScheme) -> dict[str, str]:
    return DARK if scheme is Qt.ColorScheme.Dark else LIGHT


def _follow_system(scheme: Qt.ColorScheme) -> None:
    if _mode == "system" and _colors_for(scheme) is not _colors:
        apply(_mode)


def _set_font(application: QApplication) -> None:
    font = application.font()
    if sys.platform == "linux":
        # One family with Hangul and Latin keeps the line height even in mixed text.
        font.setFamilies(["Noto Sans CJK KR", "Noto Sans", *font.families()])
    font.setPointSizeF(max(font.pointSizeF(), _SMALLEST_POINT_SIZE))
    application.setFont(font)


def _style_sheet(point_size: float) -> str:
    sizes = {name: round(point_size * scale) for name, scale in _FONT_SCALES.items()}
    template = Template(asset_path("theme.qss").read_text("utf-8"))
    return template.substitute(_colors | sizes, assets=asset_path("icon.svg").parent.as_posix())


def _palette() -> QPalette:
    palette = QPalette()
    for name, roles in _PALETTE.items():
        for role in roles:
            palette.setColor(role, color(name))
    for role in _PALETTE["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, color("faint"))
    return palette
