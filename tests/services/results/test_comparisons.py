import json

import pytest

from evaldesk.domain.titled_names import TitledName
from evaldesk.presentation.comparison_wording import conclusion_text, flip_cause_text, gate_failure_text, warning_texts
from evaldesk.services.datasets import edits
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import resume_run
from evaldesk.services.results.comparisons import compare_runs, load_pairs
from evaldesk.services.results.deepeval_import import import_run
from evaldesk.services.results.runs import stored_spec
from tests.support.app_server import AppServer, Raw
from tests.support.building import cases_of, dataset_with, evaluate, workspace_holds
from tests.support.judge import approving, model_at, objecting


@pytest.fixture
def polite_set(workspace):
    return dataset_with(workspace, [(f"q{n}", "Lisbon", "It is Lisbon.") for n in range(30)])


@pytest.mark.parametrize(
    ("in_a", "in_b"),
    [
        (["exact_match"], ["contains"]),
        (["exact_match", "contains"], ["contains"]),
        ([{"kind": "token_f1", "threshold": 0.9}], [{"kind": "token_f1", "threshold": 0.1}]),
        (["contains", "exact_match"], ["contains", {"kind": "exact_match", "informational": True}]),
    ],
)
def test_the_same_outputs_scored_differently_give_no_winner_and_fail_the_gates(workspace, polite_set, in_a, in_b):
    a, b = (evaluate(workspace, polite_set, metrics=metrics).run for metrics in (in_a, in_b))
    comparison = compare_runs(workspace, a.id, b.id)
    assert (a.passed, b.passed, comparison.result.conclusion) == (0, 30, "inconclusive")
    failure = comparison.gate_failure(on_regression=False, on_worse=True)
    assert "not scored alike" in gate_failure_text(comparison, failure)
    assert a.scoring_key != b.scoring_key


def test_a_name_or_a_metric_that_only_informs_makes_no_difference(workspace, polite_set):
    a = evaluate(workspace, polite_set, metrics=["contains"]).run
    b = evaluate(workspace, polite_set, metrics=[{"kind": "contains", "name": "Has it"}, "reference_coverage"]).run
    assert (compare_runs(workspace, a.id, b.id).scored_differently, a.scoring_key) == ([], b.scoring_key)


def test_rescore_like_another_run_makes_them_compare(workspace, polite_set, cli):
    for name, kind in (("a", "exact_match"), ("b", "contains")):
        evaluate(workspace, polite_set, name=name, metrics=[kind])
    assert "--like" in cli("compare", "a", "b", "--fail-on-regression", code=1).stderr
    rescored = cli.json("rescore", "a", "--like", "b")
    assert cli.json("compare", rescored["id"], "b", "--fail-on-regression")["scored_differently"] == []


def test_imported_runs_with_no_metric_in_common_give_no_winner(workspace, tmp_path):
    runs = []
    for name, score in (("Bias Free", 0.1), ("Helpful", 0.9)):
        metric = {"name": name, "threshold": 0.5, "score": score, "success": score > 0.5}
        cases = [{"input": f"q{n}", "actualOutput": "a", "metricsData": [metric]} for n in range(30)]
        (tmp_path / "run.json").write_text(json.dumps({"testCases": cases}))
        runs.append(import_run(workspace, tmp_path / "run.json"))
    assert compare_runs(workspace, *runs).result.conclusion == "inconclusive"


def test_word_overlap_earns_closer_wording_and_never_better(workspace, server):
    dataset_id = dataset_with(workspace, [(f"q{n}", "the fee is five") for n in range(30)])
    runs = []
    for server.answer in (lambda request: {"output": "no"}, lambda request: {"output": "the fee is nine"}):
        runs.append(evaluate(workspace, dataset_id, metrics=["token_f1"], connection={"url": server.url}).run.id)
    assert conclusion_text(compare_runs(workspace, *runs)) == "“run” is closer to the references' wording than “run”."


def test_a_judge_behind_a_variable_is_known_by_its_real_address(workspace, server, monkeypatch):
    dataset_id, runs = dataset_with(workspace, [("q", "a", "a")]), []
    with AppServer() as other:
        server.answer, other.answer = approving, objecting
        for judge in (server, other, server):
            monkeypatch.setenv("JUDGE_URL", judge.url)
            judged = evaluate(workspace, dataset_id, metrics=["bias"], judge=model_at(judge, base_url="${JUDGE_URL}"))
            runs.append(judged.run)
    assert [(run.passed, run.scoring_calls) for run in runs] == [(1, 1), (0, 1), (1, 0)]
    assert [compare_runs(workspace, runs[0].id, run.id).scored_differently for run in runs[1:]] == [
        [TitledName("judge", "Judge model")],
        [],
    ]
    assert not workspace_holds(workspace, server.url.removeprefix("http://"))


def test_a_run_that_two_judges_scored_compares_with_none(workspace, server, monkeypatch):
    dataset_id = dataset_with(workspace, [("good", "a", "a"), ("bad", "a", "a")])
    server.answer = lambda request: Raw(status=400) if b"bad" in request.data else approving(request)
    monkeypatch.setenv("JUDGE_URL", server.url)
    run = evaluate(workspace, dataset_id, metrics=["bias"], judge=model_at(server, base_url="${JUDGE_URL}")).run
    with AppServer() as other:
        other.answer = approving
        monkeypatch.setenv("JUDGE_URL", other.url)
        resume_run(workspace, run.id, Observer(), retry_errors=True)
        fresh = evaluate(workspace, dataset_id, metrics=["bias"], judge=model_at(other)).run
    assert stored_spec(workspace, run.id).addresses == stored_spec(workspace, fresh.id).addresses
    assert compare_runs(workspace, run.id, fresh.id).scored_differently == [TitledName("bias", "No bias")]


@pytest.mark.parametrize(("field", "edited"), [("custom.tone", 1), ("accepted_outputs", 1), ("custom.owner", 0)])
def test_editing_what_the_app_is_sent_or_graded_by_makes_a_case_edited(workspace, server, field, edited):
    dataset_id = dataset_with(
        workspace, [{"input": "q", "expected_output": "q", "custom.tone": "a", "custom.owner": "a"}]
    )
    connection = {"url": server.url, "payload": {"input": "{{golden.input}}", "tone": "{{golden.custom.tone}}"}}
    before = evaluate(workspace, dataset_id, connection=connection).run
    value = ["b"] if field == "accepted_outputs" else "b"
    edits.edit_case(workspace, dataset_id, cases_of(workspace, dataset_id)[0].id, {field: value})
    after = evaluate(workspace, dataset_id, connection=connection).run
    assert compare_runs(workspace, before.id, after.id).result.matched == 1 - edited


def judged_runs(workspace, server, second_model):
    """The ids of two runs of one output, which a judge passes in the first and fails in the second."""
    dataset_id = dataset_with(workspace, [("q", "a", "a")])
    run_ids = []
    for server.answer, model in ((approving, "m"), (objecting, second_model)):
        report = evaluate(workspace, dataset_id, metrics=["bias"], judge=model_at(server, model=model), cache=False)
        run_ids.append(report.run.id)
    return run_ids


def test_a_changed_verdict_on_the_same_output_is_judge_noise(workspace, server):
    comparison = compare_runs(workspace, *judged_runs(workspace, server, "m"))
    (pair,) = load_pairs(workspace, comparison, [0])
    assert flip_cause_text(comparison.flip_cause(pair)) == "Judge noise"
    assert (warning_texts(comparison), comparison.setup) == ([], [])


def test_another_judge_is_named_as_the_difference(workspace, server):
    comparison = compare_runs(workspace, *judged_runs(workspace, server, "other"))
    assert "Judge model" in conclusion_text(comparison)
    assert comparison.setup == [("judge.model", "m", "other")]


def test_errors_in_b_never_pass_a_gate_on_the_strength_of_the_rest(workspace, server):
    dataset_id = dataset_with(workspace, [(str(n), "a") for n in range(60)])
    server.answer = lambda request: {"output": "a" if int(request.json["input"]) >= 8 else "b"}
    a = evaluate(workspace, dataset_id, connection={"url": server.url}).run
    server.answer = lambda request: Raw(status=400) if int(request.json["input"]) >= 20 else {"output": "a"}
    comparison = compare_runs(workspace, a.id, evaluate(workspace, dataset_id, connection={"url": server.url}).run.id)
    assert (comparison.result.fail_to_pass, comparison.result.conclusion) == (8, "inconclusive")
    assert "error" in conclusion_text(comparison)
    assert comparison.gate_failure(on_regression=True, on_worse=False)
    assert comparison.gate_failure(on_regression=False, on_worse=True)
