import csv
import random

import pytest
from openpyxl import load_workbook

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.grades import GradeChange, Label
from evaldesk.services.datasets import edits, erasure
from evaldesk.services.datasets.transfer import copy_dataset
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.judge_tuning import begin_tuning, measure_on_unseen, try_on_seen
from evaldesk.services.evaluation.lifecycle import rescore_run
from evaldesk.services.results.exports import export_run
from evaldesk.services.results.grade_sheets import export_sheet, preview_sheet
from evaldesk.services.results.grades import give_grades, load_graded
from evaldesk.services.results.reports import run_report
from evaldesk.services.results.reviews import review_of, set_label
from evaldesk.services.results.runs import list_runs, load_in_full
from evaldesk.services.workspace import Workspace
from tests.support.building import (
    as_user,
    cases_of,
    dataset_with,
    evaluate,
    results_of,
    returns_set,
    spec_with,
    verdicts_of,
    workspace_holds,
)

file_only = pytest.mark.database("file")


def grade(workspace, run, labels, note=""):
    """`labels` has a label for each position that is graded."""
    cases = results_of(workspace, run.id)
    return give_grades(workspace, run.id, [GradeChange(cases[n].case_id, label, note) for n, label in labels.items()])


@pytest.fixture
def run(workspace):
    return evaluate(workspace, returns_set(workspace), metrics=["answer_match"]).run


def test_a_grade_outranks_the_metrics_until_it_is_undone(workspace, run):
    undoing = grade(workspace, run, {0: Label.FAIL, 1: Label.FAIL, 3: Label.PASS})
    graded = run_report(workspace, run.id).run
    assert verdicts_of(workspace, run.id) == ["failed", "failed", "failed", "passed"]
    assert (graded.passed, graded.unsure, graded.grades.graded, graded.grades.overruled) == (1, 0, 3, 1)
    assert results_of(workspace, run.id)[0].metrics_verdict == "passed"
    give_grades(workspace, run.id, undoing)
    assert verdicts_of(workspace, run.id) == ["passed", "failed", "failed", "unsure"]


@file_only
def test_a_grade_does_not_outrank_a_hard_check(workspace, server):
    dataset_id = dataset_with(workspace, [("not json", "a"), ("{}", "a")])
    metrics = ["exact_match", "json_validity"]
    run = evaluate(workspace, dataset_id, metrics=metrics, repeats=2, connection={"url": server.url}).run
    grade(workspace, run, {0: Label.PASS, 1: Label.PASS})
    assert verdicts_of(workspace, run.id) == ["failed", "passed"]
    assert run_report(workspace, run.id).run.pass_rate == 0.5


def test_a_grade_follows_its_output_into_other_runs_until_the_reference_changes(workspace, run):
    grade(workspace, run, {1: Label.PASS, 2: Label.PASS})
    edits.edit_case(workspace, run.dataset_id, cases_of(workspace, run.dataset_id)[2].id, {"expected_output": "9 days"})
    later = evaluate(workspace, run.dataset_id, metrics=["answer_match"]).run
    rescored_id = rescore_run(workspace, run.id, spec_with(), Observer())
    for run_id in (later.id, rescored_id):
        assert verdicts_of(workspace, run_id)[1:3] == ["passed", "failed"]


@pytest.mark.database("server")
def test_teammates_who_disagree_make_a_case_unsure_and_both_are_named(workspace):
    rows = [("q", "a", "a"), ("r", "14", "30")]
    run = evaluate(workspace, dataset_with(workspace, rows, scope="workspace")).run
    grade(workspace, run, {1: Label.PASS})
    with as_user(workspace) as teammate:
        grade(teammate, run, {1: Label.FAIL}, "30 is wrong")
    case = load_graded(workspace, run.id, results_of(workspace, run.id)[1].case_id)
    assert {(each.by, each.label, each.note) for each in case.grades} == {
        (workspace.user, "pass", ""),
        ("someone-else", "fail", "30 is wrong"),
    }
    assert (case.verdict, run_report(workspace, run.id).run.grades.disputed) == ("unsure", 1)


def test_a_purge_reaches_a_grades_note(workspace, run):
    grade(workspace, run, {1: Label.PASS}, "Ask 010-2345-6789")
    erasure.purge_history(workspace, run.dataset_id, ["010-2345-6789"])
    assert not workspace_holds(workspace, "010-2345-6789")
    assert verdicts_of(workspace, run.id)[1] == "passed"


@file_only
def test_a_copy_of_the_dataset_keeps_the_grades(workspace, run, tmp_path):
    grade(workspace, run, {1: Label.PASS})
    copy_dataset(workspace, run.dataset_id, str(tmp_path / "copy.evaldesk"))
    other = Workspace(tmp_path / "copy.evaldesk")
    assert verdicts_of(other, list_runs(other)[0].id) == verdicts_of(workspace, run.id)
    other.close()


@file_only
def test_grading_hand_picked_cases_does_not_move_the_corrected_pass_rate(workspace):
    chance = random.Random(5)
    is_good = [chance.random() < 0.6 for _ in range(300)]
    rows = [(f"q{n}", "a", "a" if good == (chance.random() < 0.8) else "b") for n, good in enumerate(is_good)]
    run = evaluate(workspace, dataset_with(workspace, rows)).run
    for case_id in review_of(workspace, run.id).sample[:55]:
        case = load_in_full(workspace, run.id, case_id)
        set_label(workspace, run, case, Label.PASS if is_good[case.case_order] else Label.FAIL, "")
    before = review_of(workspace, run.id).corrected
    # Someone who looks only for wrong failures.
    grade(workspace, run, {n: Label.PASS for n, good in enumerate(is_good) if good and rows[n][2] == "b"})
    assert run_report(workspace, run.id).run.pass_rate > run.pass_rate
    assert review_of(workspace, run.id).corrected == before


@file_only
def test_a_sheet_comes_back_sorted_partly_filled_and_in_cp949(workspace, tmp_path):
    rows = [
        ("배송비는? 😀", "무료", "유료입니다"),
        ("=1+1", "2", "둘"),
        ("환불은?", "7일", "모름"),
        ("교환은?", "가능", "가능"),
    ]
    run = evaluate(workspace, dataset_with(workspace, rows)).run
    export_sheet(workspace, run.id, tmp_path / "s.xlsx")
    sheet = load_workbook(tmp_path / "s.xlsx").active
    assert sheet.data_validations.count == 1
    header, *filled = map(list, sheet.iter_rows(values_only=True))
    for row, word in zip(filled, ["X", "통과", "", "글쎄"], strict=True):
        row[header.index("verdict")] = word
    with (tmp_path / "s.csv").open("w", encoding="cp949", errors="replace", newline="") as file:
        csv.writer(file).writerows([header, *reversed(filled)])
    preview = preview_sheet(workspace, run.id, tmp_path / "s.csv")
    assert [(each.case_order, each.change.label) for each in preview.grades] == [(1, "pass"), (0, "fail")]
    assert (preview.blank, [row.number for row in preview.bad_rows]) == (1, [2])


@file_only
def test_a_sheet_of_other_outputs_grades_nothing(workspace, run, tmp_path):
    (tmp_path / "s.csv").write_text("case,output,verdict\n1,It is 14 days.,pass\n")
    preview = preview_sheet(workspace, run.id, tmp_path / "s.csv")
    assert (preview.grades, len(preview.bad_rows)) == ([], 1)


@file_only
def test_a_tuned_threshold_is_tested_once_on_grades_that_the_tuning_never_saw(workspace):
    rows = [(f"q{n}", "a b c d", "a b c x" if n % 2 else "a x y z") for n in range(70)]
    run = evaluate(workspace, dataset_with(workspace, rows), metrics=[{"kind": "token_f1", "threshold": 0.9}]).run
    for case in results_of(workspace, run.id):
        set_label(workspace, run, case, Label.PASS if case.case_order % 2 else Label.FAIL, "")
    tuning = begin_tuning(workspace, run.id)
    assert not {each.case.case_id for each in tuning.seen} & {each.case.case_id for each in tuning.unseen}
    tuned = spec_with(metrics=[{"kind": "token_f1", "threshold": tuning.advice.threshold}])
    assert all(each.is_agreed for each in try_on_seen(workspace, tuning, tuned))
    gain = measure_on_unseen(workspace, tuning, tuned)
    assert (gain.after, gain.is_real) == (len(tuning.unseen), True)
    with pytest.raises(InvalidInput, match="Too few grades"):
        measure_on_unseen(workspace, begin_tuning(workspace, run.id), tuned)


def test_rescoring_keeps_the_grade_of_a_purged_case(workspace):
    run = evaluate(workspace, dataset_with(workspace, [("q", "a", "b"), ("r", "a", "b")])).run
    grade(workspace, run, {0: Label.PASS})
    erasure.delete_cases(workspace, run.dataset_id, [cases_of(workspace, run.dataset_id)[0].id], purge=True)
    rescored_id = rescore_run(workspace, run.id, spec_with(), Observer())
    assert verdicts_of(workspace, rescored_id) == ["passed", "failed"]
    assert run_report(workspace, rescored_id).run.passed == 1


@file_only
def test_rows_that_contradict_each_other_are_both_left_out(workspace, run, tmp_path):
    (tmp_path / "s.csv").write_text("case,verdict\n1,pass\n2,fail\n1,fail\n")
    preview = preview_sheet(workspace, run.id, tmp_path / "s.csv")
    assert ([each.case_order for each in preview.grades], [row.number for row in preview.bad_rows]) == ([2], [2, 4])


@file_only
def test_an_exported_table_has_the_grade_its_note_and_the_metrics_verdict(workspace, run, tmp_path):
    grade(workspace, run, {1: Label.PASS}, "Close enough")
    export_run(workspace, run.id, tmp_path / "r.csv")
    with (tmp_path / "r.csv").open(encoding="utf-8-sig") as file:
        row = list(csv.DictReader(file))[1]
    keys = ("status", "grade", "metrics_status", "grade_notes")
    assert [row[key] for key in keys] == ["passed", "pass", "failed", "Close enough"]
