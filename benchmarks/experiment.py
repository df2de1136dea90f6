"""Times an experiment of ten variants in the window, and records each stall of its event loop."""

import asyncio
from pathlib import Path

from benchmarks.corpus import write_answer_columns
from benchmarks.window import StallMeter, in_window, scroll, until
from evaldesk.analysis.result_matrix import GridFilter
from evaldesk.services.datasets.file_import import dataset_for_file
from evaldesk.services.evaluation.job_process import launch_run
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.results.grids import export_grid
from evaldesk.ui.page import Destination

_VARIANTS = 10


async def run_experiment(meter, window, path):
    backend = window.backend
    dataset = (await backend.call(dataset_for_file, path, {})).dataset
    variants = [{"output_column": [f"bot {number}" for number in range(_VARIANTS)]}]
    written = {"name": "ten", "dataset": "-", "variants": variants, "metrics": [{"kind": "exact_match"}]}
    spec = await backend.call(resolve_spec, written)
    async with meter.timing("Watch it at full speed"):
        job_id = await backend.call(launch_run, dataset.id, spec)
        window.go(Destination("job", job_id))
        await backend.until_ended([job_id])
    async with meter.timing("Rank the variants"):
        await until(lambda: window.page.ranking)


async def read_grid(meter, page, folder):
    grid = page.grid
    async with meter.timing("Open the grid"):
        page.tabs.setCurrentWidget(grid)
        await until(lambda: grid.table.rows.keys and grid.table.rows.row_at(0))
    async with meter.timing("Scroll the grid"):
        await scroll(grid.table)
    count = len(grid.columns)
    async with meter.timing("Filter it"):
        grid.filters.buttons[GridFilter.ONLY_ONE_FAILS].click()
        await until(lambda: len(grid.columns) < count)
    count = len(grid.columns)
    async with meter.timing("Search it"):
        grid.search.setText("환불")
        await until(lambda: len(grid.columns) < count)
    async with meter.timing("Export it to XLSX"):
        results = page.ranking.matrix.case_ids.size
        await page.call_with_progress("", export_grid, page.ranking, folder / "grid.xlsx", None, cases=results)


def measure(folder: Path, count: int) -> None:
    async def session(window):
        path = await asyncio.to_thread(write_answer_columns, folder / "answers.csv", count, _VARIANTS)
        meter = StallMeter()
        print(f"| {_VARIANTS} variants, {count:,} cases | Seconds | 99% of stalls under (ms) | Longest stall (ms) |")
        print("|---|---|---|---|")
        await run_experiment(meter, window, path)
        await read_grid(meter, window.page, folder)

    in_window(folder, session)
