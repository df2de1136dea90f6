"""What the member `someone-else` can do with SQL to the work of `analyst`."""

import pytest

from evaldesk.domain.datasets import Scope
from evaldesk.domain.items import ItemKind
from evaldesk.services.library.items import save_item
from evaldesk.store.tables import metadata
from tests.support.app_server import AppServer
from tests.support.building import as_user, cases_of, dataset_with, evaluate
from tests.support.judge import approving, model_at

# The server either refuses a statement, or finds no row that the member may change.
NO_EFFECT = ("refused", 0)
TAKE_ID = "SELECT take_ids(1)"
TAKEN_ID = "(SELECT next_id - 1 FROM id_counter)"
NEXT_ID = "(SELECT next_id FROM id_counter)"
REVISION_COLUMNS = "id, case_id, created_at, dataset_id, input, expected_output, actual_output, name, comments"


@pytest.fixture(scope="module", autouse=True)
def ids(team):
    """The analyst has a personal and a shared dataset, each with a judged run. The teammate has an empty dataset."""
    personal = dataset_with(team, [("PERSONAL", "PERSONAL", "PERSONAL")], "PERSONAL")
    shared = dataset_with(team, [("q", "a", "a")], scope=Scope.WORKSPACE)
    with AppServer() as server:
        server.answer = approving
        evaluate(team, personal, name="PERSONAL", metrics=["bias"], judge=model_at(server))
        run = evaluate(team, shared, metrics=["bias"], judge=model_at(server)).run
        save_item(team, ItemKind.CONNECTION, "App", {"url": server.url})
    with as_user(team) as teammate:
        own = dataset_with(teammate, [], "Own", scope=Scope.WORKSPACE)
    (personal_case,) = cases_of(team, personal)
    return {"personal": personal, "personal_case": personal_case.id, "shared": shared, "run": run.id, "own": own}


@pytest.mark.parametrize("table", metadata.tables)
def test_no_table_shows_a_personal_dataset(sql, table):
    rows = sql(f"SELECT * FROM {table}")
    assert rows != "refused"
    assert "PERSONAL" not in str(rows)


def test_a_shared_datasets_cases_can_be_read(sql):
    assert sql("SELECT input FROM revisions") == [("q",)]


def test_only_the_jobs_of_shared_datasets_can_be_read(sql, ids):
    assert sql("SELECT name FROM jobs ORDER BY id", login="analyst") == [("PERSONAL",), ("run",)]
    assert sql("SELECT id FROM jobs") == [(ids["run"],)]


def test_a_teammates_judge_cache_cannot_be_read(sql):
    assert sql("SELECT count(*) > 0 FROM judge_cache", login="analyst") == [(True,)]
    assert sql("SELECT * FROM judge_cache") == []


@pytest.mark.parametrize("table", metadata.tables)
def test_a_teammates_rows_cannot_be_deleted(sql, ids, table):
    condition = f"WHERE id <> {ids['own']}" if table == "datasets" else ""
    assert sql(f"DELETE FROM {table} {condition}") in NO_EFFECT


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE revisions SET input = 'x'",
        "UPDATE cases SET case_order = 9",
        "UPDATE cases SET dataset_id = {own}",
        "UPDATE datasets SET scope = 'workspace' WHERE id <> {own}",
        "UPDATE datasets SET creator = 'analyst'",
        "UPDATE runs SET passed = 0",
        "UPDATE scores SET value = 0",
        "UPDATE results SET output = 'x'",
        "UPDATE items SET body = '{{}}'",
        "UPDATE id_counter SET next_id = 1",
        "UPDATE alembic_version SET version_num = '9'",
        "TRUNCATE scores",
        "ALTER TABLE cases DISABLE ROW LEVEL SECURITY",
        "INSERT INTO cases VALUES (999, 'u', {shared}, 5, 1)",
        "INSERT INTO run_cases VALUES ({run}, 999, 5, 1)",
        "INSERT INTO revisions SELECT 999, case_id, 0, {own}, 'x', '', '', NULL, NULL, NULL, NULL, '', '' "
        "FROM revisions",
    ],
)
def test_a_teammates_work_cannot_be_changed(sql, ids, statement):
    assert sql(statement.format(**ids)) in NO_EFFECT


@pytest.mark.parametrize(
    "change",
    [
        "calls_cap = 1",
        "cost_cap = 1",
        "calls = 0",
        "cost = 9",
        "unpriced_calls = 0",
        "fence = 9",
        "status = 'interrupted'",
        "requested_status = 'cancelled'",
        "message = '[PURGED]'",
    ],
)
def test_only_its_creator_changes_a_job(sql, ids, change):
    assert sql(f"UPDATE jobs SET {change}") == 0
    assert sql(f"UPDATE jobs SET {change} WHERE id = {ids['run']}", login="analyst") == 1


@pytest.mark.parametrize(
    "statement",
    [
        f"INSERT INTO revisions ({REVISION_COLUMNS}) "
        "VALUES ({id}, {personal_case}, 0, {own}, 'x', '', '', '', '')",
        "INSERT INTO findings VALUES ({personal_case}, 'email', 'input', 'x', {own}, NULL, false)",
    ],
)
def test_nothing_can_be_attached_to_a_personal_case(sql, ids, statement):
    assert sql(TAKE_ID, statement.format(id=TAKEN_ID, **ids)) == "refused"


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO cases VALUES ({id}, 'u', {own}, 5, 1)",
        "INSERT INTO items VALUES ({id}, 'u', 'model', 'x', 'someone-else', 1, '{{}}', now())",
    ],
)
def test_only_an_id_that_has_been_handed_out_can_be_used(sql, ids, statement):
    assert sql(TAKE_ID, statement.format(id=TAKEN_ID, **ids)) == 1
    assert sql(TAKE_ID, statement.format(id=NEXT_ID, **ids)) == "refused"


def new_job(dataset_id, creator="someone-else"):
    return (
        "INSERT INTO jobs (id, uuid, kind, name, creator, dataset_id, status, message, fence, total, done, "
        "active_seconds, calls, cost, unpriced_calls) "
        f"VALUES ({TAKEN_ID}, 'u', 'run', 'new', '{creator}', {dataset_id}, 'paused', '', 0, 0, 0, 0, 0, 0, 0)"
    )


def test_a_job_can_be_added_to_a_shared_dataset(sql, ids):
    assert sql(TAKE_ID, new_job(ids["shared"])) == 1


def test_no_job_can_be_added_to_a_personal_dataset(sql, ids):
    assert sql(TAKE_ID, new_job(ids["personal"])) == "refused"


def test_no_job_can_be_added_in_a_teammates_name(sql, ids):
    assert sql(TAKE_ID, new_job(ids["shared"], creator="analyst")) == "refused"


@pytest.mark.parametrize("change", ["dataset_id = {own}", "creator = 'analyst'", "uuid = 'other'"])
def test_ones_own_job_cannot_be_moved_or_given_away(sql, ids, change):
    statement = f"UPDATE jobs SET {change.format(**ids)} WHERE name = 'new'"
    assert sql(TAKE_ID, new_job(ids["shared"]), statement) == "refused"


def test_a_run_can_be_added_only_to_the_dataset_of_its_job(sql, ids):
    row = f"jsonb_build_object('id', {TAKEN_ID}, 'uuid', 'u', 'creator', 'someone-else')"
    new_run = f"INSERT INTO runs SELECT (jsonb_populate_record(runs, {row})).* FROM runs"
    assert sql(TAKE_ID, new_job(ids["shared"]), new_run) == 1
    assert sql(TAKE_ID, new_job(ids["own"]), new_run) == "refused"
