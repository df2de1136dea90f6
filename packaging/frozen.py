"""The entry point of the self-contained app's executables."""

import multiprocessing
import os
import runpy
import sys

if __name__ == "__main__":
    multiprocessing.freeze_support()
    # Programs that Evaldesk starts, such as the browser for a report, must not load the bundle's libraries.
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
    # So each process of its own sets them up afresh, which also lets a run outlive the window.
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
    module = "evaldesk"
    # Evaldesk starts runs and the demo as `sys.executable -P -m MODULE`, and here that executable is this one.
    if sys.argv[1:3] == ["-P", "-m"] and sys.argv[3:4] in (["evaldesk"], ["evaldesk.services.evaluation.job_process"]):
        module = sys.argv[3]
        sys.argv[1:] = sys.argv[4:]
    runpy.run_module(module, run_name="__main__")
