"""How unsure cases, appeals to a judge and metrics that only inform come out in a run's verdicts."""

import pytest

from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import rescore_run, resume_run
from evaldesk.services.results.reports import run_report
from tests.support.app_server import Raw
from tests.support.building import (
    dataset_with,
    evaluate,
    evaluate_as_written,
    results_of,
    returns_set,
    spec_with,
    verdicts_of,
)
from tests.support.judge import approving, model_at, objecting, prompt_of, verdicts


def test_an_unsure_case_fails_the_pass_rate_gate(workspace, cli, tmp_path):
    returns_set(workspace)
    (tmp_path / "e.toml").write_text('dataset = "Set"\ncollection = "auto"')
    ended = cli("run", "e.toml", "--min-pass-rate", "0.5", code=1)
    assert "Auto chose answer_match." in ended.stderr
    assert "1 unsure case does not count as passed" in ended.stderr


def test_only_unsure_and_unmatched_cases_cost_a_call_to_the_judge(workspace, server):
    server.answer = approving
    run = evaluate(workspace, returns_set(workspace), metrics=["answer_match"], judge=model_at(server)).run
    cases = results_of(workspace, run.id)
    assert [(case.verdict, case.scores[0].grader) for case in cases] == [
        ("passed", "rules"),
        ("failed", "rules"),
        ("passed", "judge"),
        ("passed", "judge"),
    ]
    assert len(server.requests) == run.scoring_calls == 2


def test_a_judge_that_cannot_tell_leaves_the_case_unsure(workspace, server):
    server.answer = lambda request: verdicts("unclear")
    run = evaluate(workspace, returns_set(workspace), metrics=["answer_match"], judge=model_at(server)).run
    assert verdicts_of(workspace, run.id)[2:] == ["unsure", "unsure"]


def test_a_failed_appeal_is_an_error_that_a_retry_settles(workspace, server):
    server.answer = lambda request: Raw(status=400)
    run = evaluate(
        workspace, returns_set(workspace), metrics=["answer_match"], judge=model_at(server), summary=False
    ).run
    assert verdicts_of(workspace, run.id) == ["passed", "failed", "errored", "errored"]
    server.answer = objecting
    resume_run(workspace, run.id, Observer(), retry_errors=True)
    assert verdicts_of(workspace, run.id) == ["passed", "failed", "failed", "failed"]


def test_rescoring_with_a_judge_settles_unsure_cases(workspace, server):
    server.answer = approving
    first = evaluate(workspace, returns_set(workspace), metrics=["answer_match"]).run
    scoring = spec_with(metrics=["answer_match"], judge=model_at(server))
    second = run_report(workspace, rescore_run(workspace, first.id, scoring, Observer())).run
    assert (first.unsure, second.unsure, first.scoring_key != second.scoring_key) == (1, 0, True)


def test_a_metric_that_informs_fails_no_case_and_its_errors_can_be_retried(workspace, server):
    server.answer = lambda request: Raw(status=400)
    metrics = ["exact_match", {"kind": "bias", "informational": True}, {"kind": "chrf", "informational": True}]
    dataset_id = dataset_with(workspace, [("q", "a", "a"), ("r", "a", "b")])
    run = evaluate(workspace, dataset_id, metrics=metrics, judge=model_at(server)).run
    assert (verdicts_of(workspace, run.id), run.with_errors) == (["passed", "failed"], 2)
    server.answer = objecting
    resume_run(workspace, run.id, Observer(), retry_errors=True)
    report = run_report(workspace, run.id)
    assert (report.run.passed, report.run.failed, report.run.with_errors, report.metrics[1].mean) == (1, 1, 0, 0)


@pytest.mark.parametrize("collection", ["qa", "rag"])
@pytest.mark.parametrize("decline", ["Sorry, I could not find that.", "죄송합니다. 관련 정보를 찾지 못했습니다."])
def test_a_decline_is_right_only_where_the_reference_declines(workspace, server, collection, decline):
    server.answer = objecting
    rows = [
        {"input": "Fee?", "expected_output": reference, "actual_output": decline, "retrieval_context": ["p"]}
        for reference in (decline, "It is $5.")
    ]
    report = evaluate_as_written(
        workspace, dataset_with(workspace, rows), collection=collection, judge=model_at(server)
    )
    assert (verdicts_of(workspace, report.run.id), report.run.with_errors) == (["passed", "failed"], 0)


def test_in_rag_unused_passages_fail_no_right_answer_and_a_wrong_one_fails(workspace, server):
    def reply(request):
        is_retrieval = "A search returned" in prompt_of(request)
        is_wrong = "The reference is the right answer" in prompt_of(request) and "$9" in prompt_of(request)
        return objecting(request) if is_retrieval or is_wrong else approving(request)

    server.answer = reply
    rows = [
        {"input": "Fee?", "expected_output": "$5", "actual_output": output, "retrieval_context": ["p"]}
        for output in ("It is $5.", "It is $9.")
    ]
    run = evaluate_as_written(workspace, dataset_with(workspace, rows), collection="rag", judge=model_at(server)).run
    assert verdicts_of(workspace, run.id) == ["passed", "failed"]
