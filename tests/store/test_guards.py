"""What a dataset's creator, `someone-else`, can do with SQL to the runs that `analyst` has made on it."""

import pytest

from evaldesk.domain.datasets import Scope
from evaldesk.store import jobs as job_store
from tests.support.building import as_user, dataset_with, evaluate


@pytest.fixture(scope="module", autouse=True)
def runs(team):
    """The run `ended` is completed. `going` is stored as running, and `pausing` has also been asked to pause."""
    with as_user(team) as creator:
        dataset_id = dataset_with(creator, [("q", "a", "a")], scope=Scope.WORKSPACE)
    ids = {name: evaluate(team, dataset_id, name=name).run.id for name in ("ended", "going", "pausing")}
    with team.database.writing() as connection:
        job_store.change(connection, ids["ended"], message="The app said: call 010-2345-6789 now", calls_cap=5)
        job_store.change(connection, ids["going"], status="running")
        job_store.change(connection, ids["pausing"], status="running", requested_status="paused")


def change_job(name, change):
    return f"UPDATE jobs SET {change} WHERE name = '{name}'"


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE runs SET passed = 0",
        "UPDATE runs SET name = 'x'",
        "UPDATE scores SET value = 0",
        "UPDATE scores SET reason = 'It is wrong.'",
        "UPDATE results SET output = 'b'",
        "UPDATE results SET output = '[PHONE]b'",
        "UPDATE results SET latency_ms = 1",
        "UPDATE runs SET spec = jsonb_set(spec::jsonb, '{metrics,0,threshold}', '0')",
    ],
)
def test_a_teammates_result_cannot_be_rewritten(sql, statement):
    assert sql(statement) == "refused"


@pytest.mark.parametrize(
    "change",
    [
        "calls_cap = NULL",
        "calls_cap = 9",
        "cost_cap = 9",
        "calls = 9",
        "cost = 9",
        "unpriced_calls = 9",
        "fence = fence + 1",
        "status = 'failed'",
        "done = 0",
        "pause_cause = 'cap_reached'",
        "creator = 'someone-else'",
        "name = 'x'",
        "message = 'It went wrong.'",
    ],
)
def test_a_teammates_job_cannot_be_rewritten(sql, change):
    assert sql(f"UPDATE jobs SET {change}") == "refused"


@pytest.mark.parametrize("change", ["message = 'The app said: call [PHONE] now'", "name = '[PURGED]'"])
def test_text_can_be_purged_from_a_teammates_job(sql, change):
    assert sql(change_job("ended", change)) == 1


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("going", "requested_status = 'paused'"),
        ("going", "requested_status = 'cancelled'"),
        ("pausing", "requested_status = 'cancelled'"),
        ("going", "status = 'interrupted'"),
        ("pausing", "status = 'interrupted', requested_status = NULL"),
    ],
)
def test_a_teammates_job_can_be_stopped(sql, name, change):
    assert sql(change_job(name, change)) == 1


def test_a_teammates_run_and_job_are_deleted_only_once_the_dataset_is_in_the_trash(sql):
    assert sql("DELETE FROM runs") == 0
    assert sql("DELETE FROM jobs") == 0
    assert sql("UPDATE datasets SET deleted_at = now()", "DELETE FROM runs", "DELETE FROM jobs") == 3


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("going", "requested_status = 'completed'"),
        ("going", "requested_status = 'nonsense'"),
        ("pausing", "requested_status = NULL"),
        ("ended", "status = 'interrupted'"),
        ("ended", "requested_status = 'cancelled'"),
    ],
)
def test_stopping_a_teammates_job_is_the_only_change_of_its_status(sql, name, change):
    assert sql(change_job(name, change)) == "refused"


def test_a_job_cannot_be_deleted_while_its_run_remains(sql):
    assert sql("UPDATE datasets SET deleted_at = now()", "DELETE FROM jobs") == 0
    assert sql("DELETE FROM jobs", login="analyst") == 0


def test_a_job_cannot_be_deleted_once_its_dataset_is_out_of_sight(sql):
    make_personal = "UPDATE datasets SET scope = 'personal'"
    assert sql(make_personal, "SET LOCAL SESSION AUTHORIZATION analyst", "DELETE FROM jobs", login="root") == 0
