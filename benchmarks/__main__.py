"""Times Evaldesk, and measures its scoring and a judge against people's labels."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    for name in ("window", "experiment", "commands", "start"):
        parts.add_parser(name).add_argument("--cases", dest="count", type=int, default=100_000)
    parts.add_parser("calls")
    parts.add_parser("soak").add_argument("--minutes", type=float, default=30)
    agreement = parts.add_parser("agreement")
    shared = os.environ.get("EVALDESK_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data")
    agreement.add_argument("--data", type=Path, default=shared, help="the folder with the public data")
    agreement.add_argument("--tuning-half", action="store_true", help="in place of the held-out half")
    ranking = parts.add_parser("ranking")
    ranking.add_argument("--data", type=Path, default=shared, help="the folder with the public data")
    ranking.add_argument("--trials", type=int, default=1000)
    parts.add_parser("latency")
    judge = parts.add_parser("judge")
    judge.add_argument("eval_file", type=Path, help="names the labelled file, the judge and the metrics")
    judge.add_argument("--label-column", required=True)
    judge.add_argument("--good", required=True, help="the label of an answer that should pass")
    arguments = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EVALDESK_HOME"] = folder
        importlib.import_module(f"benchmarks.{arguments.pop('part')}").measure(Path(folder), **arguments)
