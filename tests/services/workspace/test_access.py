import subprocess
import sys
import threading
import time

import pytest

from evaldesk.domain.datasets import Scope
from evaldesk.domain.errors import Conflict, Forbidden, NotFound
from evaldesk.domain.jobs import JobStatus
from evaldesk.services.datasets import catalog, edits
from evaldesk.services.datasets.cases import get_case, list_cases
from evaldesk.services.datasets.erasure import delete_cases
from evaldesk.services.evaluation.job_process import launch_run
from evaldesk.services.results.reports import run_report
from evaldesk.services.results.runs import delete_run, find_run, list_runs
from evaldesk.services.workspace.jobs import list_jobs, request_end
from tests.support.building import (
    as_user,
    cases_of,
    dataset_with,
    evaluate,
    spec_with,
    wait_for,
    workspace_holds,
)

pytestmark = pytest.mark.database("server")


@pytest.mark.parametrize("login", ["someone-else", "admin"])
def test_a_personal_dataset_does_not_exist_for_others(workspace, login):
    dataset_id = dataset_with(workspace, [("q", "a", "a")])
    run = evaluate(workspace, dataset_id).run
    (case,) = cases_of(workspace, dataset_id)
    with as_user(workspace, login) as other:
        assert catalog.list_datasets(other) == []
        assert list_runs(other) == []
        assert list_jobs(other) == []
        for attempt in (
            lambda: get_case(other, dataset_id, case.id),
            lambda: edits.add_case(other, dataset_id, {"input": "q"}),
            lambda: run_report(other, run.id),
            lambda: request_end(other, run.id, JobStatus.CANCELLED),
            lambda: evaluate(other, dataset_id),
        ):
            with pytest.raises(NotFound):
                attempt()


def test_a_workspace_dataset_is_read_evaluated_and_duplicated_but_not_changed(workspace):
    dataset_id = dataset_with(workspace, [("private words", "a", "a")], scope=Scope.WORKSPACE)
    with as_user(workspace) as other:
        run = evaluate(other, dataset_id).run
        for attempt in (
            lambda: edits.add_case(other, dataset_id, {"input": "q"}),
            lambda: catalog.take_ownership(other, dataset_id),
            lambda: delete_run(workspace, run.id),
        ):
            with pytest.raises(Forbidden):
                attempt()
        delete_cases(workspace, dataset_id, [cases_of(workspace, dataset_id)[0].id], purge=True)
        assert not workspace_holds(workspace, "private words")
        assert run_report(other, run.id).run.passed == 1
        assert catalog.duplicate_dataset(other, dataset_id).creator == "someone-else"


def test_a_teammates_run_blocks_edits_and_says_whose_it_is(workspace, server):
    dataset_id = dataset_with(workspace, [("q", "q")], scope=Scope.WORKSPACE)
    released = threading.Event()
    server.answer = lambda request: released.wait()
    with as_user(workspace) as other:
        run_id = launch_run(other, dataset_id, spec_with("nightly", connection={"url": server.url}))
    with pytest.raises(Conflict, match=r"nightly \(someone-else\)"):
        edits.add_case(workspace, dataset_id, {"input": "r"})
    request_end(workspace, run_id, JobStatus.CANCELLED)
    wait_for(lambda: list_runs(workspace)[0].status == "cancelled")
    edits.add_case(workspace, dataset_id, {"input": "r"})
    released.set()


ADDER = """
import sys, time
from evaldesk.domain.errors import Conflict
from evaldesk.services.datasets import edits
from evaldesk.services import workspace
opened, added = workspace.Workspace(sys.argv[1]), 0
while added < 15:
    try:
        edits.add_case(opened, int(sys.argv[2]), {"input": "q", "expected_output": "a", "actual_output": "a"})
        added += 1
    except Conflict:
        pass
    time.sleep(0.02)
"""


@pytest.mark.database("file", "server")
def test_eight_processes_add_cases_while_runs_start_and_stop(workspace):
    dataset_id = dataset_with(workspace, [("q", "a", "a")], scope=Scope.WORKSPACE)
    adders = [
        subprocess.Popen([sys.executable, "-P", "-c", ADDER, workspace.database.address, str(dataset_id)])
        for _ in range(8)
    ]
    with as_user(workspace) as other:
        while any(adder.poll() is None for adder in adders):
            run = evaluate(other, dataset_id).run
            assert run.passed == run.total
            time.sleep(0.05)
    dataset, cases = list_cases(workspace, dataset_id)
    assert dataset.total_cases == 121
    assert [case.case_order for case in cases] == list(range(121))
    assert len({run.total for run in list_runs(workspace)}) > 2


def test_a_runs_name_means_ones_own_first(workspace):
    dataset_id = dataset_with(workspace, [("q", "a", "a")], scope=Scope.WORKSPACE)
    own = evaluate(workspace, dataset_id, name="baseline").run
    with as_user(workspace) as other, as_user(workspace, "admin") as third:
        theirs = evaluate(other, dataset_id, name="baseline").run
        assert (find_run(workspace, "baseline").id, find_run(other, "baseline").id) == (own.id, theirs.id)
        with pytest.raises(Conflict, match=own.uuid[:8]):
            find_run(third, "baseline")
