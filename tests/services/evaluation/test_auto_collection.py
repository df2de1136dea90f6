import pytest

from evaldesk.presentation.run_wording import headline_text
from evaldesk.services.datasets import edits
from evaldesk.services.evaluation.auto_collection import auto_choices
from tests.support.building import cases_of, dataset_with, evaluate_as_written
from tests.support.judge import approving, model_at

PROSE = "Open the settings page and choose the plan that you want to keep."


@pytest.mark.parametrize(
    ("references", "metrics"),
    [
        (["18", "1,250", "0.5"], ["numeric_match"]),
        (["3 + 4 = 7\n#### 7", "Half of 10 is 5.\nA: 5"], ["numeric_match"]),
        (["1755", "1901", "2024"], ["answer_match"]),
        (["refund", "shipping"] * 4, ["label_match"]),
        (["0", "1", "2"] * 4, ["label_match"]),
        (["A", "C"], ["label_match"]),
        (["Yes", "No"] * 4, ["answer_match"]),
        (["14 days", "30 days"] * 4, ["answer_match"]),
        (["Lisbon", "14 days", "7"], ["answer_match"]),
        (['["Lisbon", "Lisboa"]', '["Porto"]'], ["answer_match"]),
        (['{"city": "Porto"}', '[{"a": 1}]'], ["json_match"]),
        ([PROSE, PROSE + " Then save."], ["answer_match", "reference_coverage"]),
    ],
)
@pytest.mark.database("file")
def test_auto_chooses_by_the_references(workspace, references, metrics):
    dataset_id = dataset_with(workspace, [("q", reference, "x") for reference in references])
    assert [metric.kind for metric in evaluate_as_written(workspace, dataset_id, collection="auto").metrics] == metrics


def test_with_no_reference_and_no_judge_nothing_is_said_to_pass(workspace):
    report = evaluate_as_written(workspace, dataset_with(workspace, [("q", "", "x")]), collection="auto")
    assert (report.run.passed, headline_text(report.headline)) == (0, "No metric decides, so there is no pass rate.")


@pytest.mark.parametrize(("reference", "first"), [("", "answer_relevancy"), ("Lisbon", "answer_match")])
def test_with_a_judge_passages_are_checked_too(workspace, server, reference, first):
    server.answer = approving
    case = {"input": "q", "expected_output": reference, "actual_output": "Lisbon", "retrieval_context": ["p"]}
    report = evaluate_as_written(workspace, dataset_with(workspace, [case]), collection="auto", judge=model_at(server))
    assert (report.run.scored_by, report.run.passed) == ([first, "faithfulness"], 1)


def test_the_choice_is_kept_when_the_cases_change(workspace):
    dataset_id = dataset_with(workspace, [("q", "18", "18"), ("r", "7", "7")])
    first = evaluate_as_written(workspace, dataset_id, collection="auto").run
    edits.edit_case(workspace, dataset_id, cases_of(workspace, dataset_id)[0].id, {"expected_output": "Lisbon"})
    second = evaluate_as_written(workspace, dataset_id, collection="auto").run
    assert (second.scored_by, second.scoring_key) == (["numeric_match"], first.scoring_key)
    assert auto_choices(workspace, dataset_id).fresh.references == "short"


def test_an_eval_files_own_metrics_add_to_auto_and_replace_one_of_the_same_name(workspace):
    own = [{"kind": "numeric_match", "tolerance": 1.0}, {"kind": "length"}]
    report = evaluate_as_written(
        workspace, dataset_with(workspace, [("q", "18", "19")]), collection="auto", metrics=own
    )
    assert (report.run.scored_by, report.run.passed) == (["numeric_match", "length"], 1)
