"""Renaming, copying, overwriting and restoring a workspace file, and what is left beside it."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from evaldesk.domain.errors import InvalidInput, StorageError
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.cases import export_cases
from evaldesk.services.datasets.catalog import list_datasets
from evaldesk.services.results.runs import list_runs
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.backups import back_up
from evaldesk.store import file_database
from tests.support.building import dataset_with, echo_set, evaluate, files_holding, pairs_of, wait_for

pytestmark = [pytest.mark.database("file"), pytest.mark.skipif(sys.platform == "win32", reason="POSIX files")]


def names_in(path):
    with closing(Workspace(path)) as opened:
        return [dataset.name for dataset in list_datasets(opened)]


def crash_after_adding(path, name):
    """Leaves the work in the log alone."""
    script = (
        "import os, sys; from evaldesk.services.workspace import Workspace;"
        "from evaldesk.services.datasets.catalog import *;"
        "create_dataset(Workspace(sys.argv[1]), DatasetDetails(sys.argv[2])); os._exit(0)"
    )
    subprocess.run([sys.executable, "-P", "-c", script, path, name], check=True)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_write_after_a_move_fails_plainly_and_earlier_work_is_in_the_moved_file(workspace, tmp_path, is_deleted):
    dataset_id, path = dataset_with(workspace, [("q",)]), workspace.database.path
    path.unlink() if is_deleted else path.rename(tmp_path / "renamed.evaldesk")
    with pytest.raises(StorageError, match="moved, renamed"):
        edits.add_case(workspace, dataset_id, {"input": "lost"})
    workspace.close()
    assert not path.exists() and (is_deleted or names_in(tmp_path / "renamed.evaldesk") == ["Set"])


def test_a_run_whose_workspace_is_renamed_fails_and_resumes_there(workspace, server, cli, tmp_path):
    echo_set(workspace, 40)
    workspace.close()
    renamed, moved = tmp_path / "renamed.evaldesk", threading.Event()
    server.answer = lambda request: (len(server.requests) < 20 or moved.wait()) and {"output": request.json["input"]}
    (tmp_path / "e.toml").write_text(f'dataset = "Set"\ncollection = "auto"\n[connection]\nurl = "{server.url}"')
    with cli.start("run", "e.toml") as process:
        wait_for(lambda: len(server.requests) >= 20)
        workspace.database.path.rename(renamed)
        moved.set()
        assert "moved, renamed" in process.communicate()[1] and process.returncode in (2, 3)
    assert cli.json("resume", "e", "--workspace", renamed)["passed"] == 40


@pytest.mark.parametrize("is_fixed_sqlite", [True, False])
def test_the_file_alone_holds_everything_once_it_is_idle(workspace, tmp_path, monkeypatch, is_fixed_sqlite):
    monkeypatch.setattr(file_database, "_HAS_SAFE_CHECKPOINTS", is_fixed_sqlite)
    dataset_with(workspace, [("q",)])

    def copy_is_whole():
        copy = tmp_path / f"{os.urandom(4).hex()}.evaldesk"
        subprocess.run(["cp", workspace.database.path, copy], check=True)
        return names_in(copy) == ["Set"]

    wait_for(copy_is_whole)


@pytest.mark.parametrize("how", ["restore", "restore while open", "restore damaged", "copy over"])
def test_a_backup_comes_back_whole(workspace, cli, tmp_path, how):
    dataset_id, path = echo_set(workspace, 300), workspace.database.path
    back_up(workspace, backup := tmp_path / "backup.evaldesk")
    if how != "restore while open":
        workspace.close()
    crash_after_adding(path, "Later")
    if how == "restore damaged":
        path.write_bytes(path.read_bytes()[:4096] + b"\xff" * 100_000)
    if how == "copy over":
        shutil.copy(backup, path)
    else:
        kept = cli("workspace", "restore", backup).stderr.rpartition(" is in ")[2].strip().rstrip(".")
        assert how == "restore damaged" or names_in(kept) == ["Set", "Later"]
    assert names_in(path) == ["Set"]
    with closing(Workspace(path)) as reopened:
        reopened.database.require_intact()
        assert len(pairs_of(workspace if how == "restore while open" else reopened, dataset_id)) == 300


def test_restoring_what_is_no_workspace_changes_nothing(workspace, cli, tmp_path):
    dataset_with(workspace, [("q",)])
    for content in (b"", b"question,answer\n" * 100):
        (tmp_path / "wrong").write_bytes(content)
        assert "cannot be read as a workspace" in cli("workspace", "restore", tmp_path / "wrong", code=2).stderr
    assert names_in(workspace.database.path) == ["Set"] and workspace.database.backups() == []


def test_a_backup_replaces_only_an_untouched_backup_of_the_same_workspace(workspace, tmp_path):
    with closing(Workspace(tmp_path / "other.evaldesk")) as other:
        dataset_with(other, [("q",)], "Theirs")
    for _ in range(2):
        back_up(workspace, tmp_path / "nightly.evaldesk")
    with closing(Workspace(tmp_path / "nightly.evaldesk")) as worked_in:
        dataset_with(worked_in, [("q",)], "Theirs")
    for name in ("other.evaldesk", "nightly.evaldesk"):
        with pytest.raises(InvalidInput, match="may hold work"):
            back_up(workspace, tmp_path / name)
        assert names_in(tmp_path / name) == ["Theirs"]


def test_files_are_private_and_nothing_is_left_beside_them(workspace, tmp_path):
    dataset_id = dataset_with(workspace, [("q", "a", "a")])
    evaluate(workspace, dataset_id)
    (out := tmp_path / "out").mkdir()
    back_up(workspace, out / "backup.evaldesk")
    for name, mode in (("private.csv", 0o600), ("shared.csv", 0o664)):
        (out / name).touch()
        (out / name).chmod(mode)
    (out / "link.csv").symlink_to("private.csv")
    for name in ("link.csv", "shared.csv", "new.xlsx"):
        export_cases(workspace, dataset_id, out / name)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in out.iterdir()}
    assert modes == dict.fromkeys(["backup.evaldesk", "private.csv", "link.csv", "new.xlsx"], 0o600) | {
        "shared.csv": 0o664
    }
    assert (out / "link.csv").is_symlink() and (out / "private.csv").stat().st_size
    workspace.close()
    beside = [path for path in workspace.database.path.parent.rglob("*") if path.is_file()]
    assert beside == [workspace.database.path] and stat.S_IMODE(beside[0].stat().st_mode) == 0o600


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, the next export there removes it")
def test_a_killed_export_leaves_no_case_text(tmp_path):
    script = (
        "import os, pathlib, sys; from evaldesk.formats.table_export import write_table\n"
        "def rows():\n yield from [['secret words']] * 5000; os.kill(os.getpid(), 9)\n"
        "write_table(pathlib.Path(sys.argv[1]), ['input'], rows)"
    )
    assert subprocess.run([sys.executable, "-P", "-c", script, tmp_path / "out.csv"]).returncode == -signal.SIGKILL
    assert files_holding(tmp_path, "secret words") == []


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
