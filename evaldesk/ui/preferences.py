"""What the window remembers between launches: theme, sizes and folders."""

import json

from PySide6.QtCore import QSettings

from evaldesk.environment import data_folder


def preferences() -> QSettings:
    return QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)


def recent_workspaces() -> list[str]:
    """Newest first. No URL has its password."""
    return list(json.loads(str(preferences().value("recent", "[]"))))


def note_workspace(location: str) -> None:
    preferences().setValue("recent", json.dumps(list(dict.fromkeys([location, *recent_workspaces()]))[:10]))
