import shutil
from contextlib import closing

import pytest

from evaldesk.domain.datasets import Scope
from evaldesk.domain.errors import Conflict, Forbidden, InvalidInput
from evaldesk.domain.items import ItemKind
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.catalog import list_datasets
from evaldesk.services.datasets.erasure import delete_cases
from evaldesk.services.datasets.transfer import copy_dataset
from evaldesk.services.library.items import save_item
from evaldesk.services.results.comparisons import compare_runs
from evaldesk.services.results.runs import list_runs
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.backups import back_up
from tests.support.app_server import Raw
from tests.support.building import as_user, cases_of, dataset_with, echo_set, evaluate, pairs_of, results_of
from tests.support.judge import approving, model_at


@pytest.fixture
def laptop(tmp_path):
    with closing(Workspace(tmp_path / "laptop.evaldesk")) as opened:
        yield opened


def taken_offline(workspace, dataset_id, laptop):
    copy_dataset(workspace, dataset_id, laptop.database.address)
    return list_datasets(laptop)[0].id


def test_offline_work_goes_out_and_comes_back(workspace, laptop, server):
    server.answer = approving
    dataset_id = dataset_with(workspace, [(question, "a", "a") for question in "pqrs"])
    first = evaluate(workspace, dataset_id, metrics=["bias"], judge=model_at(server)).run
    id_of = {case.content.input: case.id for case in cases_of(workspace, dataset_id)}
    delete_cases(workspace, dataset_id, [id_of["p"]])
    copy_id = taken_offline(workspace, dataset_id, laptop)
    (copied,) = list_runs(laptop)
    assert copied.uuid == first.uuid
    assert [case[1:] for case in results_of(laptop, copied.id)] == [
        case[1:] for case in results_of(workspace, first.id)
    ]
    edits.edit_case(laptop, copy_id, cases_of(laptop, copy_id)[2].id, {"expected_output": "offline"})
    edits.add_case(laptop, copy_id, {"input": "new", "actual_output": "a"})
    evaluate(laptop, copy_id, name="offline")
    edits.edit_case(workspace, dataset_id, id_of["q"], {"expected_output": "online"})
    delete_cases(workspace, dataset_id, [id_of["r"]])
    report = copy_dataset(laptop, copy_id, workspace.database.address)
    assert (report.new_cases, report.edited_cases, report.new_runs) == (1, 1, 1)
    assert pairs_of(workspace, dataset_id) == [("q", "online"), ("s", "offline"), ("new", "")]
    assert list_datasets(workspace)[0].total_cases == 3
    result = compare_runs(workspace, first.id, list_runs(workspace)[0].id).result
    assert (result.matched, result.row_count) == (2, 5)
    again = copy_dataset(laptop, copy_id, workspace.database.address)
    assert (again.new_cases, again.edited_cases, again.new_runs) == (0, 0, 0)


def test_a_case_edited_on_both_sides_refuses_the_copy(workspace, laptop):
    dataset_id = dataset_with(workspace, [("q", "a")])
    copy_id = taken_offline(workspace, dataset_id, laptop)
    for side, own_id, reference in ((workspace, dataset_id, "online"), (laptop, copy_id, "offline")):
        edits.edit_case(side, own_id, cases_of(side, own_id)[0].id, {"expected_output": reference})
    with pytest.raises(Conflict, match="edited in both"):
        copy_dataset(laptop, copy_id, workspace.database.address)
    assert pairs_of(workspace, dataset_id) == [("q", "online")]


@pytest.mark.database("server")
def test_runs_come_back_to_a_teammates_dataset_but_edits_do_not(workspace, laptop):
    with as_user(workspace) as other:
        copy_id = taken_offline(workspace, dataset_with(other, [("q", "a", "a")], scope=Scope.WORKSPACE), laptop)
    evaluate(laptop, copy_id)
    copy_dataset(laptop, copy_id, workspace.database.address)
    assert [(run.creator, run.passed) for run in list_runs(workspace)] == [("analyst", 1)]
    edits.add_case(laptop, copy_id, {"input": "r"})
    with pytest.raises(Forbidden):
        copy_dataset(laptop, copy_id, workspace.database.address)


@pytest.mark.database("file")
def test_a_backup_is_a_whole_workspace_and_a_purge_names_it(workspace, tmp_path):
    dataset_id = dataset_with(workspace, [("kim@corp.co.kr",)])
    with workspace.database.writing():
        workspace.database.copy_to(tmp_path / "during-a-write")
    back_up(workspace, tmp_path / "copy.evaldesk")
    for name in ("copy.evaldesk", "during-a-write"):
        with closing(Workspace(tmp_path / name)) as copy:
            assert pairs_of(copy, dataset_id) == [("kim@corp.co.kr", "")]
    report = delete_cases(workspace, dataset_id, [cases_of(workspace, dataset_id)[0].id], purge=True)
    assert report.backups == [tmp_path / "copy.evaldesk"]


def test_a_connection_from_elsewhere_sends_no_variable_until_the_user_agrees(workspace, server, cli, tmp_path):
    def save_elsewhere(url, seen=None):
        item = save_item(workspace, ItemKind.CONNECTION, "App", {"url": url, "headers": {"X-Note": "${MY_KEY}"}}, seen)
        shutil.rmtree(tmp_path / "home" / "trusted")
        return item

    echo_set(workspace, 1)
    server.answer = lambda request: Raw(status=401)
    item = save_elsewhere(server.url)
    (tmp_path / "e.toml").write_text('dataset = "Set"\nconnection = "App"\ncollection = "offline"')
    assert f"MY_KEY would be sent to {server.url}" in cli("run", "e.toml", code=2, MY_KEY="k").stderr
    assert server.requests == []
    cli("run", "e.toml", "--trust", code=3, MY_KEY="k")
    cli("resume", "e", code=3, MY_KEY="k")
    save_elsewhere(f"{server.url}/changed", item)
    for command in (("run", "e.toml"), ("resume", "e")):
        assert "FORBIDDEN" in cli(*command, code=2, MY_KEY="k").stderr
    assert len(server.requests) == 2


def test_a_case_that_a_later_copy_brought_stays_deleted(workspace, laptop):
    dataset_id = dataset_with(workspace, [("first", "a")])
    copy_id = taken_offline(workspace, dataset_id, laptop)
    edits.add_case(workspace, dataset_id, {"input": "second"})
    taken_offline(workspace, dataset_id, laptop)
    delete_cases(laptop, copy_id, [cases_of(laptop, copy_id)[1].id])
    edits.add_case(workspace, dataset_id, {"input": "third"})
    taken_offline(workspace, dataset_id, laptop)
    assert pairs_of(laptop, copy_id) == [("first", "a"), ("third", "")]


@pytest.mark.parametrize("address", ["postgresql:/omar:pw@127.0.0.1:1/evals", "omar@127.0.0.1:1/evals", "postgres:/x"])
def test_a_mistyped_url_makes_no_file(address, tmp_path, monkeypatch):
    folder = tmp_path / "here"
    folder.mkdir()
    monkeypatch.chdir(folder)
    with pytest.raises(InvalidInput, match="looks like postgresql://"):
        Workspace(address)
    assert not list(folder.iterdir())
