from tests.metrics.scoring import JUDGED_CASE
from tests.support.building import dataset_with, evaluate, results_of
from tests.support.judge import model_at


def test_a_case_without_passages_is_not_applicable(judge, server):
    score = judge("faithfulness", case={"input": "q", "actual_output": "연회비는 7만 원입니다"})
    assert score.state == "not_applicable"
    assert server.requests == []


def test_an_app_that_retrieves_nothing_fails_and_stored_tool_calls_are_not_judged(workspace, server):
    server.answer = lambda request: {"output": "x", "docs": []}
    run = evaluate(
        workspace,
        dataset_with(workspace, [JUDGED_CASE]),
        metrics=["faithfulness", "argument_correctness"],
        connection={"url": server.url, "retrieval_context": "docs"},
        judge=model_at(server),
    ).run
    scores = results_of(workspace, run.id)[0].scores.values()
    assert [(score.state, score.value) for score in scores] == [("scored", 0), ("not_applicable", None)]
