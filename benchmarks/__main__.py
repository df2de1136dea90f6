"""python -m benchmarks PART [--cases N]"""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["window"])
    parser.add_argument("--cases", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EVALDESK_HOME"] = folder
        importlib.import_module(f"benchmarks.{arguments.part}").measure(Path(folder), arguments.cases)
