"""A purge reaches every place that can hold a text, and reports the places that it may not change."""

from contextlib import closing

import pytest
from sqlalchemy import JSON, String

from evaldesk.domain.datasets import Scope
from evaldesk.domain.items import ItemKind
from evaldesk.presentation.dataset_wording import purge_summary
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.catalog import find_dataset
from evaldesk.services.datasets.dataset_check import check_dataset
from evaldesk.services.datasets.erasure import (
    delete_cases,
    erase_revisions,
    mask_findings,
    masked_by_hand,
    purge_history,
)
from evaldesk.services.datasets.transfer import copy_dataset
from evaldesk.services.library.items import save_item
from evaldesk.services.results.runs import list_runs
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.settings import count_cached_replies
from evaldesk.store import purge as purge_store
from evaldesk.store.revisions import CONTENT_COLUMNS
from evaldesk.store.tables import metadata
from tests.domain.text.spellings import SPELLINGS
from tests.support.building import as_user, cases_of, dataset_with, evaluate, results_of, workspace_holds
from tests.support.judge import approving, model_at

EMAIL = "Minji.Kim@corp.co.kr"
PHONE = "010-2345-6789"


def mask_and_purge(workspace, dataset_id):
    check_dataset(workspace, dataset_id)
    mask_findings(workspace, dataset_id, None)
    return purge_history(workspace, dataset_id)


def test_every_text_column_is_purged_or_reported_or_holds_no_users_text():
    made_by_evaldesk = "uuid creator scope source_digest kind digest status requested_status scoring_key verdict state "
    made_by_evaldesk += "grader token key label pause_cause failing_item preference pick_a_first pick_b_first "
    made_by_evaldesk += "cause blind_label"
    covered = {f"revisions.{column.name}" for column in CONTENT_COLUMNS} | {"settings.name"}
    for listed in (purge_store.REWRITTEN, purge_store.EMPTIED, purge_store.REPORTED):
        covered |= {f"{table.name}.{name}" for table, names in listed.items() for name in names}
    columns = [column for table in metadata.tables.values() for column in table.c]
    texts = [column for column in columns if isinstance(column.type, String | JSON)]
    assert {str(column) for column in texts if column.name not in made_by_evaldesk.split()} == covered


def test_no_spelling_that_an_app_gave_it_survives(workspace, server):
    case = {"input": f"{EMAIL}, {PHONE}", "expected_output": "a", "metadata": {EMAIL: 1}}
    dataset_id = dataset_with(workspace, [case, {"input": "q", "expected_output": "a"}])
    spelled = [spell(text) for text in (EMAIL, PHONE) for spell in SPELLINGS] + ["+82 10 2345 6789"]

    def answer(request):
        if "messages" in request.json:
            return approving(request)
        return {"output": EMAIL if request.json["input"] == "q" else " | ".join(spelled), "docs": spelled}

    server.answer = answer
    connection = {"url": server.url, "retrieval_context": "docs"}
    metrics = ["label_match", "faithfulness"]
    run = evaluate(
        workspace, dataset_id, name=PHONE, connection=connection, metrics=metrics, judge=model_at(server)
    ).run
    edits.edit_case(workspace, dataset_id, cases_of(workspace, dataset_id)[0].id, {"metadata": {}})
    assert mask_and_purge(workspace, dataset_id).is_gone
    for fragment in ("inji", "INJI", "2345-6789", "2345 6789", "23456789"):
        assert not workspace_holds(workspace, fragment)
    assert [case.verdict for case in results_of(workspace, run.id)] == ["failed", "failed"]


@pytest.mark.parametrize("mask", ["***", "[이름]", "홍*동", "홍○○"])
def test_what_was_masked_by_hand_is_purged_too(workspace, mask):
    dataset_id = dataset_with(
        workspace, [(f"저는 홍길동입니다. {PHONE}", "a", "홍길동 고객님"), ("typo hre", "a", "a")]
    )
    evaluate(workspace, dataset_id)
    ids = [case.id for case in cases_of(workspace, dataset_id)]
    edits.replace_text(workspace, dataset_id, ids, ["input", "actual_output"], "홍길동", mask, True)
    edits.replace_text(workspace, dataset_id, ids, ["input"], "hre", "here", True)
    assert masked_by_hand(workspace, dataset_id) == ["홍길동"]
    report = mask_and_purge(workspace, dataset_id)
    assert report.is_gone
    assert not workspace_holds(workspace, "홍길동")
    assert workspace_holds(workspace, "typo hre")
    assert "1 case keeps other wording" in purge_summary(report)


def test_the_search_names_what_a_purge_may_not_change(workspace):
    dataset_id = dataset_with(workspace, [(EMAIL,)])
    save_item(workspace, ItemKind.COLLECTION, "Checks", {"metrics": [{"kind": "regex", "pattern": EMAIL.lower()}]})
    report = mask_and_purge(workspace, dataset_id)
    assert (report.is_gone, report.items) == (False, ["Checks"])
    assert "is gone" not in purge_summary(report)


@pytest.mark.parametrize("how", ["mask", "delete", "erase"])
def test_copying_back_from_another_workspace_restores_nothing(workspace, server, tmp_path, how):
    dataset_id = dataset_with(workspace, [(f"An awkward question by {EMAIL}", "a"), ("q", "a")])
    case_id = cases_of(workspace, dataset_id)[0].id
    laptop_file = tmp_path / "laptop" / "w.evaldesk"
    copy_dataset(workspace, dataset_id, str(laptop_file))
    if how == "mask":
        report = mask_and_purge(workspace, dataset_id)
    elif how == "delete":
        report = delete_cases(workspace, dataset_id, [case_id], purge=True)
    else:
        edits.edit_case(workspace, dataset_id, case_id, {"input": "Who?"})
        report = erase_revisions(workspace, dataset_id, case_id)
    assert report.backups == [laptop_file]
    server.answer = lambda request: {"output": f"{request.json['input']} {EMAIL}"}
    with closing(Workspace(laptop_file, user=None if workspace.is_shared else workspace.user)) as laptop:
        copy_id = find_dataset(laptop, "Set").id
        evaluate(laptop, copy_id, connection={"url": server.url})
        copy_dataset(laptop, copy_id, workspace.database.address)
    assert len(list_runs(workspace)) == 1
    assert not workspace_holds(workspace, EMAIL)
    if how != "mask":
        assert not workspace_holds(workspace, "awkward")


@pytest.mark.database("server")
def test_a_purge_reaches_a_teammates_run_on_the_dataset_and_spares_their_other_cache(workspace, server):
    server.answer = lambda request: approving(request) if "messages" in request.json else {"output": f"a\n{EMAIL}"}
    dataset_id = dataset_with(workspace, [(EMAIL, "a")], scope=Scope.WORKSPACE)
    scoring = {"metrics": ["correctness", "label_match"], "judge": model_at(server)}
    with as_user(workspace) as other:
        evaluate(other, dataset_id, connection={"url": server.url}, **scoring)
        evaluate(other, dataset_with(other, [("q", "a", "b")], "Own"), **scoring)
        assert count_cached_replies(other) == 2
        assert mask_and_purge(workspace, dataset_id).is_gone
        assert count_cached_replies(other) == 1
        assert not workspace_holds(workspace, "inji")
