import subprocess
import sys


def test_workbooks_can_be_read_once_qt_has_loaded_the_systems_libraries():
    program = "import evaldesk.ui.application as ui; ui.start_qt(); import xml.parsers.expat; print('loaded')"
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert finished.stdout == "loaded\n", finished.stderr
