"""Short ways to set a workspace up."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from evaldesk.domain.cases import make_content
from evaldesk.domain.runs import ResultFilter
from evaldesk.domain.spec.eval_spec import parse_spec
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.cases import list_cases
from evaldesk.services.datasets.catalog import DatasetDetails, create_dataset
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import start_run
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.results.reports import run_report
from evaldesk.services.results.runs import load_in_full, result_ids
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import changing_cases
from evaldesk.store.tables import metadata

ROOT = Path(__file__).resolve().parents[2]


def public_file(name):
    path = Path(os.environ.get("EVALDESK_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"the public data file {name} is absent")
    return path


def known_answers(name):
    """Invented inputs, each with its right result."""
    return [json.loads(line) for line in (ROOT / "tests" / "inputs" / name).read_text("utf-8").splitlines()]


def dataset_with(workspace, rows, name="Set", **details):
    """Each row is a dict of fields, or (question, reference, stored output) cut short anywhere."""
    dataset_id = create_dataset(workspace, DatasetDetails(name, **details)).id
    keys = ("input", "expected_output", "actual_output")
    contents = [make_content(row if isinstance(row, dict) else dict(zip(keys, row, strict=False))) for row in rows]
    with changing_cases(workspace, dataset_id) as (connection, dataset):
        edits.write(connection, dataset, added=contents)
    return dataset_id


def returns_set(workspace, name="Set"):
    """By `answer_match`: a pass, a contradiction, a failure for want of a match, and an unsure case."""
    question = "How long is the return window?"
    outputs = ["You have two weeks.", "It is 30 days.", "Ask at the desk.", "It is 14 days or 30 days."]
    return dataset_with(workspace, [(question, "14 days", output) for output in outputs], name)


def echo_set(workspace, count):
    """The test server passes each of its cases."""
    return dataset_with(workspace, [(f"q{n}", f"q{n}") for n in range(count)])


def cases_of(workspace, dataset_id):
    return list_cases(workspace, dataset_id)[1]


def pairs_of(workspace, dataset_id):
    return [case.content[:2] for case in cases_of(workspace, dataset_id)]


def spec_with(name="run", metrics=("exact_match",), **sections):
    entries = [{"kind": metric} if isinstance(metric, str) else metric for metric in metrics]
    return parse_spec({"name": name, "dataset": "-", "metrics": entries, **sections})


def evaluate(workspace, dataset_id, **spec):
    # On a thread, because a window test's own loop is running on this one.
    with ThreadPoolExecutor(1) as thread:
        run_id = thread.submit(start_run, workspace, dataset_id, spec_with(**spec), Observer()).result()
    return run_report(workspace, run_id)


def evaluate_as_written(workspace, dataset_id, **keys):
    """`keys` are those of an eval file, so they may name a collection."""
    spec = resolve_spec(workspace, {"name": "run", "dataset": "-", **keys})
    with ThreadPoolExecutor(1) as thread:
        return run_report(workspace, thread.submit(start_run, workspace, dataset_id, spec, Observer()).result())


def verdicts_of(workspace, run_id):
    return [case.verdict for case in results_of(workspace, run_id)]


def results_of(workspace, run_id):
    return [load_in_full(workspace, run_id, case_id) for case_id in result_ids(workspace, run_id, ResultFilter())]


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)


def files_holding(folder, text):
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def as_user(workspace, name="someone-else"):
    """The same workspace, as a context manager, for another account or login."""
    return closing(Workspace(workspace.database.address.replace("//analyst:", f"//{name}:"), user=name))


def workspace_holds(workspace, text):
    """In any byte of a file, or in any row that the server's administrator sees."""
    if not workspace.is_shared:
        return bool(files_holding(workspace.database.path.parent, text))
    with as_user(workspace, "admin") as admin, admin.database.reading() as connection:
        return any(text in str(row) for table in metadata.tables.values() for row in connection.execute(table.select()))
