import shutil

import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.presentation.dataset_wording import purge_summary
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.cases import case_history, runs_keeping
from evaldesk.services.datasets.catalog import duplicate_dataset, trash_dataset
from evaldesk.services.datasets.dataset_check import check_dataset, list_findings
from evaldesk.services.datasets.erasure import (
    delete_cases,
    erase_dataset,
    erase_revisions,
    mask_findings,
    purge_history,
)
from evaldesk.services.results.runs import delete_run
from tests.support.building import (
    as_user,
    cases_of,
    dataset_with,
    evaluate,
    pairs_of,
    results_of,
    workspace_holds,
)
from tests.support.judge import model_at, objecting, prompt_of

EMAIL = "minji.kim@corp.co.kr"


def test_masking_one_finding_leaves_the_others(workspace):
    dataset_id = dataset_with(workspace, [(f"{EMAIL} 010-2345-6789", "ok")])
    check_dataset(workspace, dataset_id)
    mask_findings(workspace, dataset_id, [list_findings(workspace, dataset_id)[0].finding])
    assert pairs_of(workspace, dataset_id) == [(f"{EMAIL} [PHONE]", "ok")]
    assert [detail.finding.kind for detail in list_findings(workspace, dataset_id)] == ["email"]


@pytest.mark.database("file")
def test_masking_that_was_undone_leaves_nothing_to_purge(workspace):
    dataset_id = dataset_with(workspace, [(f"{EMAIL} 010-2345-6789", "ok")])
    check_dataset(workspace, dataset_id)
    edits.revert(workspace, mask_findings(workspace, dataset_id, None))
    with pytest.raises(InvalidInput, match="Nothing that Check can detect"):
        purge_history(workspace, dataset_id)


def test_a_purge_removes_masked_text_from_every_byte_of_the_workspace(workspace, server):
    dataset_id = dataset_with(
        workspace, [{"input": f"Is {EMAIL} mine?", "expected_output": "Is", "metadata": {"by": [EMAIL]}}]
    )
    server.answer = lambda request: {"output": f"Is it?맞{request.json['input'][3:]}"}
    run = evaluate(workspace, dataset_id, connection={"url": server.url}, metrics=["contains"]).run
    trash_dataset(workspace, duplicate_dataset(workspace, dataset_id).id)
    check_dataset(workspace, dataset_id)
    mask_findings(workspace, dataset_id, None)
    assert workspace_holds(workspace, EMAIL)
    report = purge_history(workspace, dataset_id)
    assert not workspace_holds(workspace, EMAIL)
    assert purge_summary(report).startswith("The text has been purged" if workspace.is_shared else "The text is gone")
    (result,) = results_of(workspace, run.id)
    assert (result.content.input, result.generation.output, result.verdict) == (
        "Is [EMAIL] mine?",
        "Is it?맞[EMAIL] mine?",
        "passed",
    )


@pytest.mark.database("file")
def test_a_purge_names_backups_and_other_users_datasets_that_keep_the_text(workspace):
    dataset_id = dataset_with(workspace, [(EMAIL,)])
    with as_user(workspace) as other:
        theirs = dataset_with(other, [(EMAIL,)], "Theirs")
    workspace.database.scrub()
    backup = shutil.copy(
        workspace.database.path, workspace.database.path.with_name(workspace.database.path.name + "-backup-0000")
    )
    report = delete_cases(workspace, dataset_id, [cases_of(workspace, dataset_id)[0].id], purge=True)
    assert (report.datasets, report.backups) == (["Theirs"], [backup])
    assert pairs_of(workspace, theirs) == [(EMAIL, "")]


def test_deleting_with_a_purge_erases_the_case_from_runs_but_keeps_their_counts(workspace, server):
    dataset_id = dataset_with(workspace, [("an embarrassing question", "31337"), ("kept", "kept")])
    run = evaluate(workspace, dataset_id, connection={"url": server.url}).run
    delete_cases(workspace, dataset_id, [cases_of(workspace, dataset_id)[0].id], purge=True)
    assert not workspace_holds(workspace, "embarrassing")
    assert [(result.content.input, result.verdict) for result in results_of(workspace, run.id)] == [
        ("[PURGED]", "failed"),
        ("kept", "passed"),
    ]


def test_a_purge_changes_no_case_in_use_and_no_longer_address(workspace):
    dataset_id = dataset_with(workspace, [(EMAIL,)])
    other = dataset_with(workspace, [("q", EMAIL), ("r", f"joo{EMAIL}")], "Other")
    longer = cases_of(workspace, other)[1].id
    edits.edit_case(workspace, other, longer, {"input": "s"})
    check_dataset(workspace, dataset_id)
    mask_findings(workspace, dataset_id, None)
    assert purge_history(workspace, dataset_id).datasets == ["Other"]
    assert pairs_of(workspace, other)[0] == ("q", EMAIL)
    assert {revision.content.expected_output for revision in case_history(workspace, other, longer)} == {f"joo{EMAIL}"}


@pytest.mark.parametrize("how", ["mask", "delete", "edit", "trash"])
def test_erased_text_leaves_the_judges_cache_evidence_and_summary_too(workspace, server, how):
    dataset_id = dataset_with(workspace, [(f"Ask {EMAIL}", "a", "b"), ("2", "a", "b"), ("3", "a", "b")])
    case_id = cases_of(workspace, dataset_id)[0].id

    def answer(request):
        reply = objecting(request)
        message = reply["choices"][0]["message"]
        message["content"] = message["content"].replace("some words", EMAIL if EMAIL in prompt_of(request) else "no")
        return reply

    server.answer = answer
    assert EMAIL in str(evaluate(workspace, dataset_id, metrics=["correctness"], judge=model_at(server)).themes)
    if how == "mask":
        check_dataset(workspace, dataset_id)
        mask_findings(workspace, dataset_id, None)
        purge_history(workspace, dataset_id)
    elif how == "delete":
        delete_cases(workspace, dataset_id, [case_id], purge=True)
    elif how == "edit":
        edits.edit_case(workspace, dataset_id, case_id, {"input": "Who?"})
        erase_revisions(workspace, dataset_id, case_id)
    else:
        trash_dataset(workspace, dataset_id)
        erase_dataset(workspace, dataset_id)
    assert not workspace_holds(workspace, EMAIL)
    if how != "mask":
        assert not workspace_holds(workspace, "Ask ")


def revision_count(workspace):
    with workspace.database.reading() as connection:
        return connection.exec_driver_sql("SELECT count(*) FROM revisions").scalar()


def test_a_run_keeps_its_revision_and_deleting_removes_the_rest(workspace):
    dataset_id = dataset_with(workspace, [("first", "a", "a")])
    (case,) = cases_of(workspace, dataset_id)
    run = evaluate(workspace, dataset_id, name="baseline").run
    edits.edit_case(workspace, dataset_id, case.id, {"input": "second"})
    history = case_history(workspace, dataset_id, case.id)
    assert [(entry.content.input, entry.run_names) for entry in history] == [("second", []), ("first", ["baseline"])]
    assert results_of(workspace, run.id)[0].edited_since
    assert runs_keeping(workspace, dataset_id, [case.id]) == ["baseline"]
    delete_cases(workspace, dataset_id, [case.id])
    assert (results_of(workspace, run.id)[0].content.input, revision_count(workspace)) == ("first", 1)
    delete_run(workspace, run.id)
    assert revision_count(workspace) == 0
