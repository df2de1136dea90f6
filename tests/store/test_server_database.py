import subprocess
import sys
import time
from contextlib import closing

import pytest

from evaldesk.domain.errors import LoginRefused, StorageError
from evaldesk.services.results.runs import list_runs
from evaldesk.services.workspace import Workspace
from tests.support.building import (
    as_user,
    echo_set,
    wait_for,
)
from tests.support.postgres import PASSWORD

pytestmark = pytest.mark.database("server")


def test_a_wrong_password_is_refused_without_being_repeated(team):
    with pytest.raises(LoginRefused) as refusal:
        Workspace(team.database.location, password="wrong-one")
    assert "wrong-one" not in str(refusal.value)


def test_the_location_holds_no_password(team):
    assert PASSWORD[:9] not in team.database.location


def test_a_member_cannot_open_a_database_that_has_not_been_set_up(postgres):
    postgres.sql("root", "postgres", "CREATE DATABASE blank OWNER admin")
    with pytest.raises(StorageError, match="workspace init"):
        Workspace(postgres.url("analyst", "blank"))


def test_the_urls_own_settings_are_kept(team):
    url = f"{team.database.address}?connect_timeout=31&options=-c%20work_mem%3D7MB"
    with closing(Workspace(url)) as tuned, tuned.database.reading() as connection:
        assert connection.exec_driver_sql("SHOW work_mem").scalar() == "7MB"
        assert connection.connection.driver_connection.info.get_parameters()["connect_timeout"] == "31"


def test_a_run_keeps_its_lock_where_idle_sessions_time_out(workspace, postgres):
    database = workspace.database.location.rpartition("/")[2]
    postgres.sql("root", database, f"ALTER DATABASE {database} SET idle_session_timeout = 200")
    with as_user(workspace, "analyst") as runner, runner.database.locks.try_lock("run"):
        time.sleep(0.6)
        with workspace.database.locks.try_lock("run") as was_free:
            assert not was_free


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGSTOP")
def test_the_server_soon_ends_a_suspended_writer_and_not_a_busy_one(team):
    script = (
        "import os, signal, sys; from evaldesk.services.workspace import Workspace\n"
        "with Workspace(sys.argv[1]).database.writing():\n print(flush=True); os.kill(os.getpid(), signal.SIGSTOP)"
    )
    with subprocess.Popen(
        [sys.executable, "-P", "-c", script, team.database.address], stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        try:
            with team.database.writing() as connection:
                assert connection.exec_driver_sql("SHOW idle_in_transaction_session_timeout").scalar() == "10s"
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '3s'")
                time.sleep(3.5)
        finally:
            holder.kill()


def test_a_server_restart_in_mid_run_pauses_it_and_loses_nothing(workspace, server, postgres, cli, tmp_path):
    echo_set(workspace, 200)

    def answer_slowly(request):
        time.sleep(0.02)
        return {"output": request.json["input"]}

    server.answer = answer_slowly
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
    assert (process.returncode, run.status) == (3, "paused")
    assert committed <= run.done < 200
    server.requests.clear()
    assert cli.json("resume", "e")["passed"] == 200
    assert len(server.requests) == 200 - run.done
