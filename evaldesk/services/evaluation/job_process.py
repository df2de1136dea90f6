"""A job in a process of its own, which outlives the window that starts it.

The request, secrets included, goes to its standard input. It answers with one line once the job exists.
"""

import json
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.jobs import JobKind, SpendingCap
from evaldesk.domain.runs import MissingResults
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.environment import log_crash, prepare_process
from evaldesk.secrets.references import protect_spec
from evaldesk.secrets.vault import Vault
from evaldesk.services.evaluation.experiments import rescore_experiment, start_experiment
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import rescore_run, start_run
from evaldesk.services.evaluation.resumption import resume_job
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.jobs import get_job

type JobService = Callable[..., int]
"""Takes the workspace first and an `observer` by name, carries a job out, and returns its id."""


def launch(workspace: Workspace, service: JobService, *arguments: Any, **options: Any) -> int:
    """Call a service in a new process, and return the id of its job as soon as that has begun."""
    workspace.database.require_in_place()
    process = subprocess.Popen(
        # -P keeps modules in the current folder from being imported.
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert process.stdin and process.stdout
    # Reaps the process when it ends.
    threading.Thread(target=process.wait, daemon=True).start()
    with process.stdout:
        with process.stdin:
            pickle.dump((workspace.database.address, workspace.user, workspace.vault.held), process.stdin)
            pickle.dump((service, arguments, options), process.stdin)
        line = process.stdout.readline()
    if not line:
        raise RuntimeError(f"The job's process ended with status {process.wait()} before the job began")
    answer = json.loads(line)
    if "job_id" not in answer:
        error_kind = next(kind for kind in EvaldeskError.__subclasses__() if kind.code == answer["code"])
        raise error_kind(answer["message"])
    return int(answer["job_id"])


def launch_run(workspace: Workspace, dataset_id: int, spec: EvalSpec) -> int:
    """Begin a run or, if the spec has variants, an experiment."""
    return launch(
        workspace, start_experiment if spec.variants else start_run, dataset_id, protect_spec(spec, workspace.vault)
    )


def launch_rescore(workspace: Workspace, source_id: int, scoring: EvalSpec) -> int:
    """Begin to re-score a run or an experiment."""
    is_experiment = get_job(workspace, source_id).kind is JobKind.EXPERIMENT
    return launch(
        workspace,
        rescore_experiment if is_experiment else rescore_run,
        source_id,
        protect_spec(scoring, workspace.vault),
    )


def launch_resume(
    workspace: Workspace,
    job_id: int,
    retry_errors: bool = False,
    missing: MissingResults = MissingResults.WAIT,
    cap: SpendingCap | None = None,
) -> int:
    return launch(workspace, resume_job, job_id, retry_errors=retry_errors, missing=missing, cap=cap)


def _serve() -> None:
    address, user, secrets = pickle.load(sys.stdin.buffer)
    service, arguments, options = pickle.load(sys.stdin.buffer)
    has_answered = False

    def answer(**values: object) -> None:
        nonlocal has_answered
        if not has_answered:
            has_answered = True
            os.write(sys.stdout.fileno(), json.dumps(values).encode() + b"\n")

    try:
        workspace = Workspace(address, user=user, vault=Vault(secrets))
        observer = Observer(started=lambda job: answer(job_id=job.id))
        # A job with nothing left to do never starts.
        answer(job_id=service(workspace, *arguments, observer=observer, **options))
        workspace.close()
    except EvaldeskError as error:
        answer(code=error.code, message=str(error))
    except Exception as error:
        log_crash(error)
        raise


if __name__ == "__main__":
    prepare_process()
    _serve()
