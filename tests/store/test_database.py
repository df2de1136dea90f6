import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from evaldesk.domain.errors import StorageError
from evaldesk.store import file_database
from evaldesk.store.file_database import FileDatabase
from evaldesk.store.tables import SCHEMA_VERSION, metadata
from tests.support.building import echo_set


def test_the_migrations_build_the_declared_schema(workspace):
    with workspace.database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == SCHEMA_VERSION
        assert workspace.is_shared or connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


@pytest.mark.database("file")
def test_an_up_to_date_workspace_opens_without_alembic(workspace):
    script = (
        "import pathlib, sys; from evaldesk.store.file_database import FileDatabase;"
        "FileDatabase(pathlib.Path(sys.argv[1])); print('alembic' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-P", "-c", script, workspace.database.path], text=True).strip()
        == "False"
    )


@pytest.mark.database("file")
def test_an_older_workspace_is_backed_up_before_it_is_migrated(workspace, monkeypatch):
    monkeypatch.setattr(file_database, "SCHEMA_VERSION", "9999")
    with closing(FileDatabase(workspace.database.path)) as reopened:
        (backup,) = reopened.backups()
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT * FROM alembic_version").fetchall() == [(SCHEMA_VERSION,)]


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "newer version"),
        ("DROP TABLE alembic_version", "another program's"),
    ],
)
@pytest.mark.database("file")
def test_a_database_that_is_not_ours_to_change_is_refused_untouched(workspace, statement, reason):
    with workspace.database.writing() as connection:
        connection.exec_driver_sql(statement)
    workspace.close()
    before = workspace.database.path.read_bytes()
    with pytest.raises(StorageError, match=reason):
        FileDatabase(workspace.database.path)
    assert workspace.database.path.read_bytes() == before


def test_a_file_that_is_no_database_is_refused_untouched(tmp_path):
    (tmp_path / "notes.csv").write_text("question,answer\n" * 50)
    with pytest.raises(StorageError, match="no workspace"):
        FileDatabase(tmp_path / "notes.csv")
    assert (tmp_path / "notes.csv").read_text() == "question,answer\n" * 50


@pytest.mark.database("file")
def test_a_damaged_file_is_refused_untouched(workspace, cli):
    echo_set(workspace, 500)
    workspace.close()
    path = workspace.database.path
    whole = path.read_bytes()
    for damaged in (whole[: len(whole) // 2], whole[:4096] + b"\xff" * (len(whole) - 4096)):
        path.write_bytes(damaged)
        assert "the file is damaged" in cli("case", "add", "Set", "--input", "q", code=2).stderr
        assert path.read_bytes() == damaged


@pytest.mark.skipif(sys.platform == "win32", reason="a folder's mode means nothing there")
@pytest.mark.database("file")
def test_a_read_only_folder_is_refused_untouched(workspace):
    echo_set(workspace, 1)
    workspace.close()
    folder = workspace.database.path.parent
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    # Root may write anywhere, unless it gives that up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    folder.chmod(0o555)
    try:
        for name in (workspace.database.path.name, "new.evaldesk"):
            command = [
                sys.executable,
                "-m",
                "evaldesk",
                "--workspace",
                folder / name,
                "case",
                "add",
                "Set",
                "--input",
                "q",
            ]
            ended = subprocess.run([*unprivileged, *command], capture_output=True, text=True)
            assert ended.returncode == 2 and "folder that you can write to" in ended.stderr, ended.stderr
    finally:
        folder.chmod(0o755)
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before
