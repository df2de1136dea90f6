import os
import sqlite3
import stat
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest

from evaldesk.domain.errors import StorageError
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.catalog import list_datasets
from evaldesk.services.results.runs import list_runs
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.backups import back_up
from evaldesk.store import file_database
from evaldesk.store.file_database import FileDatabase
from evaldesk.store.tables import SCHEMA_VERSION
from tests.support.building import dataset_with, echo_set, evaluate, wait_for

pytestmark = pytest.mark.database("file")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX files and signals")


def names_in(path):
    with closing(Workspace(path)) as opened:
        return [dataset.name for dataset in list_datasets(opened)]


def test_a_workspace_has_a_write_ahead_log(workspace):
    with workspace.database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_an_up_to_date_workspace_opens_without_alembic(workspace):
    script = (
        "import pathlib, sys; from evaldesk.store.file_database import FileDatabase;"
        "FileDatabase(pathlib.Path(sys.argv[1])); print('alembic' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-P", "-c", script, workspace.database.path], text=True)
    assert printed.strip() == "False"


def test_an_older_workspace_is_backed_up_before_it_is_migrated(workspace, monkeypatch):
    monkeypatch.setattr(file_database, "SCHEMA_VERSION", "9999")
    with closing(FileDatabase(workspace.database.path)) as reopened:
        (backup,) = reopened.backups()
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT * FROM alembic_version").fetchall() == [(SCHEMA_VERSION,)]


def test_a_file_that_is_no_database_is_refused_untouched(tmp_path):
    (tmp_path / "notes.csv").write_text("question,answer\n" * 50)
    with pytest.raises(StorageError, match="no workspace"):
        FileDatabase(tmp_path / "notes.csv")
    assert (tmp_path / "notes.csv").read_text() == "question,answer\n" * 50


def test_a_damaged_file_is_refused_untouched(workspace, cli):
    echo_set(workspace, 500)
    workspace.close()
    path = workspace.database.path
    whole = path.read_bytes()
    for damaged in (whole[: len(whole) // 2], whole[:4096] + b"\xff" * (len(whole) - 4096)):
        path.write_bytes(damaged)
        assert "the file is damaged" in cli("case", "add", "Set", "--input", "q", code=2).stderr
        assert path.read_bytes() == damaged


@posix_only
def test_a_read_only_folder_is_refused_untouched(workspace):
    echo_set(workspace, 1)
    workspace.close()
    folder = workspace.database.path.parent
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    # Root may write anywhere, unless it gives that up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    evaldesk = [*unprivileged, sys.executable, "-m", "evaldesk"]
    folder.chmod(0o555)
    try:
        for name in (workspace.database.path.name, "new.evaldesk"):
            command = [*evaldesk, "--workspace", folder / name, "case", "add", "Set", "--input", "q"]
            ended = subprocess.run(command, capture_output=True, text=True)
            assert ended.returncode == 2, ended.stderr
            assert "folder that you can write to" in ended.stderr
    finally:
        folder.chmod(0o755)
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


@posix_only
def test_a_write_after_a_rename_is_refused_and_earlier_work_is_in_the_renamed_file(workspace, tmp_path):
    dataset_id = dataset_with(workspace, [("q",)])
    renamed = workspace.database.path.rename(tmp_path / "renamed.evaldesk")
    with pytest.raises(StorageError, match="moved, renamed"):
        edits.add_case(workspace, dataset_id, {"input": "lost"})
    workspace.close()
    assert not workspace.database.path.exists()
    assert names_in(renamed) == ["Set"]


@posix_only
def test_a_write_after_the_file_is_deleted_is_refused_and_makes_no_new_file(workspace):
    dataset_id = dataset_with(workspace, [("q",)])
    workspace.database.path.unlink()
    with pytest.raises(StorageError, match="moved, renamed"):
        edits.add_case(workspace, dataset_id, {"input": "lost"})
    workspace.close()
    assert not workspace.database.path.exists()


@posix_only
def test_a_run_whose_workspace_is_renamed_fails_and_resumes_there(workspace, server, cli, tmp_path):
    echo_set(workspace, 40)
    workspace.close()
    renamed = tmp_path / "renamed.evaldesk"
    has_moved = threading.Event()

    def answer_half_before_the_move(request):
        if len(server.requests) >= 20:
            has_moved.wait()
        return {"output": request.json["input"]}

    server.answer = answer_half_before_the_move
    (tmp_path / "e.toml").write_text(f'dataset = "Set"\ncollection = "auto"\n[connection]\nurl = "{server.url}"')
    with cli.start("run", "e.toml") as process:
        wait_for(lambda: len(server.requests) >= 20)
        workspace.database.path.rename(renamed)
        has_moved.set()
        _, stderr = process.communicate()
    assert "moved, renamed" in stderr
    assert process.returncode in (2, 3)
    assert cli.json("resume", "e", "--workspace", renamed)["passed"] == 40


@posix_only
@pytest.mark.parametrize("is_fixed_sqlite", [True, False])
def test_the_file_alone_holds_everything_once_it_is_idle(workspace, tmp_path, monkeypatch, is_fixed_sqlite):
    monkeypatch.setattr(file_database, "_HAS_SAFE_CHECKPOINTS", is_fixed_sqlite)
    dataset_with(workspace, [("q",)])

    def copy_is_whole():
        copy = tmp_path / f"{os.urandom(4).hex()}.evaldesk"
        subprocess.run(["cp", workspace.database.path, copy], check=True)
        return names_in(copy) == ["Set"]

    wait_for(copy_is_whole)


@posix_only
def test_the_message_names_a_suspended_process_that_holds_the_lock(workspace, monkeypatch):
    script = (
        "import os, signal, sys; from evaldesk.services.workspace import Workspace\n"
        "with Workspace(sys.argv[1]).database.writing():\n print(flush=True); os.kill(os.getpid(), signal.SIGSTOP)"
    )
    monkeypatch.setattr(file_database, "_BUSY_SECONDS", 0.2)
    command = [sys.executable, "-P", "-c", script, workspace.database.path]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as holder,
        closing(Workspace(workspace.database.path)) as ours,
    ):
        holder.stdout.readline()
        try:
            with pytest.raises(StorageError, match=f"process {holder.pid},"):
                dataset_with(ours, [("q",)])
        finally:
            holder.kill()
    assert list_runs(workspace) == []


@posix_only
def test_a_closed_workspace_is_one_private_file(workspace, tmp_path):
    evaluate(workspace, dataset_with(workspace, [("q", "a", "a")]))
    back_up(workspace, tmp_path / "backup.evaldesk")
    workspace.close()
    path = workspace.database.path
    assert [file for file in path.parent.rglob("*") if file.is_file()] == [path]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.database("file")
def test_scrubbing_waits_for_another_connections_checkpoint(workspace):
    """Such as the one that follows each write by a second. SQLite itself does not wait for one."""
    path = workspace.database.path
    dataset_with(workspace, [("q",)], "First")
    with closing(sqlite3.connect(path, check_same_thread=False)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM datasets").fetchall()

        def checkpoint_behind_the_reader():
            with closing(sqlite3.connect(path, timeout=30)) as other:
                other.execute("PRAGMA wal_checkpoint(RESTART)")

        checkpoint = threading.Thread(target=checkpoint_behind_the_reader)
        checkpoint.start()
        threading.Timer(0.6, reader.rollback).start()
        time.sleep(0.2)
        with workspace.database._connection() as connection:
            assert file_database._empty_log_after_others(connection)
        checkpoint.join()
    assert path.with_name(f"{path.name}-wal").stat().st_size == 0
