"""A pytest plugin that loads before pytest-qt, so that a missing system library is named instead of crashing it."""

import os

import pytest

from evaldesk.ui.system_libraries import startup_obstacle

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

if obstacle := startup_obstacle():
    raise pytest.UsageError(obstacle)
