"""What the window remembers between launches: theme, sizes, folders and the last page."""

import json
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSettings

from evaldesk.environment import data_folder


def preferences() -> QSettings:
    return QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)


def recent_workspaces() -> list[str]:
    """Newest first. No URL has its password."""
    return list(json.loads(str(preferences().value("recent", "[]"))))


def note_workspace(location: str) -> None:
    preferences().setValue("recent", json.dumps(list(dict.fromkeys([location, *recent_workspaces()]))[:10]))


def last_place(location: str) -> list[Any] | None:
    """The page that was open when this workspace's window last closed."""
    place = json.loads(str(preferences().value("place", "{}")))
    return list(place[location]) if location in place else None


def note_place(location: str, destination: Sequence[Any]) -> None:
    preferences().setValue("place", json.dumps({location: destination}))
