"""Starting, resuming, retrying and re-scoring runs in this process."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from evaldesk.clients.calls import Calls
from evaldesk.clients.secrets import protect_spec
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import Conflict, Disconnected, EvaldeskError, InvalidInput, NotFound, StorageError
from evaldesk.domain.i18n import tr
from evaldesk.domain.model_spec import ModelSpec
from evaldesk.domain.runs import Run, RunStatus
from evaldesk.domain.sections import CallSettings
from evaldesk.domain.spec import EvalSpec
from evaldesk.domain.text import checked_name, storable
from evaldesk.formats.reading import SUFFIXES
from evaldesk.metrics.base import OUTPUT
from evaldesk.metrics.registry import scorer_for
from evaldesk.runner.evaluation import Evaluator
from evaldesk.runner.journal import Journal
from evaldesk.runner.ledger import Ledger
from evaldesk.runner.loop import RunLoop, run_to_end
from evaldesk.services.access import readable_dataset, require_creator
from evaldesk.services.datasets import find_dataset
from evaldesk.services.echoes import forget_fingerprints, leave_fingerprints
from evaldesk.services.importing import ImportReport, dataset_for_file
from evaldesk.services.receiving import awaited_notice, callback_url, frozen_run_spec, receiver_host, receiver_settings
from evaldesk.services.reports import summarize_run
from evaldesk.services.runs import existing_run
from evaldesk.services.specs import chosen_case_ids, describe_source, frozen_spec, spec_from_file
from evaldesk.services.trust import clear_to_send
from evaldesk.services.workspace import Workspace
from evaldesk.store import recording
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection

# A window that is checking on a run holds its lock for an instant.
_LOCK_SECONDS = 1.0
_RECONNECT_SECONDS = 30
_FEWEST_FAILURES_TO_SUM_UP = 3


@dataclass(frozen=True)
class Observer:
    imported: Callable[[ImportReport], None] = lambda report: None
    started: Callable[[Run], None] = lambda run: None
    saved: Callable[[int, str], None] = lambda count, reason_for_waiting: None
    told: Callable[[str], None] = lambda message: None
    """Something that the run itself cannot record."""


def run_eval_file(workspace: Workspace, path: Path, observer: Observer, *, use_cache: bool = True) -> int:
    spec = protect_spec(spec_from_file(workspace, path), workspace.vault)
    # Mistakes in the eval file come out before its dataset is imported.
    _Execution(workspace, spec)
    checked_name(spec.name)
    dataset = _dataset_named_by(workspace, spec, path.parent, observer)
    return start_run(workspace, dataset.id, spec.model_copy(update={"cache": spec.cache and use_cache}), observer, path)


def start_run(
    workspace: Workspace, dataset_id: int, spec: EvalSpec, observer: Observer, eval_path: Path | None = None
) -> int:
    """Returns the run's id when it has ended, in whatever status."""

    def take_cases(connection: Connection, run_id: int, dataset: Dataset) -> None:
        if not dataset.total_cases:
            raise InvalidInput(tr("The dataset “{name}” has no cases.", name=dataset.name))
        reads_output = all(OUTPUT in scorer_for(metric).needs for metric in spec.metrics)
        if not spec.source and reads_output and OUTPUT not in dataset.field_keys:
            raise InvalidInput(
                tr("“{name}” has no stored outputs to score. Give a connection or a prompt.", name=dataset.name)
            )
        run_store.take_cases(
            connection, run_id, dataset_id, chosen_case_ids(connection, dataset_id, spec.cases) if spec.cases else None
        )

    return _start(
        workspace, dataset_id, spec, observer, take_cases, storable(str(eval_path.resolve())) if eval_path else None
    )


def rescore_run(workspace: Workspace, source_id: int, scoring: EvalSpec, observer: Observer) -> int:
    """A new run that scores another's outputs, with the name, metrics and judge of `scoring`."""
    with workspace.database.reading() as connection:
        source, eval_path = existing_run(connection, source_id), run_store.detail(connection, source_id, "eval_path")
    kept = frozen_run_spec(workspace, source_id)
    spec = scoring.model_copy(
        update={name: getattr(kept, name) for name in ("connection", "prompt", "repeats", "cases")}
    )

    def take_cases(connection: Connection, run_id: int, dataset: Dataset) -> None:
        run_store.take_finished_cases_of(connection, run_id, source_id)
        recording.copy_outputs(connection, source_id, run_id)
        run_store.change(connection, run_id, source=source.source)

    return _start(workspace, source.dataset_id, spec, observer, take_cases, eval_path, generates=False)


def resume_run(workspace: Workspace, run_id: int, observer: Observer, *, retry_errors: bool = False) -> None:
    """Evaluate the cases that have no result yet, as they stood when the run began."""
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id)
    # Its spec says where to send environment variables, so it is not run on another user's word.
    require_creator(workspace, run.name, run.creator)
    spec = frozen_run_spec(workspace, run_id)
    with workspace.database.locks.trying(run.uuid, _LOCK_SECONDS) as is_held:
        if not is_held:
            raise Conflict(tr("The run “{run}” is already going.", run=run.name))
        with workspace.database.reading() as connection:
            run = existing_run(connection, run_id)
            generates = run_store.lacks_outputs(connection, run, errors_too=retry_errors)
        retry_errors = retry_errors and run.errored > 0
        if run.status is RunStatus.COMPLETED and not retry_errors:
            return
        execution = _Execution(workspace, spec, generates=generates, is_stored=True)
        with execution.receiving(observer):
            if retry_errors:
                with workspace.database.writing() as connection:
                    recording.forget_errors(connection, run_id, run.repeats)
                    run_store.change(connection, run_id, errored=0, status=RunStatus.PENDING, summary=None)
            execution.run(run_id, observer)


def sections_to_resume(workspace: Workspace, run_id: int, retry_errors: bool) -> list[CallSettings]:
    with workspace.database.reading() as connection:
        generates = run_store.lacks_outputs(connection, existing_run(connection, run_id), errors_too=retry_errors)
    return frozen_run_spec(workspace, run_id).calling_sections(with_source=generates)


def _start(
    workspace: Workspace,
    dataset_id: int,
    spec: EvalSpec,
    observer: Observer,
    take_cases: Callable[[Connection, int, Dataset], None],
    eval_path: str | None,
    *,
    generates: bool = True,
) -> int:
    with workspace.database.reading() as connection:
        spec = frozen_spec(workspace.vault, readable_dataset(connection, dataset_id), spec)
    execution, uuid = _Execution(workspace, spec, generates=generates), uuid4().hex
    # The lock comes first, so that nobody sees the run without it and takes it for interrupted.
    with workspace.database.locks.trying(uuid, seconds=-1), execution.receiving(observer):
        with workspace.database.writing() as connection:
            details = {
                "name": spec.name,
                "source": describe_source(spec),
                "repeats": spec.repeats,
                "eval_path": eval_path,
            }
            run_id = run_store.add(
                connection,
                dataset_id,
                uuid=uuid,
                creator=workspace.user,
                spec=spec.model_dump(exclude_none=True),
                **details,
            )
            take_cases(connection, run_id, readable_dataset(connection, dataset_id))
            if not existing_run(connection, run_id).total:
                raise InvalidInput(tr("No case matches, so there is nothing to evaluate."))
        execution.run(run_id, observer)
    return run_id


class _Execution:
    """Making one checks the spec and looks up its secrets, and sends nothing."""

    def __init__(
        self, workspace: Workspace, spec: EvalSpec, *, generates: bool = True, is_stored: bool = False
    ) -> None:
        clear_to_send(workspace, spec.calling_sections(with_source=generates), is_stored=is_stored)
        self._workspace, self._spec = workspace, spec
        self._agent = spec.connection if spec.is_async and generates else None
        self._calls, self._ledger = Calls(workspace.vault), Ledger(workspace.database, workspace.user)
        self._evaluator = Evaluator(spec, self._calls, self._ledger, generates=generates)

    @contextmanager
    def receiving(self, observer: Observer) -> Iterator[None]:
        with ExitStack() as stack:
            if self._agent:
                stack.enter_context(receiver_host(self._workspace)).require_answering()
                settings = receiver_settings(self._workspace)
                observer.told(tr("The agent posts its results to {url}", url=callback_url(settings)))
                if settings.is_out_of_reach_for(self._agent.url):
                    observer.told(tr("The agent is on another host, but the receiver listens only on this computer."))
            yield

    def run(self, run_id: int, observer: Observer) -> None:
        database = self._workspace.database
        journal = Journal(database, run_id, self._agent.result_window_seconds if self._agent else None)
        loop = RunLoop(journal, self._evaluator, self._calls, self._ledger, self._spec.concurrency, observer.saved)
        try:
            with _pausing_on_signals(loop):
                if self._agent:
                    leave_fingerprints(journal.run.uuid, self._calls.secrets.spellings)
                observer.started(journal.run)
                status, message = run_to_end(loop.run())
                if self._agent and status is RunStatus.PAUSED and not message:
                    message = tr("Results that arrive meanwhile are kept, and scored when the run resumes.")
                with database.reading() as connection:
                    summary = summarize_run(connection, existing_run(connection, run_id), in_full=True)
                journal.end(status, message, summary)
            if self._agent and status is not RunStatus.PAUSED:
                forget_fingerprints(journal.run.uuid)
            elif self._agent and (notice := awaited_notice(self._workspace, run_id)):
                observer.told(notice)
        except Exception as error:
            is_cut_off = isinstance(error, Disconnected | Conflict)
            reason = str(error) if isinstance(error, EvaldeskError) else tr("An unexpected error ended the run.")
            _end_when_reachable(journal, RunStatus.PAUSED if is_cut_off else RunStatus.FAILED, reason)
            if not isinstance(error, StorageError | Conflict):
                raise
            observer.told(reason)
            return
        if self._spec.judge and self._spec.summary and status is RunStatus.COMPLETED:
            self._sum_up(run_id, self._spec.judge)

    def _sum_up(self, run_id: int, judge: ModelSpec) -> None:
        from evaldesk.services.themes import summarize_failures

        with suppress(EvaldeskError, KeyboardInterrupt):
            with self._workspace.database.reading() as connection:
                failed = existing_run(connection, run_id).failed
            if failed >= _FEWEST_FAILURES_TO_SUM_UP:
                summarize_failures(self._workspace, run_id, judge)


def _end_when_reachable(journal: Journal, status: RunStatus, reason: str) -> None:
    """If that cannot be stored, the run shows as interrupted, which resumes just as well."""
    deadline = time.monotonic() + _RECONNECT_SECONDS
    with suppress(EvaldeskError, KeyboardInterrupt):
        while time.monotonic() < deadline:
            with suppress(Disconnected):
                journal.end(status, reason, None)
                return
            time.sleep(0.5)


def _dataset_named_by(workspace: Workspace, spec: EvalSpec, folder: Path, observer: Observer) -> Dataset:
    path = folder / spec.dataset
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        try:
            return find_dataset(workspace, spec.dataset)
        except NotFound:
            if not path.is_file():
                raise NotFound(
                    tr("There is no dataset “{name}”, and no file “{path}”.", name=spec.dataset, path=path)
                ) from None
    found = dataset_for_file(workspace, path, spec.columns)
    if isinstance(found, Dataset):
        return found
    observer.imported(found)
    return found.dataset


@contextmanager
def _pausing_on_signals(loop: RunLoop) -> Iterator[None]:
    handled = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda *_: loop.pause()) for number in handled}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
