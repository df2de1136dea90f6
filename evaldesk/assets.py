"""The one lookup for files in `resources/`."""

from importlib.resources import files
from pathlib import Path


def asset_path(name: str) -> Path:
    return Path(str(files("evaldesk.resources") / name))
