"""Starting and resuming runs in this process."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from uuid import uuid4

from evaldesk.clients.failures import CallFailed
from evaldesk.clients.secrets import Secrets, origin, protect
from evaldesk.clients.vault import Vault
from evaldesk.domain.cases import CUSTOM_PREFIX, FIELD_LABELS, Case
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.errors import Conflict, EvaldeskError, InvalidInput, NotFound, StorageError
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import CaseResult, Generation, Verdict
from evaldesk.domain.runs import Run, RunStatus
from evaldesk.domain.spec import EvalSpec, parse_spec
from evaldesk.domain.templates import payload_field, payload_tokens, variables_in
from evaldesk.domain.text import checked_name, storable
from evaldesk.formats.eval_file import read_eval_file
from evaldesk.formats.reading import SUFFIXES
from evaldesk.metrics.registry import scorer_for
from evaldesk.runner.evaluation import Evaluator
from evaldesk.runner.journal import Journal
from evaldesk.runner.loop import RunLoop, run_to_end
from evaldesk.services.access import readable_dataset, require_creator
from evaldesk.services.datasets import find_dataset
from evaldesk.services.importing import ImportReport, dataset_for_file
from evaldesk.services.runs import existing_run, summarize_metrics
from evaldesk.services.workspace import Workspace
from evaldesk.store import cases as case_store
from evaldesk.store import runs as run_store

# A window that is checking on a run holds its lock for an instant.
_LOCK_SECONDS = 1.0


@dataclass(frozen=True)
class Observer:
    imported: Callable[[ImportReport], None] = lambda report: None
    started: Callable[[Run], None] = lambda run: None
    saved: Callable[[int], None] = lambda count: None
    broke: Callable[[StorageError], None] = lambda error: None
    """The workspace could not be written, perhaps not even to say so."""


def run_eval_file(workspace: Workspace, path: Path, observer: Observer) -> int:
    spec = protect(read_eval_file(path), workspace.vault, stable_ids=True)
    # Mistakes in the eval file come out before its dataset is imported.
    _evaluator(workspace.vault, spec)
    checked_name(spec.name)
    return start_run(workspace, _dataset_named_by(workspace, spec, path.parent, observer).id, spec, observer, path)


def start_run(
    workspace: Workspace, dataset_id: int, spec: EvalSpec, observer: Observer, eval_path: Path | None = None
) -> int:
    """Returns the run's id when it has ended, in whatever status."""
    uuid = uuid4().hex
    # The lock comes first, so that nobody sees the run without it and takes it for interrupted.
    with workspace.database.locks.waiting_for(uuid):
        with workspace.database.reading() as connection:
            spec = frozen_spec(workspace.vault, readable_dataset(connection, dataset_id), spec)
        evaluator = _evaluator(workspace.vault, spec)
        with workspace.database.writing() as connection:
            dataset = readable_dataset(connection, dataset_id)
            if not dataset.total_cases:
                raise InvalidInput(tr("The dataset “{name}” has no cases.", name=dataset.name))
            no_source = not spec.connection and not spec.prompt
            if no_source and case_store.count_lacking(connection, dataset_id, "actual_output") == dataset.total_cases:
                raise InvalidInput(
                    tr("“{name}” has no stored outputs to score. Give a connection or a prompt.", name=dataset.name)
                )
            run_id = run_store.add(
                connection,
                dataset_id,
                uuid=uuid,
                name=spec.name,
                creator=workspace.user,
                source=describe_source(spec),
                spec=spec.model_dump(exclude_none=True),
                eval_path=eval_path and storable(str(eval_path.resolve())),
            )
        _execute(workspace, run_id, evaluator, spec.concurrency, observer)
    return run_id


def resume_run(workspace: Workspace, run_id: int, observer: Observer) -> None:
    """Evaluate the cases that have no result yet, as they stood when the run began."""
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id)
        spec = parse_spec(run_store.detail(connection, run_id, "spec"))
        eval_path = run_store.detail(connection, run_id, "eval_path")
    # Its spec says where to send environment variables, so it is not run on another user's word.
    require_creator(workspace, run.name, run.creator)
    with workspace.database.locks.trying(run.uuid, _LOCK_SECONDS) as is_held:
        if not is_held:
            raise Conflict(tr("The run “{run}” is already going.", run=run.name))
        with workspace.database.reading() as connection:
            run = existing_run(connection, run_id)
        if run.status is RunStatus.COMPLETED:
            return
        if eval_path:
            # Secrets that the file spells out were never stored.
            with suppress(InvalidInput):
                protect(read_eval_file(Path(eval_path)), workspace.vault, stable_ids=True)
        _execute(workspace, run_id, _evaluator(workspace.vault, spec), spec.concurrency, observer)


def try_case(workspace: Workspace, dataset: Dataset, spec: EvalSpec, case: Case) -> CaseResult:
    """Evaluate one case without retries, and keep nothing."""
    vault = Vault(workspace.vault.held)
    spec = frozen_spec(vault, dataset, spec)
    once = {
        name: part.model_copy(update={"retries": 0})
        for name in ("connection", "prompt")
        if (part := getattr(spec, name))
    }
    evaluator = _evaluator(vault, spec.model_copy(update=once))

    async def attempt() -> CaseResult:
        try:
            return await evaluator.evaluate(case)
        except CallFailed as failure:
            return CaseResult(case.id, Generation(None, error=str(failure)), [], Verdict.ERRORED)
        finally:
            await evaluator.close()

    return run_to_end(attempt())


def frozen_spec(vault: Vault, dataset: Dataset, spec: EvalSpec) -> EvalSpec:
    """The spec as a run keeps it: checked against the dataset, defaults written out, secrets as references."""
    updates: dict[str, object] = {
        "name": checked_name(spec.name),
        "dataset": dataset.name,
        "metrics": [scorer_for(metric).frozen_spec() for metric in spec.metrics],
    }
    if prompt := spec.prompt:
        variables = {name: _field_key(dataset, prompt.variables[name]) for name in variables_in(prompt.template)}
        updates["prompt"] = prompt.model_copy(update={"variables": variables})
    if spec.connection:
        for token in payload_tokens(spec.connection.payload):
            if (key := payload_field(token) or "").startswith(CUSTOM_PREFIX):
                _field_key(dataset, key)
    return protect(spec.model_copy(update=updates), vault)


def describe_source(spec: EvalSpec) -> str:
    if spec.prompt:
        return spec.prompt.model
    return origin(spec.connection.url).partition("://")[2] or spec.connection.url if spec.connection else ""


def _field_key(dataset: Dataset, field: str) -> str:
    field = field.removeprefix("golden.")
    for key in (field, CUSTOM_PREFIX + field):
        if key in FIELD_LABELS or key in dataset.field_keys:
            return key
    known = ", ".join(key.removeprefix(CUSTOM_PREFIX) for key in dataset.field_keys)
    raise InvalidInput(
        tr("“{name}” has no field “{field}”. Its fields: {known}.", name=dataset.name, field=field, known=known)
    )


def _evaluator(vault: Vault, spec: EvalSpec) -> Evaluator:
    return Evaluator(Secrets(spec, vault), [scorer_for(metric) for metric in spec.metrics])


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


def _execute(workspace: Workspace, run_id: int, evaluator: Evaluator, concurrency: int, observer: Observer) -> None:
    journal = Journal(workspace.database, run_id)
    loop = RunLoop(journal, evaluator, concurrency, observer.saved)
    try:
        with _pausing_on_signals(loop):
            observer.started(journal.run())
            status, message = run_to_end(loop.run())
    except Exception as error:
        reason = str(error) if isinstance(error, EvaldeskError) else tr("An unexpected error ended the run.")
        with suppress(EvaldeskError):
            journal.end(RunStatus.FAILED, reason, None)
        if not isinstance(error, StorageError):
            raise
        observer.broke(error)
        return
    with workspace.database.reading() as connection:
        summary = [asdict(metric) for metric in summarize_metrics(connection, run_id)]
    journal.end(status, message, summary)


@contextmanager
def _pausing_on_signals(loop: RunLoop) -> Iterator[None]:
    handled = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda *_: loop.pause()) for number in handled}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
