"""Times each command as a whole process."""

import csv
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from benchmarks.corpus import write_cases


def timed(*arguments, folder):
    """Seconds, and peak memory in MiB."""
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    # A check that finds something exits with 1.
    if os.waitstatus_to_exitcode(status) > ("check" in arguments):
        raise SystemExit(f"This failed: {arguments}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def bare_import(path):
    started = time.perf_counter()
    with path.open(encoding="utf-8", newline="") as file, closing(sqlite3.connect(path.with_suffix(".db"))) as database:
        database.execute("CREATE TABLE cases (a, b, c, d, e)")
        database.executemany("INSERT INTO cases VALUES (?, ?, ?, ?, ?)", csv.reader(file))
        database.commit()
    return time.perf_counter() - started


def measure(folder: Path, count: int) -> None:
    path = write_cases(folder / "cases.csv", count, 2)
    for name, kind in (("A", "exact_match"), ("B", "contains")):
        (folder / f"{name}.toml").write_text(
            f'dataset = "cases"\n[[metrics]]\nkind = "{kind}"\n[[metrics]]\nkind = "numeric_match"\n', "utf-8"
        )
    print(f"| Command, {count:,} cases | Seconds | Peak MiB |\n|---|---|---|")
    print(f"| bare csv and executemany | {bare_import(path):.2f} | |")
    for command in (
        "dataset import cases.csv --name cases",
        "dataset check cases",
        "run A.toml",
        "run B.toml",
        "compare A B",
        "export A out.csv",
        "dataset export cases out.jsonl",
    ):
        seconds, memory = timed("-m", "evaldesk", *command.split(), folder=folder)
        print(f"| {command} | {seconds:.2f} | {memory:.0f} |", flush=True)
