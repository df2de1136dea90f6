"""What the window remembers between launches: theme, sizes and folders."""

from PySide6.QtCore import QSettings

from evaldesk.environment import data_folder


def preferences() -> QSettings:
    return QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)
