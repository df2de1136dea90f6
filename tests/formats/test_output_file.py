import os
import stat
from pathlib import Path

import pytest

from evaldesk.domain.errors import InvalidInput, StorageError
from evaldesk.formats.output_file import remove_abandoned_scratch, replacing, require_suffix, scratch_folder

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, links or pipes")
either_draft = pytest.mark.parametrize("needs_name", [False, True], ids=["unnamed", "named"])


@pytest.fixture
def old_file(tmp_path):
    path = tmp_path / "report.txt"
    path.write_text("old")
    return path


def write(path, text, **options):
    with replacing(path, **options) as draft:
        draft.write_text(text)


def test_a_suffix_is_accepted_in_any_case():
    assert require_suffix(Path("A.CSV"), [".csv"]) == ".csv"


def test_another_suffix_is_refused_with_the_choices():
    with pytest.raises(InvalidInput, match=r"one of: \.csv \.json\.$"):
        require_suffix(Path("a.pdf"), [".csv", ".json"])


@either_draft
def test_the_old_file_stays_until_the_draft_is_finished(old_file, needs_name):
    with replacing(old_file, needs_name=needs_name) as draft:
        draft.write_text("new")
        assert old_file.read_text() == "old"
    assert old_file.read_text() == "new"
    assert list(old_file.parent.iterdir()) == [old_file]


@either_draft
def test_a_failure_leaves_the_old_file_and_nothing_else(old_file, needs_name):
    with pytest.raises(KeyboardInterrupt), replacing(old_file, needs_name=needs_name) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert old_file.read_text() == "old"
    assert list(old_file.parent.iterdir()) == [old_file]


def test_a_system_without_unnamed_files_writes_too(old_file, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    write(old_file, "new")
    assert old_file.read_text() == "new"


@posix_only
@either_draft
def test_a_new_file_is_private(tmp_path, needs_name):
    write(tmp_path / "new.txt", "new", needs_name=needs_name)
    assert stat.S_IMODE((tmp_path / "new.txt").stat().st_mode) == 0o600


@posix_only
def test_an_old_file_keeps_its_permissions(old_file):
    old_file.chmod(0o664)
    write(old_file, "new")
    assert stat.S_IMODE(old_file.stat().st_mode) == 0o664


@posix_only
def test_a_link_is_followed_and_stays_a_link(old_file, tmp_path):
    link = tmp_path / "link.txt"
    link.symlink_to(old_file)
    write(link, "new")
    assert link.is_symlink()
    assert old_file.read_text() == "new"


@posix_only
def test_a_pipe_is_written_to(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write(pipe, "through")
        assert reader.read() == "through"


@pytest.mark.parametrize("name", [".", "missing/report.txt"])
def test_a_path_that_cannot_be_a_file_is_refused(tmp_path, name):
    with pytest.raises(StorageError, match="Cannot write"):
        write(tmp_path / name, "new")


def test_a_scratch_folder_is_gone_after_its_block(tmp_path):
    with scratch_folder(tmp_path) as folder:
        (folder / "part").write_text("private")
    assert list(tmp_path.iterdir()) == []


def test_a_scratch_folder_in_use_is_not_removed(tmp_path):
    with scratch_folder(tmp_path) as folder:
        remove_abandoned_scratch(tmp_path)
        assert folder.is_dir()


def test_a_scratch_folder_that_a_killed_process_left_is_removed_by_the_next(tmp_path):
    abandoned = tmp_path / ".evaldesk-scratch-killed"
    (abandoned / "files").mkdir(parents=True)
    (abandoned / "files" / "draft").write_text("private")
    with scratch_folder(tmp_path):
        assert not abandoned.exists()
