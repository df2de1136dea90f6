"""Times the start of the window against that of an empty one."""

from pathlib import Path
from statistics import median

from benchmarks.commands import timed
from benchmarks.corpus import write_cases

_EMPTY = """
import os, sqlalchemy.orm
from PySide6.QtWidgets import QApplication, QWidget
class Window(QWidget):
    def paintEvent(self, event): os._exit(0)
application = QApplication(); window = Window(); window.show(); application.exec()
"""
# Usable means that the list of datasets has painted its first row.
_EVALDESK = """
import os
from evaldesk import cli, environment
environment.prepare_process()
from evaldesk.ui.widgets.table import CellPainter
CellPainter.paint = lambda *_: os._exit(0)
cli.main()
"""


def measure(folder: Path, count: int) -> None:
    path = write_cases(folder / "cases.csv", count, 3)
    timed("-m", "evaldesk", "dataset", "import", path, "--name", "cases", folder=folder)
    print("| Start | Seconds |\n|---|---|")
    for name, script in (("An empty window", _EMPTY), (f"Evaldesk, {count:,} cases", _EVALDESK)):
        print(f"| {name} | {median(timed('-c', script, folder=folder)[0] for _ in range(7)):.2f} |")
