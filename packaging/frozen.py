"""The entry point of the self-contained app's executables."""

import multiprocessing
import runpy
import sys

if __name__ == "__main__":
    multiprocessing.freeze_support()
    module = "evaldesk"
    # Evaldesk starts runs and the demo as `sys.executable -P -m MODULE`, and here that executable is this one.
    if sys.argv[1:3] == ["-P", "-m"] and sys.argv[3:4] in (["evaldesk"], ["evaldesk.services.runner_process"]):
        module, sys.argv[1:] = sys.argv[3], sys.argv[4:]
    runpy.run_module(module, run_name="__main__")
