import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest

from evaldesk.domain.datasets import Scope
from evaldesk.domain.errors import Conflict, Forbidden, LoginRefused, NotFound, StorageError
from evaldesk.domain.items import ItemKind
from evaldesk.domain.runs import RunStatus
from evaldesk.services.datasets import catalog, edits
from evaldesk.services.datasets.cases import get_case, list_cases
from evaldesk.services.datasets.erasure import delete_cases
from evaldesk.services.evaluation.job_process import launch_run
from evaldesk.services.library.items import save_item
from evaldesk.services.results.reports import run_report
from evaldesk.services.results.runs import delete_run, find_run, list_runs
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.administration import list_members
from evaldesk.services.workspace.jobs import request_end
from evaldesk.store.tables import metadata
from tests.support.building import (
    as_user,
    cases_of,
    dataset_with,
    echo_set,
    evaluate,
    pairs_of,
    spec_with,
    wait_for,
    workspace_holds,
)
from tests.support.judge import approving, model_at
from tests.support.postgres import PASSWORD

pytestmark = pytest.mark.database("server")


@pytest.fixture
def sql(postgres, workspace):
    return lambda statement, login="someone-else": postgres.sql(
        login, workspace.database.location.rpartition("/")[2], statement
    )


@pytest.mark.parametrize("login", ["someone-else", "admin"])
def test_a_personal_dataset_does_not_exist_for_others(workspace, login):
    dataset_id = dataset_with(workspace, [("q", "a", "a")])
    run, (case,) = evaluate(workspace, dataset_id).run, cases_of(workspace, dataset_id)
    with as_user(workspace, login) as other:
        assert (catalog.list_datasets(other), list_runs(other)) == ([], [])
        for attempt in (
            lambda: get_case(other, dataset_id, case.id),
            lambda: edits.add_case(other, dataset_id, {"input": "q"}),
            lambda: run_report(other, run.id),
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
        assert not workspace_holds(workspace, "private words") and run_report(other, run.id).run.passed == 1
        assert catalog.duplicate_dataset(other, dataset_id).creator == "someone-else"


def test_direct_sql_can_do_no_more_than_the_window(workspace, server, sql):
    psycopg = pytest.importorskip("psycopg")
    server.answer = approving
    personal = dataset_with(workspace, [("PERSONAL", "PERSONAL", "PERSONAL")], "PERSONAL")
    shared = dataset_with(workspace, [("q", "a", "a")], scope=Scope.WORKSPACE)
    _, run = (evaluate(workspace, each, metrics=["bias"], judge=model_at(server)).run for each in (personal, shared))
    save_item(workspace, ItemKind.CONNECTION, "App", {"url": server.url})
    tables = [name for name in metadata.tables if name != "id_counter"]
    assert not any("PERSONAL" in str(sql(f"SELECT * FROM {table}")) for table in tables)
    assert (sql("SELECT input FROM revisions"), sql("SELECT * FROM judge_cache")) == ([("q",)], [])
    with as_user(workspace) as other:
        own = dataset_with(other, [], "Own")
    before = [sql(f"SELECT * FROM {table}", "admin") for table in metadata.tables]
    changes = [f"DELETE FROM {table}" + f" WHERE id <> {own}" * (table == "datasets") for table in metadata.tables] + [
        "UPDATE revisions SET input = 'x'",
        "UPDATE cases SET case_order = 9",
        f"UPDATE cases SET dataset_id = {own}",
        f"UPDATE datasets SET scope = 'workspace' WHERE id <> {own}",
        "UPDATE datasets SET creator = 'analyst'",
        "UPDATE runs SET passed = 0",
        "UPDATE scores SET value = 0",
        "UPDATE results SET output = 'x'",
        "UPDATE items SET body = '{}'",
        "UPDATE id_counter SET next_id = 1",
        "UPDATE alembic_version SET version_num = '9'",
        "TRUNCATE scores",
        "ALTER TABLE cases DISABLE ROW LEVEL SECURITY",
        f"INSERT INTO cases VALUES (999, 'u', {shared}, 5, 1)",
        f"INSERT INTO run_cases VALUES ({run.id}, 999, 5, 1)",
        f"INSERT INTO revisions SELECT 999, case_id, 0, {own}, 'x', '', '', NULL, NULL, NULL, NULL, '', '' FROM "
        "revisions",
    ]
    for statement in changes:
        try:
            assert sql(statement) == 0, statement
        except psycopg.errors.InsufficientPrivilege:
            continue
    assert [sql(f"SELECT * FROM {table}", "admin") for table in metadata.tables] == before


def test_a_datasets_creator_cannot_rewrite_a_teammates_result(workspace, sql):
    with as_user(workspace) as other:
        evaluate(workspace, dataset_with(other, [("q", "a", "a")], scope=Scope.WORKSPACE))
    for statement in (
        "UPDATE runs SET passed = 0",
        "UPDATE runs SET name = 'x'",
        "UPDATE scores SET value = 0",
        "UPDATE scores SET reason = 'It is wrong.'",
        "UPDATE results SET output = 'b'",
        "UPDATE results SET output = '[PHONE]b'",
        "UPDATE results SET latency_ms = 1",
        "UPDATE runs SET spec = jsonb_set(spec::jsonb, '{metrics,0,threshold}', '0')",
    ):
        with pytest.raises(pytest.importorskip("psycopg").errors.InsufficientPrivilege):
            sql(statement)


def test_only_the_administrator_manages_members_and_hands_over(workspace, cli, postgres):
    dataset_with(workspace, [("mine",)])
    admin = ("--workspace", workspace.database.address.replace("analyst", "admin"))
    with as_user(workspace) as leaver:
        dataset_with(leaver, [("theirs",)])
        for command in (["init"], ["add-member", "outsider"], ["hand-over", "someone-else", "analyst"]):
            assert "FORBIDDEN" in cli("workspace", *command, code=2).stderr
        cli("workspace", "remove-member", "someone-else", *admin)
        with pytest.raises(Forbidden):
            catalog.list_datasets(leaver)
    assert "no login" in cli("workspace", "add-member", 'x"; %s', *admin, code=2).stderr
    cli("workspace", "hand-over", "someone-else", "analyst", *admin)
    cli("workspace", "init", *admin)
    assert cli.json("workspace", "members", *admin) == ["analyst"]
    assert pairs_of(workspace, catalog.find_dataset(workspace, "Set (someone-else)").id) == [("theirs", "")]
    with pytest.raises(LoginRefused) as refusal:
        Workspace(workspace.database.location, password="wrong-one")
    assert "wrong-one" not in str(refusal.value) and PASSWORD[:9] not in workspace.database.location
    postgres.sql("root", "postgres", "CREATE DATABASE blank OWNER admin")
    with pytest.raises(StorageError, match="workspace init"):
        Workspace(postgres.url("analyst", "blank"))


def test_a_teammates_run_blocks_edits_and_says_whose_it_is(workspace, server):
    dataset_id, released = dataset_with(workspace, [("q", "q")], scope=Scope.WORKSPACE), threading.Event()
    server.answer = lambda request: released.wait()
    with as_user(workspace) as other:
        run_id = launch_run(other, dataset_id, spec_with("nightly", connection={"url": server.url}))
    with pytest.raises(Conflict, match=r"nightly \(someone-else\)"):
        edits.add_case(workspace, dataset_id, {"input": "r"})
    request_end(workspace, run_id, RunStatus.CANCELLED)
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
    assert (dataset.total_cases, [case.case_order for case in cases]) == (121, list(range(121)))
    assert len({run.total for run in list_runs(workspace)}) > 2


def test_a_server_restart_in_mid_run_pauses_it_and_loses_nothing(workspace, server, postgres, cli, tmp_path):
    echo_set(workspace, 200)
    server.answer = lambda request: time.sleep(0.02) or {"output": request.json["input"]}
    (tmp_path / "e.toml").write_text(
        f'dataset = "Set"\nconcurrency = 2\n[connection]\nurl = "{server.url}"\n[[metrics]]\nkind = "contains"'
    )
    with cli.start("run", "e.toml") as process:
        wait_for(lambda: any(run.done > 20 for run in list_runs(workspace)))
        committed = list_runs(workspace)[0].done
        postgres.control("stop", "-m", "immediate")
        postgres.start()
        process.communicate()
    with closing(Workspace(workspace.database.address)) as reopened:
        (run,) = list_runs(reopened)
    assert (process.returncode, run.status) == (3, "paused") and committed <= run.done < 200
    server.requests.clear()
    assert (cli.json("resume", "e")["passed"], len(server.requests)) == (200, 200 - run.done)


def test_a_runs_name_means_ones_own_first(workspace):
    dataset_id = dataset_with(workspace, [("q", "a", "a")], scope=Scope.WORKSPACE)
    own = evaluate(workspace, dataset_id, name="baseline").run
    with as_user(workspace) as other, as_user(workspace, "admin") as third:
        theirs = evaluate(other, dataset_id, name="baseline").run
        assert (find_run(workspace, "baseline").id, find_run(other, "baseline").id) == (own.id, theirs.id)
        with pytest.raises(Conflict, match=own.uuid[:8]):
            find_run(third, "baseline")


def test_a_servers_default_privileges_make_no_member_and_leave_no_truncate(postgres, workspace):
    name = postgres.new_workspace(
        "REVOKE ALL ON SCHEMA public FROM PUBLIC",
        "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO outsider",
        "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO analyst, PUBLIC",
        "ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO outsider",
    )
    with closing(Workspace(postgres.url("analyst", name))) as team, as_user(team, "admin") as admin:
        evaluate(team, dataset_with(team, [("q", "a", "a")], scope=Scope.WORKSPACE))
        assert list_members(admin) == ["analyst", "someone-else"]
    for login, statement in (("analyst", "TRUNCATE scores"), ("outsider", "SELECT * FROM public.revisions")):
        with pytest.raises(pytest.importorskip("psycopg").errors.InsufficientPrivilege):
            postgres.sql(login, name, statement)


def test_sql_reaches_neither_a_personal_case_nor_the_next_ids(workspace, sql):
    (case,) = cases_of(workspace, dataset_with(workspace, [("q",)]))
    with as_user(workspace) as other:
        own = dataset_with(other, [("mine",)], "Own", scope=Scope.WORKSPACE)
    ((next_id,),) = sql("SELECT take_ids(1)")
    columns = "id, case_id, created_at, dataset_id, input, expected_output, actual_output, name, comments"
    for statement in (
        f"INSERT INTO revisions ({columns}) VALUES ({next_id - 1}, {case.id}, 0, {own}, 'x', '', '', '', '')",
        f"INSERT INTO findings VALUES ({case.id}, 'email', 'input', 'x', {own}, NULL, false)",
        f"INSERT INTO cases VALUES ({next_id}, 'u', {own}, 5, 1)",
        f"INSERT INTO items VALUES ({next_id + 1}, 'u', 'model', 'x', 'someone-else', 1, '{{}}', now())",
    ):
        with pytest.raises(pytest.importorskip("psycopg").errors.InsufficientPrivilege):
            sql(statement)


def test_a_run_keeps_its_lock_where_idle_sessions_time_out(workspace, sql):
    sql(f"ALTER DATABASE {workspace.database.location.rpartition('/')[2]} SET idle_session_timeout = 200", "root")
    with as_user(workspace, "analyst") as runner, runner.database.locks.trying("run"):
        time.sleep(0.6)
        with workspace.database.locks.trying("run") as was_free:
            assert not was_free


def test_the_urls_own_settings_are_kept(workspace):
    url = f"{workspace.database.address}?connect_timeout=31&options=-c%20work_mem%3D7MB"
    with closing(Workspace(url)) as tuned, tuned.database.reading() as connection:
        assert connection.exec_driver_sql("SHOW work_mem").scalar() == "7MB"
        assert connection.connection.driver_connection.info.get_parameters()["connect_timeout"] == "31"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGSTOP")
def test_the_server_soon_ends_a_suspended_writer_and_not_a_busy_one(workspace):
    script = (
        "import os, signal, sys; from evaldesk.services.workspace import Workspace\n"
        "with Workspace(sys.argv[1]).database.writing():\n print(flush=True); os.kill(os.getpid(), signal.SIGSTOP)"
    )
    with subprocess.Popen(
        [sys.executable, "-P", "-c", script, workspace.database.address], stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        try:
            with workspace.database.writing() as connection:
                assert connection.exec_driver_sql("SHOW idle_in_transaction_session_timeout").scalar() == "10s"
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '3s'")
                time.sleep(3.5)
        finally:
            holder.kill()
