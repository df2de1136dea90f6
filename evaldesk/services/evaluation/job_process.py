"""A run in a process of its own, which outlives the window that starts it.

The request, secrets included, goes to its standard input. It answers with one line once the run exists.
"""

import json
import os
import subprocess
import sys
import threading
from typing import Any

from evaldesk.domain.errors import EvaldeskError
from evaldesk.domain.runs import MissingResults, Run
from evaldesk.domain.spec.eval_spec import EvalSpec, parse_spec
from evaldesk.environment import log_crash, prepare_process
from evaldesk.secrets.references import protect_spec
from evaldesk.secrets.vault import Vault
from evaldesk.services.evaluation.lifecycle import rescore_run, resume_run, start_run
from evaldesk.services.evaluation.run_session import Observer
from evaldesk.services.workspace import Workspace


def launch_run(workspace: Workspace, dataset_id: int, spec: EvalSpec) -> int:
    return _launch(workspace, {"dataset_id": dataset_id, "spec": _handed_over(workspace, spec)})


def launch_rescore(workspace: Workspace, source_id: int, scoring: EvalSpec) -> int:
    return _launch(workspace, {"source_id": source_id, "spec": _handed_over(workspace, scoring)})


def launch_resume(
    workspace: Workspace, run_id: int, retry_errors: bool = False, missing: MissingResults = MissingResults.WAIT
) -> int:
    return _launch(workspace, {"run_id": run_id, "retry_errors": retry_errors, "missing": missing})


def _handed_over(workspace: Workspace, spec: EvalSpec) -> dict[str, Any]:
    return protect_spec(spec, workspace.vault).model_dump(exclude_none=True)


def _launch(workspace: Workspace, request: dict[str, Any]) -> int:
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
    threading.Thread(target=process.wait, daemon=True).start()
    request |= {"workspace": workspace.database.address, "user": workspace.user, "secrets": workspace.vault.held}
    with process.stdout:
        with process.stdin:
            process.stdin.write(json.dumps(request).encode())
        line = process.stdout.readline()
    if not line:
        raise RuntimeError(f"The run's process ended with status {process.wait()} before the run began")
    answer = json.loads(line)
    if "run_id" not in answer:
        raise next(kind for kind in EvaldeskError.__subclasses__() if kind.code == answer["code"])(answer["message"])
    return int(answer["run_id"])


def _serve() -> None:
    request = json.load(sys.stdin)
    answered = False

    def answer(**values: object) -> None:
        nonlocal answered
        if not answered:
            answered = True
            os.write(sys.stdout.fileno(), json.dumps(values).encode() + b"\n")

    def started(run: Run) -> None:
        answer(run_id=run.id)

    try:
        workspace = Workspace(request["workspace"], user=request["user"], vault=Vault(request["secrets"]))
        if "run_id" in request:
            resume_run(
                workspace,
                request["run_id"],
                Observer(started=started),
                retry_errors=request["retry_errors"],
                missing=MissingResults(request["missing"]),
            )
            answer(run_id=request["run_id"])
        elif "source_id" in request:
            rescore_run(workspace, request["source_id"], parse_spec(request["spec"]), Observer(started=started))
        else:
            start_run(workspace, request["dataset_id"], parse_spec(request["spec"]), Observer(started=started))
        workspace.close()
    except EvaldeskError as error:
        answer(code=error.code, message=str(error))
    except Exception as error:
        log_crash(error)
        raise


if __name__ == "__main__":
    prepare_process()
    _serve()
