"""Keeps running evaluations and changing screens, and reports what the window's process holds. Linux only."""

import asyncio
import time
from itertools import count
from pathlib import Path

from benchmarks.corpus import write_cases
from benchmarks.window import in_window, until
from evaldesk.domain.spec.eval_spec import parse_spec
from evaldesk.services.datasets.file_import import dataset_for_file
from evaldesk.services.evaluation.job_process import launch_run
from evaldesk.services.results.runs import delete_run
from evaldesk.ui.page import Destination

_KEPT_RUNS = 3


def holdings():
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    handles = len(list(Path("/proc/self/fd").iterdir()))
    return f"{int(status['VmRSS'].split()[0]) / 1024:.0f} | {int(status['Threads'])} | {handles}"


async def one_round(window, dataset_id, run_ids):
    backend = window.backend
    spec = parse_spec({"name": "soak", "dataset": "cases", "metrics": [{"kind": "contains"}, {"kind": "token_f1"}]})
    run_ids.append(await backend.call(launch_run, dataset_id, spec))
    window.go(Destination("run", run_ids[-1]))
    await backend.until_ended(run_ids[-1:])
    await until(lambda: window.here.page == "run")
    for position in range(window.page.tabs.count()):
        window.page.tabs.setCurrentIndex(position)
        await asyncio.sleep(0.7)
    for place in (("dataset", dataset_id), ("runs",), ("prompts",), ("metrics",), ("settings",), ("datasets",)):
        window.go(Destination(*place))
        await asyncio.sleep(0.7)
    if len(run_ids) > _KEPT_RUNS:
        await backend.call(delete_run, run_ids.pop(0))


def measure(folder: Path, minutes: float) -> None:
    async def session(window):
        imported = await window.backend.call(dataset_for_file, write_cases(folder / "cases.csv", 1000, 4), {})
        started = time.monotonic()
        run_ids = []
        reported = -1
        print("| Minute | Rounds | MiB | Threads | Open files |\n|---|---|---|---|---|")
        for rounds in count(1):
            await one_round(window, imported.dataset.id, run_ids)
            if (minute := int(time.monotonic() - started) // 60) > reported:
                reported = minute
                print(f"| {minute} | {rounds} | {holdings()} |", flush=True)
            if minute >= minutes:
                break

    in_window(folder, session)
