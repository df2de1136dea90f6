"""Times the window on a real display, and records each stall of its event loop."""

import asyncio
import time
from contextlib import asynccontextmanager
from pathlib import Path

import qasync
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.corpus import write_cases, write_long_outputs
from evaldesk.domain.spec.eval_spec import parse_spec
from evaldesk.services.datasets.cases import export_cases
from evaldesk.services.datasets.file_import import dataset_for_file
from evaldesk.services.evaluation.job_process import launch_run
from evaldesk.services.workspace import Workspace
from evaldesk.ui.application import preload, start_qt
from evaldesk.ui.backend import MANY_CASES, Backend
from evaldesk.ui.importing.dialog import ImportDialog
from evaldesk.ui.main_window import MainWindow
from evaldesk.ui.page import Destination
from evaldesk.ui.widgets.progress_dialog import run_with_progress

_TICK_MILLISECONDS = 4


class StallMeter:
    def __init__(self):
        self._gaps = []
        self._last = time.perf_counter()
        self._timer = QTimer(interval=_TICK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    def _tick(self):
        now = time.perf_counter()
        self._gaps.append(max(0, (now - self._last) * 1000 - _TICK_MILLISECONDS))
        self._last = now

    @asynccontextmanager
    async def timing(self, name):
        await asyncio.sleep(0.3)
        self._gaps = []
        started = time.perf_counter()
        yield
        seconds = time.perf_counter() - started
        await asyncio.sleep(0.1)
        gaps = sorted(self._gaps)
        print(f"| {name} | {seconds:.2f} | {gaps[int(len(gaps) * 0.99)]:.0f} | {gaps[-1]:.0f} |", flush=True)


async def until(condition):
    async with asyncio.timeout(120):
        while not (value := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.005)
    return value


def shown(kind):
    return next((w for w in QApplication.topLevelWidgets() if isinstance(w, kind) and w.isVisible()), None)


async def scroll(table):
    bar = table.verticalScrollBar()
    for step in range(150):
        bar.setValue(bar.value() + 3 if step < 75 else bar.maximum() * (step - 74) // 75)
        await asyncio.sleep(0.016)


async def curate(meter, window, folder, count):
    path = await asyncio.to_thread(write_cases, folder / "cases.csv", count, 1)
    async with meter.timing("Import, from the preview to the first rows"):
        window.import_files([path])
        dialog = await until(lambda: shown(ImportDialog))
        await until(dialog.confirm.isEnabled)
        dialog.confirm.click()
        await until(lambda: window.here.page == "dataset" and window.page.editor.case)
    page = window.page
    dataset_id = window.here.subject
    window.go(Destination("datasets"))
    async with meter.timing("Open the dataset"):
        # As if another dataset had been open, so that nothing is kept.
        page._open_dataset.id = 0
        window.go(Destination("dataset", dataset_id))
        await until(lambda: window.page is page and page.table.rows.keys and page.table.rows.row_at(0))
    async with meter.timing("Scroll"):
        await scroll(page.table)
    async with meter.timing("Select all"):
        page.table.selectAll()
        await asyncio.sleep(0.2)
    page.table.select_position(0, 1)
    async with meter.timing("Search"):
        page.filters.search.setText("환불")
        await until(lambda: len(page.table.rows.keys) < count)
    page.filters.search.clear()
    await until(lambda: len(page.table.rows.keys) == count)
    async with meter.timing("Export to CSV"):
        await run_with_progress(
            page, window.backend, "", export_cases, dataset_id, folder / "out.csv", None, large=count > MANY_CASES
        )
    async with meter.timing("Check"):
        window.commands.actions["check"].trigger()
        await until(page.check.isVisible)
    box = page.editor.fields["expected_output"].box
    for shape, text in (("lines", "한 줄입니다 a line\n"), ("one paragraph", "한 문단 words "), ("one word", "x")):
        box.set_text((text * 100_000)[:99_900])
        async with meter.timing(f"Type 30 keys in 100,000 characters: {shape}"):
            for _ in range(30):
                QTest.keyClick(box, "a")
                await asyncio.sleep(0.05)
    page.editor.revert()
    return dataset_id


async def review(meter, window, dataset_id):
    backend = window.backend
    run_ids = []
    for name, metrics in (("A", ["exact_match", "numeric_match"]), ("B", ["contains", "numeric_match"])):
        spec = parse_spec({"name": name, "dataset": "cases", "metrics": [{"kind": kind} for kind in metrics]})
        async with meter.timing(f"Watch run {name} at full speed"):
            run_ids.append(await backend.call(launch_run, dataset_id, spec))
            window.go(Destination("run", run_ids[-1]))
            await until(lambda: (run := backend.runs.get(run_ids[-1])) and not run.is_active)
    page = window.page
    async with meter.timing("Open a dashboard"):
        window.go(Destination("run", run_ids[0]))
        await until(lambda: page.report and page.report.run.id == run_ids[0])
    page.tabs.setCurrentWidget(page.cases)
    async with meter.timing("Scroll a run's cases"):
        await scroll(page.cases.table)
    async with meter.timing("Open A\\|B"):
        window.go(Destination("run", *reversed(run_ids)))
        await until(lambda: page.compare.comparison)
    async with meter.timing("Scroll A\\|B"):
        await scroll(page.compare.pairs.table)


async def review_long_outputs(meter, window, folder):
    backend = window.backend
    run_ids = []
    for seed in (1, 2):
        path = await asyncio.to_thread(write_long_outputs, folder / f"long {seed}.csv", seed)
        dataset = (await backend.call(dataset_for_file, path, {})).dataset
        spec = parse_spec({"name": path.stem, "dataset": path.stem, "metrics": [{"kind": "contains"}]})
        run_ids.append(await backend.call(launch_run, dataset.id, spec))
    await backend.until_ended(run_ids)
    page = window.page
    async with meter.timing("Step through ten A\\|B pairs of 100,000 characters"):
        window.go(Destination("run", *run_ids))
        await until(lambda: page.compare.comparison and page.compare.comparison.b.id == run_ids[0])
        for position in range(10):
            page.compare.pairs.table.select_position(position)
            await asyncio.sleep(0.4)


def in_window(folder, session):
    async def with_window():
        window = MainWindow(Backend(Workspace(folder / "bench.evaldesk")))
        window.show()
        await asyncio.to_thread(preload)
        await session(window)
        await window.backend.close()

    with qasync.QEventLoop(start_qt()) as loop:
        asyncio.set_event_loop(loop)
        loop.run_until_complete(with_window())


def measure(folder: Path, count: int) -> None:
    async def session(window):
        meter = StallMeter()
        print(f"| Window, {count:,} cases | Seconds | 99% of stalls under (ms) | Longest stall (ms) |")
        print("|---|---|---|---|")
        await review(meter, window, await curate(meter, window, folder, count))
        await review_long_outputs(meter, window, folder)

    in_window(folder, session)
