"""The window's one way to the workspace. Nothing here blocks the GUI thread."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, Concatenate

from PySide6.QtCore import QObject, QTimer, Signal, SignalInstance

from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import Cancelled, Disconnected, EvaldeskError, Forbidden
from evaldesk.domain.experiments import Experiment
from evaldesk.domain.i18n import tr
from evaldesk.domain.items import Item, ItemKind
from evaldesk.domain.jobs import Job, JobStatus
from evaldesk.domain.pairwise import PairwiseJudging
from evaldesk.domain.progress import Progress
from evaldesk.domain.runs import Run
from evaldesk.services.results.runs import overview
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.jobs import request_end
from evaldesk.services.workspace.worker_process import call_in_process
from evaldesk.ui.tasks import task
from evaldesk.ui.undo_history import UndoHistory

if TYPE_CHECKING:
    from evaldesk.services.datasets.edits import Edit

_HOSTING_MILLISECONDS = 300
_SILENCE_MILLISECONDS = 4000
# Below these sizes a service ends sooner than a process starts.
MANY_CASES = 3000
MANY_BYTES = 500_000
_POLL_MILLISECONDS = 300


class Backend(QObject):
    """Calls services on threads, and watches the database, so that any process's change appears by itself."""

    datasets_changed = Signal()
    jobs_changed = Signal()
    runs_changed = Signal()
    items_changed = Signal()
    outage_changed = Signal(str)
    """Why the workspace cannot be reached, or nothing when it can again."""
    failed = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.datasets: dict[int, Dataset] = {}
        self.jobs: dict[int, Job] = {}
        self.runs: dict[int, Run] = {}
        self.experiments: dict[int, Experiment] = {}
        self.pairwise: dict[int, PairwiseJudging] = {}
        self.items: dict[int, Item] = {}
        self.undo_histories: defaultdict[int, UndoHistory] = defaultdict(UndoHistory)
        """By dataset id. Any page can add cases, so no one page keeps them."""
        self.is_loaded = False
        self.outage = ""
        self._threads = ThreadPoolExecutor(8, "evaldesk")
        self._refreshing = asyncio.Lock()
        self._receiver = ExitStack()
        self._hosting = asyncio.Lock()
        self._is_closed = self._is_hosting = False
        self._skipped_polls = 0
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()
        self._poll()
        # After the first paint, which its imports would delay.
        QTimer.singleShot(_HOSTING_MILLISECONDS, self, self._start_hosting)

    async def call[**P, T](
        self, service: Callable[Concatenate[Workspace, P], T], *arguments: P.args, **named: P.kwargs
    ) -> T:
        if self._is_closed:
            raise asyncio.CancelledError
        work = partial(service, self.workspace, *arguments, **named)
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def call_with_progress[T](
        self, service: Callable[..., T], *arguments: Any, large: bool, progress: Progress
    ) -> T:
        """Call a service that takes `progress`, in another process if it is `large`. `progress` runs on a thread."""
        if large:
            return await self.call(call_in_process, service, *arguments, progress=progress)
        return await self.call(service, *arguments, progress=progress)

    async def abandonable_work[T](self, service: Callable[..., T], *arguments: Any, large: bool) -> T:
        """Call such a service with no dialog. It stops when the caller is cancelled."""
        is_wanted = True

        def progress(fraction: float) -> None:
            if not is_wanted:
                raise Cancelled

        try:
            return await self.call_with_progress(service, *arguments, large=large, progress=progress)
        finally:
            is_wanted = False

    async def refresh(self) -> None:
        async with self._refreshing:
            seen = await self.call(overview)
            before = self._by_signal()
            self.datasets = {dataset.id: dataset for dataset in seen.datasets}
            self.jobs = {job.id: job for job in seen.jobs}
            self.runs = {run.id: run for run in seen.runs}
            self.experiments = {experiment.id: experiment for experiment in seen.experiments}
            self.pairwise = {judging.job.id: judging for judging in seen.pairwise}
            self.items = {item.id: item for item in seen.items}
            is_first_look = not self.is_loaded
            self.is_loaded = True
            for (signal, old), (_, new) in zip(before, self._by_signal(), strict=True):
                if is_first_look or old != new:
                    signal.emit()

    def _by_signal(self) -> list[tuple[SignalInstance, object]]:
        """What the window knows of the workspace, each part with the signal for its changes."""
        return [
            (self.datasets_changed, self.datasets),
            (self.jobs_changed, self.jobs),
            (self.runs_changed, (self.runs, self.experiments, self.pairwise)),
            (self.items_changed, self.items),
        ]

    async def host_receiver(self) -> None:
        """Listen for agents' results once the receiver has a key, so that they are taken while a run is paused."""
        async with self._hosting:
            self._is_hosting = self._is_hosting or await self.call(self._start_receiver)

    def _start_receiver(self, workspace: Workspace) -> bool:
        from evaldesk.services.evaluation.result_receiver import is_set_up, receiver_host

        if has_key := is_set_up(workspace):
            self._receiver.enter_context(receiver_host(workspace))
        return has_key

    def record_edit(self, edit: Edit) -> None:
        self.undo_histories[edit.dataset_id].record(edit)

    def items_of(self, kind: ItemKind) -> list[Item]:
        return sorted(
            (item for item in self.items.values() if item.kind is kind), key=lambda item: item.name.casefold()
        )

    def order_digits(self, run: Run) -> int:
        """The digits of the highest case number that the run can hold, which for a sample exceeds its size."""
        dataset = self.datasets.get(run.dataset_id)
        return len(str(max(run.total, dataset.last_order if dataset else 0)))

    def live_datasets(self) -> list[Dataset]:
        """The datasets that are not in the trash, newest first."""
        return [dataset for dataset in reversed(self.datasets.values()) if not dataset.deleted_at]

    async def end_jobs(self, job_ids: list[int], status: JobStatus) -> None:
        for job_id in job_ids:
            await self.call(request_end, job_id, status)
        await self.until_ended(job_ids)

    async def until_ended(self, job_ids: list[int]) -> None:
        while job_ids:
            await self.refresh()
            job_ids = [job.id for job in self.jobs.values() if job.is_active and job.id in job_ids]
            await asyncio.sleep(0.05)

    def active_jobs(self) -> list[Job]:
        """The jobs that are going. An experiment stands for its children."""
        return [job for job in self.jobs.values() if job.is_active and not job.parent_id]

    def runs_of(self, experiment: Experiment) -> list[Run]:
        return [self.runs[run_id] for run_id in experiment.run_ids if run_id in self.runs]

    def experiment_with(self, *run_ids: int) -> Experiment | None:
        """The newest experiment that ranks all of these runs."""
        return next((each for each in self.experiments.values() if set(run_ids) <= set(each.run_ids)), None)

    def seconds_left(self, job: Job) -> float | None:
        """A run knows better than its job, since it may be waiting for an agent."""
        return self.runs.get(job.id, job).seconds_left

    def active_job_on(self, dataset_id: int) -> Job | None:
        return next((job for job in self.active_jobs() if job.dataset_id == dataset_id), None)

    def show_error(self, error: EvaldeskError) -> None:
        self.failed.emit(error)

    async def close(self) -> None:
        self._timer.stop()
        self._is_closed = True
        await asyncio.to_thread(self._threads.shutdown)
        await asyncio.to_thread(self._receiver.close)
        self.workspace.close()

    @task
    async def _start_hosting(self) -> None:
        if not self._is_closed:
            await self.host_receiver()

    @task
    async def _poll(self) -> None:
        if self._refreshing.locked():
            self._skipped_polls += 1
            if self.workspace.is_shared and self._skipped_polls * _POLL_MILLISECONDS > _SILENCE_MILLISECONDS:
                self._note_outage(_keeps_trying(tr("The server is not answering.")))
            return
        self._skipped_polls = 0
        try:
            await self.refresh()
        except Disconnected as error:
            self._note_outage(_keeps_trying(str(error)))
        except Forbidden as error:
            self._note_outage(str(error))
        else:
            self._note_outage("")

    def _note_outage(self, outage: str) -> None:
        if outage != self.outage:
            self.outage = outage
            self.outage_changed.emit(outage)


def _keeps_trying(reason: str) -> str:
    return tr("The connection is lost, and Evaldesk keeps trying. What you typed stays here.") + f"\n{reason}"
