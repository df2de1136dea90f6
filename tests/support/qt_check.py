"""A pytest plugin that loads before pytest-qt, so that a missing system library is named instead of crashing it."""

import os
from pathlib import Path

import pytest

from evaldesk.ui.system_libraries import startup_obstacle

_SCREEN = Path(__file__).resolve().with_name("small_laptop.json")
# Qt would split the option at a drive's colon.
os.environ.setdefault("QT_QPA_PLATFORM", f"offscreen:configfile={str(_SCREEN).removeprefix(_SCREEN.drive)}")

if obstacle := startup_obstacle():
    raise pytest.UsageError(obstacle)
