"""Synthetic events do not behave as an input method does, so this types through a real one."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

KOREAN_DESKTOP = Path(__file__).parents[3] / "shared" / "tools" / "korean-desktop"
# The keys of the 2-set layout for 불가능합니다, 가능합니다, 네 and 값.
KEYS = ["qnfrksmdgkqslek", "Tab", "rksmdgkqslek", "Tab", "sp", "Down", "rkqt", "Return"]
TYPIST = """
import json, subprocess, sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from evaldesk.ui.dataset.case_table import CaseTable
from evaldesk.ui.widgets.table_model import Column, TableRow
from types import SimpleNamespace

application = QApplication([])
table, typed = CaseTable(None), []
row = TableRow(["", "", ""], SimpleNamespace(content=SimpleNamespace(field=lambda key: "old")))
table.rows.row_at = lambda position: row
columns = [Column(key, 20, is_editable=True, key=key) for key in ("input", "expected_output")]
table.rows.show([Column("#", 3), *columns], [1, 2, 3], same_subject=False)
table.cell_typed.connect(lambda *cell: typed.append(cell))
table.show()
table.select_position(0, 1)
commands = [f"xdotool key {key}" if key.istitle() else f"xdotool type --delay 90 {key}" for key in sys.argv[1:]]
keyboard = subprocess.Popen("; ".join(["sleep 3", *commands, "sleep 1"]), shell=True)
timer = QTimer(interval=100)
timer.timeout.connect(lambda: keyboard.poll() is None or application.quit())
timer.start()
application.exec()
print(json.dumps(typed))
"""


@pytest.mark.skipif(not (KOREAN_DESKTOP.exists() and shutil.which("ibus")), reason="No Hangul input method")
def test_hangul_typed_straight_onto_cells_is_what_was_typed():
    typist = subprocess.run(
        [KOREAN_DESKTOP, sys.executable, "-c", TYPIST, *KEYS], capture_output=True, text=True, timeout=90, check=False
    )
    lines = [line for line in typist.stdout.splitlines() if line.startswith("[")]
    assert lines, typist.stderr
    assert json.loads(lines[-1]) == [
        [1, "input", "불가능합니다"],
        [1, "expected_output", "가능합니다"],
        [2, "input", "네"],
        [3, "input", "값"],
    ]
