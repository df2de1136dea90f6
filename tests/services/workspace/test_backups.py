import shutil
import signal
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.services.datasets.cases import export_cases
from evaldesk.services.datasets.catalog import list_datasets
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.backups import back_up
from tests.support.building import dataset_with, echo_set, files_holding, pairs_of

pytestmark = [pytest.mark.database("file"), pytest.mark.skipif(sys.platform == "win32", reason="POSIX files")]


def names_in(path):
    with closing(Workspace(path)) as opened:
        return [dataset.name for dataset in list_datasets(opened)]


def crash_after_adding(path, name):
    """Add a dataset in a process that then dies, so that it is only in the log."""
    script = (
        "import os, sys; from evaldesk.services.workspace import Workspace;"
        "from evaldesk.services.datasets.catalog import *;"
        "create_dataset(Workspace(sys.argv[1]), DatasetDetails(sys.argv[2])); os._exit(0)"
    )
    subprocess.run([sys.executable, "-P", "-c", script, path, name], check=True)


@pytest.fixture
def dataset_id(workspace):
    return echo_set(workspace, 300)


@pytest.fixture
def backup(workspace, dataset_id, tmp_path):
    back_up(workspace, tmp_path / "backup.evaldesk")
    return tmp_path / "backup.evaldesk"


@pytest.fixture
def crashed(workspace, backup):
    """The path of the workspace, which is closed and has crashed since its backup was made."""
    workspace.close()
    crash_after_adding(workspace.database.path, "Later")
    return workspace.database.path


def restore(cli, backup):
    """Returns the path at which the former workspace is said to be kept."""
    return cli("workspace", "restore", backup).stderr.rpartition(" is in ")[2].strip().rstrip(".")


def assert_equals_the_backup(path, dataset_id):
    assert names_in(path) == ["Set"]
    with closing(Workspace(path)) as reopened:
        reopened.database.require_intact()
        assert len(pairs_of(reopened, dataset_id)) == 300


def test_restoring_brings_the_backup_back_and_keeps_the_later_work_aside(cli, backup, crashed, dataset_id):
    kept = restore(cli, backup)
    assert names_in(kept) == ["Set", "Later"]
    assert_equals_the_backup(crashed, dataset_id)


def test_a_workspace_is_restored_while_it_is_open(workspace, cli, backup, dataset_id):
    crash_after_adding(workspace.database.path, "Later")
    kept = restore(cli, backup)
    assert names_in(kept) == ["Set", "Later"]
    assert_equals_the_backup(workspace.database.path, dataset_id)
    assert len(pairs_of(workspace, dataset_id)) == 300


def test_a_damaged_workspace_is_restored(cli, backup, crashed, dataset_id):
    crashed.write_bytes(crashed.read_bytes()[:4096] + b"\xff" * 100_000)
    restore(cli, backup)
    assert_equals_the_backup(crashed, dataset_id)


def test_a_backup_that_is_copied_over_a_crashed_workspace_is_not_mixed_with_its_log(backup, crashed, dataset_id):
    shutil.copy(backup, crashed)
    assert_equals_the_backup(crashed, dataset_id)


@pytest.mark.parametrize("content", [b"", b"question,answer\n" * 100], ids=["empty", "text"])
def test_restoring_what_is_no_workspace_changes_nothing(workspace, cli, tmp_path, content):
    dataset_with(workspace, [("q",)])
    (tmp_path / "wrong").write_bytes(content)
    assert "cannot be read as a workspace" in cli("workspace", "restore", tmp_path / "wrong", code=2).stderr
    assert names_in(workspace.database.path) == ["Set"]
    assert workspace.database.backups() == []


def test_a_backup_replaces_an_untouched_backup_of_the_same_workspace(workspace, backup):
    dataset_with(workspace, [("q",)], "Later")
    back_up(workspace, backup)
    assert names_in(backup) == ["Set", "Later"]


@pytest.mark.parametrize("was_a_backup", [False, True])
def test_a_backup_does_not_replace_a_file_that_has_been_worked_in(workspace, tmp_path, was_a_backup):
    path = tmp_path / "other.evaldesk"
    if was_a_backup:
        back_up(workspace, path)
    with closing(Workspace(path)) as other:
        dataset_with(other, [("q",)], "Theirs")
    with pytest.raises(InvalidInput, match="may hold work"):
        back_up(workspace, path)
    assert names_in(path) == ["Theirs"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def modes_in(folder):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()}


def test_a_backup_is_one_private_file(workspace, folder):
    back_up(workspace, folder / "backup.evaldesk")
    assert modes_in(folder) == {"backup.evaldesk": 0o600}


def test_a_new_export_is_private_and_a_replaced_file_keeps_its_mode(workspace, folder):
    dataset_id = dataset_with(workspace, [("q", "a", "a")])
    (folder / "shared.csv").touch()
    (folder / "shared.csv").chmod(0o664)
    for name in ("shared.csv", "new.xlsx"):
        export_cases(workspace, dataset_id, folder / name)
    assert modes_in(folder) == {"shared.csv": 0o664, "new.xlsx": 0o600}


def test_an_export_is_written_through_a_link(workspace, folder):
    (folder / "private.csv").touch(0o600)
    (folder / "link.csv").symlink_to("private.csv")
    export_cases(workspace, dataset_with(workspace, [("q", "a", "a")]), folder / "link.csv")
    assert (folder / "link.csv").is_symlink()
    assert (folder / "private.csv").stat().st_size > 0
    assert modes_in(folder) == {"private.csv": 0o600, "link.csv": 0o600}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, the next export there removes it")
def test_a_killed_export_leaves_no_case_text(tmp_path):
    script = (
        "import os, pathlib, sys; from evaldesk.formats.table_export import write_table\n"
        "def rows():\n yield from [['secret words']] * 50_000; os.kill(os.getpid(), 9)\n"
        "write_table(pathlib.Path(sys.argv[1]), ['input'], rows)"
    )
    assert subprocess.run([sys.executable, "-P", "-c", script, tmp_path / "out.csv"]).returncode == -signal.SIGKILL
    assert files_holding(tmp_path, "secret words") == []
