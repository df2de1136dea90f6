"""Having a judge compare two runs' outputs, case by case."""

from functools import partial
from pathlib import Path

from evaldesk.clients.http.call_session import CallSession
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import language_name, tr
from evaldesk.domain.jobs import SpendingCap
from evaldesk.domain.pairwise import PairwiseJudging
from evaldesk.domain.spec.eval_spec import EvalSpec, PairwiseSetup
from evaldesk.domain.spec.sections import parse
from evaldesk.metrics.auto import AUTO
from evaldesk.runner.pairwise_work import PairwiseWork
from evaldesk.secrets.references import Secrets, protect_spec
from evaldesk.services.evaluation.job_session import Observer, carry_out
from evaldesk.services.evaluation.run_records import stored_path
from evaldesk.services.evaluation.specs import read_secrets_again, spec_from_file
from evaldesk.services.results.comparisons import matched_cases
from evaldesk.services.results.pairwise import existing_judging, judgings_of_pair, setup_of
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset
from evaldesk.services.workspace.consent import require_consent
from evaldesk.services.workspace.jobs import get_job, new_job_lock, resumed_job_lock
from evaldesk.store import jobs as job_store
from evaldesk.store import pairwise as pairwise_store
from evaldesk.store.database import Connection

type RunPair = tuple[int, int]
"""The ids of run A and run B."""


def setup_from(spec: EvalSpec) -> PairwiseSetup:
    """What a spec says about pairwise judging. Its secrets must be references already."""
    if not spec.judge:
        raise InvalidInput(tr("Pairwise judging needs a judge model, and none is given."))
    return PairwiseSetup(
        judge=spec.judge,
        criteria=(spec.pairwise.criteria or "").strip() or None if spec.pairwise else None,
        language=spec.language or language_name(),
        cache=spec.cache,
        concurrency=spec.concurrency,
    )


def judge_by_eval_file(workspace: Workspace, runs: RunPair, path: Path, observer: Observer) -> int:
    """Judge in pairs by an eval file's `[judge]` and `[pairwise]`. It needs no dataset and no metric."""
    spec = protect_spec(spec_from_file(workspace, path, dataset="-", collection=AUTO), workspace.vault)
    return judge_in_pairs(workspace, runs, setup_from(spec), observer, cap=spec.cap, eval_path=path)


def judge_in_pairs(
    workspace: Workspace,
    runs: RunPair,
    setup: PairwiseSetup,
    observer: Observer,
    *,
    cap: SpendingCap | None = None,
    eval_path: Path | None = None,
) -> int:
    """Returns the job's id when it has ended. The user's earlier job with the same set-up is gone on with."""
    cap = cap or SpendingCap()
    check_setup(workspace, setup)
    with workspace.database.reading() as connection:
        own = [each for each in judgings_of_pair(connection, *runs) if each.job.creator == workspace.user]
        earlier = next(
            (each for each in own[:1] if not each.job.parent_id and setup_of(connection, each) == setup), None
        )
    if earlier and setup.cache:
        resume_pairwise(workspace, earlier.job.id, observer, retry_errors=True, cap=cap)
        return earlier.job.id
    with new_job_lock(workspace) as uuid:
        with workspace.database.writing() as connection:
            job_id = add_pairwise(workspace, connection, runs, setup, uuid, stored_path(eval_path))
            job_store.set_cap(connection, job_id, cap)
            judging = existing_judging(connection, job_id)
        calls = CallSession(workspace.vault)
        carry_out(workspace, job_id, pairwise_work(workspace, judging, setup, calls, is_stored=False), calls, observer)
    return job_id


def resume_pairwise(
    workspace: Workspace, job_id: int, observer: Observer, *, retry_errors: bool, cap: SpendingCap | None
) -> None:
    """Judge the pairs that are left, among them any that the runs have finished since."""
    with resumed_job_lock(workspace, get_job(workspace, job_id)):
        with workspace.database.reading() as connection:
            judging = existing_judging(connection, job_id)
            setup = setup_of(connection, judging)
            eval_path = pairwise_store.detail(connection, job_id, "eval_path")
        if eval_path:
            read_secrets_again(workspace, Path(eval_path))
        calls = CallSession(workspace.vault)
        work = pairwise_work(workspace, judging, setup, calls, is_stored=True)
        with workspace.database.writing() as connection:
            if retry_errors:
                pairwise_store.forget_errors(connection, job_id)
            job_store.set_cap(connection, job_id, judging.job.cap if cap is None else cap)
        carry_out(workspace, job_id, work, calls, observer)


def check_setup(workspace: Workspace, setup: PairwiseSetup) -> None:
    """Refuse a judge whose secrets are missing, or may not be sent, before anything is stored."""
    require_consent(workspace, [setup.judge])
    Secrets(workspace.vault).reveal(setup.judge)


def add_pairwise(
    workspace: Workspace,
    connection: Connection,
    runs: RunPair,
    setup: PairwiseSetup,
    uuid: str,
    eval_path: str | None,
    parent_id: int | None = None,
) -> int:
    a, b = (existing_run(connection, run_id) for run_id in runs)
    if a.id == b.id:
        raise InvalidInput(tr("Choose two different runs."))
    # The judge's reasons may quote either dataset, and only one person can purge them.
    owners = {readable_dataset(connection, run.dataset_id, or_trashed=True).creator for run in (a, b)}
    if workspace.is_shared and len(owners) > 1:
        raise InvalidInput(tr("Runs on datasets of different people cannot be judged in pairs."))
    stored = setup.model_dump(exclude_none=True)
    return pairwise_store.add(
        connection, a, b, stored, uuid=uuid, creator=workspace.user, eval_path=eval_path, parent_id=parent_id
    )


def pairwise_work(
    workspace: Workspace, judging: PairwiseJudging, setup: PairwiseSetup, calls: CallSession, *, is_stored: bool
) -> PairwiseWork:
    # A stored set-up is checked only now that it is to be used.
    setup = parse(PairwiseSetup, setup.model_dump(exclude_none=True))
    require_consent(workspace, [setup.judge], is_stored=is_stored)
    pair_cases = partial(matched_cases, a_id=judging.a_id, b_id=judging.b_id)
    return PairwiseWork(workspace.database, judging, setup, calls, pair_cases)
