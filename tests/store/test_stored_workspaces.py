"""`workspaces/` holds workspaces as released versions wrote them. These files never change."""

import shutil
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from sqlalchemy import MetaData, create_engine, select

from evaldesk.domain.runs import MissingResults
from evaldesk.presentation.comparison_wording import conclusion_text
from evaldesk.presentation.run_wording import outdated_text
from evaldesk.services.datasets.cases import case_history
from evaldesk.services.datasets.catalog import list_datasets
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import rescore_run, resume_run, scoring_of_run
from evaldesk.services.library.items import list_items
from evaldesk.services.library.prompts import find_version
from evaldesk.services.results.comparisons import compare_runs
from evaldesk.services.results.exports import export_run
from evaldesk.services.results.grades import apply_earlier_labels
from evaldesk.services.results.reports import run_report
from evaldesk.services.results.reviews import review_of
from evaldesk.services.results.runs import find_run, list_runs
from evaldesk.services.workspace import Workspace
from evaldesk.store.tables import jobs
from tests.support.app_server import free_port
from tests.support.building import as_user, cases_of, pairs_of, results_of, verdicts_of

STORED = Path(__file__).parent / "workspaces"
MOVED_TO_JOBS = ("status", "message", "active_seconds", "requested_status", "fence")
RUNS = {
    "stored": ("completed", ["passed", "failed", "failed", "failed", "failed", "passed"]),
    "judged": ("completed", ["passed", "passed", "failed", "failed", "failed"]),
    "repeated": ("completed", ["passed", "passed", "passed", "errored", "passed"]),
    "paused": ("paused", ["passed", "passed", None, None, None]),
    "agent": ("paused", ["passed", None, "passed", None, None]),
}


def rows_of(table, connection):
    """A table's rows as Python values, so that SQLite's spellings of truth, time and JSON do not matter."""
    return sorted(map(repr, connection.execute(select(table))))


def with_its_job(runs):
    """The released table's columns, of which some are now the job's."""
    columns = [jobs.c[column.name] if column.name in MOVED_TO_JOBS else column for column in runs.c]
    return select(*columns).join_from(runs, jobs, runs.c.id == jobs.c.id).subquery()


@pytest.fixture(scope="module")
def released_tables():
    """The tables of the 0.1.0 workspace, with a connection to it."""
    engine = create_engine(f"sqlite:///file:{STORED / '0.1.0.sqlite'}?immutable=1&uri=true")
    tables = MetaData()
    tables.reflect(engine)
    with engine.connect() as connection:
        yield [table for table in tables.sorted_tables if table.name != "alembic_version"], connection
    engine.dispose()


@contextmanager
def opened_copy(request, folder, released_tables):
    """The full workspace of 0.1.0, opened by this version as a file or on a server."""
    if request.param == "file":
        address = shutil.copy(STORED / "0.1.0.sqlite", folder / "old.evaldesk")
    else:
        address = request.getfixturevalue("postgres").workspace_from(*released_tables)
    with closing(Workspace(address, user="analyst")) as workspace:
        workspace.consents_in_advance = True
        yield workspace


@pytest.fixture(params=["file", "server"])
def released(request, tmp_path, released_tables):
    """A copy that the test may change."""
    with opened_copy(request, tmp_path, released_tables) as workspace:
        yield workspace


@pytest.fixture(scope="module", params=["file", "server"])
def shared_copy(request, tmp_path_factory, released_tables):
    """A copy for the tests that change no run, since migrating one is slow."""
    with opened_copy(request, tmp_path_factory.mktemp("released"), released_tables) as workspace:
        yield workspace


def test_every_stored_value_of_the_released_workspace_is_kept(released, released_tables):
    tables, stored = released_tables
    with as_user(released, "admin") as admin, admin.database.reading() as connection:
        for table in tables:
            rows = rows_of(table, stored)
            assert rows, table.name
            assert rows_of(with_its_job(table) if table.name == "runs" else table, connection) == rows, table.name


def test_its_runs_keep_their_verdicts_and_pass_rates(shared_copy):
    runs = {run.name: run for run in list_runs(shared_copy)}
    assert {name: (run.status, verdicts_of(shared_copy, run.id)) for name, run in runs.items()} == RUNS
    assert [runs[name].pass_rate for name in ("stored", "judged", "repeated")] == [2 / 6, 2 / 5, 4 / 5]


def test_its_runs_become_jobs_with_their_progress(shared_copy):
    runs = list_runs(shared_copy)
    jobs_progress = [(run.job.name, run.job.done, run.job.total) for run in runs]
    assert jobs_progress == [(run.name, run.done, run.total) for run in runs]


def test_its_failure_themes_are_kept(shared_copy):
    assert run_report(shared_copy, find_run(shared_copy, "judged").id).themes["themes"]


def test_its_review_notes_are_kept(shared_copy):
    review = review_of(shared_copy, find_run(shared_copy, "judged").id)
    assert [entry.note for entry in review.labelled] == ["맞는 답", "Too short", ""]


def test_its_prompt_labels_are_kept(shared_copy):
    assert find_version(shared_copy, "답변@운영")[1].number == 2


@pytest.mark.parametrize("suffix", [".html", ".json", ".csv", ".xml"])
def test_its_runs_export(shared_copy, tmp_path, suffix):
    for run in list_runs(shared_copy):
        export_run(shared_copy, run.id, tmp_path / f"run{suffix}")
        assert "환불은 언제까지 되나요?" in (tmp_path / f"run{suffix}").read_text("utf-8-sig")


def test_its_paused_run_resumes(released, server, monkeypatch):
    monkeypatch.setenv("APP_URL", server.url)
    server.answer = lambda request: {"output": "Sunny"}
    run = find_run(released, "paused")
    resume_run(released, run.id, Observer())
    assert verdicts_of(released, run.id) == ["passed", "passed", "failed", "passed", "failed"]
    assert len(server.requests) == 3
    assert "earlier version of Contains" in outdated_text(run_report(released, run.id).outdated_metrics)


def test_its_long_running_run_resumes(released, monkeypatch):
    monkeypatch.setenv("APP_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("EVALDESK_RECEIVER_PORT", str(free_port()))
    run = find_run(released, "agent")
    resume_run(released, run.id, Observer(), missing=MissingResults.GIVE_UP)
    assert verdicts_of(released, run.id) == ["passed", "errored", "passed", "errored", "errored"]


def test_its_errors_are_retried(released, server, monkeypatch):
    monkeypatch.setenv("APP_URL", server.url)
    server.answer = lambda request: {"output": "Sunny"}
    resume_run(released, find_run(released, "repeated").id, Observer(), retry_errors=True)
    run = find_run(released, "repeated")
    assert (run.passed, run.errored, run.with_errors, run.pass_rate) == (5, 0, 0, 1)


def test_its_runs_are_rescored_before_they_compare_with_newer_ones(released):
    old = find_run(released, "stored")
    new_id = rescore_run(released, old.id, scoring_of_run(released, old.id, "new"), Observer())
    comparison = compare_runs(released, old.id, new_id)
    assert conclusion_text(comparison).startswith(
        "Cannot tell yet: “stored” was scored by an earlier version of Exact match"
    )
    assert comparison.gate_failure(on_regression=True, on_worse=False)
    assert verdicts_of(released, old.id) == RUNS["stored"][1]
    assert results_of(released, new_id)[4].scores[0].value == 1, (
        "a list of answers that was stored as text gives each of them"
    )


def test_the_small_workspace_of_format_0001_opens_whole(tmp_path):
    path = STORED / "0001.sqlite"
    with closing(Workspace(shutil.copy(path, tmp_path / "old.evaldesk"), user="analyst")) as workspace:
        (dataset,) = list_datasets(workspace)
        assert pairs_of(workspace, dataset.id) == [("환불은 언제 되나요?", "7일 이내"), ("Is it free?", "Yes")]
        first = cases_of(workspace, dataset.id)[0]
        assert (first.content.tags, first.content.field("custom.channel")) == (("환불",), "007")
        assert len(case_history(workspace, dataset.id, first.id)) == 2
        judged, plain = list_runs(workspace)
        assert [(run.name, run.passed, run.total) for run in (plain, judged)] == [("plain", 1, 2), ("judged", 2, 2)]
        assert [metric.mean for metric in run_report(workspace, plain.id).metrics] == [0.5]
        assert results_of(workspace, judged.id)[0].repeats[0].scores[0].evidence["points"]
        assert compare_runs(workspace, plain.id, judged.id).result.matched == 2
        assert [entry.note for entry in review_of(workspace, judged.id).labelled] == ["Too short"]
        assert sorted(item.name for item in list_items(workspace)) == ["App", "Checks", "Judge", "Reply"]
        assert find_version(workspace, "Reply@1")[1].body["template"] == "{{question}}"


def test_its_labels_change_no_verdict_until_they_are_applied(released):
    run = find_run(released, "judged")
    assert (run.grades.graded, run_report(released, run.id).unapplied_labels > 0) == (0, True)
    apply_earlier_labels(released, run.dataset_id)
    report = run_report(released, run.id)
    assert (report.run.grades.graded > 0, report.unapplied_labels) == (True, 0)
