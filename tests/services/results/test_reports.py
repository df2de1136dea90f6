import pytest

from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.runs import ResultFilter
from evaldesk.presentation.run_wording import headline_text
from evaldesk.services.results.runs import result_ids
from tests.support.app_server import Raw, chat_reply
from tests.support.building import (
    cases_of,
    dataset_with,
    evaluate,
    evaluate_as_written,
    results_of,
    returns_set,
    verdicts_of,
)
from tests.support.judge import model_at


def test_a_label_metric_has_a_confusion_matrix(workspace):
    rows = [
        ("q", *pair) for pair in [("spam", "Spam"), ("spam", "ham"), ("ham", "ham"), ("ham", "ham"), ("ham", "no idea")]
    ]
    overall = evaluate(workspace, dataset_with(workspace, rows), metrics=["label_match"]).metrics[0].overall
    assert overall["confusion"] == [[2, 0, 1], [1, 1, 0]]
    assert overall["labels"]["spam"] == {"precision": 1, "recall": 0.5, "f1": 2 / 3, "cases": 2}


@pytest.mark.parametrize(
    ("reply", "case_orders"),
    [
        (chat_reply('{"themes": [{"title": "T", "description": "All 99 fail", "cases": [2, 2, 3]}]}'), [2, 3]),
        (chat_reply('{"themes": [{"title": "T", "cases": [4]}]}'), None),
        (Raw(status=401), None),
    ],
)
def test_the_ai_summary_links_real_cases_and_never_fails_the_run(workspace, server, reply, case_orders):
    server.answer = lambda request: reply
    dataset_id = dataset_with(workspace, [("q", "a", output) for output in "abcd"])
    report = evaluate(workspace, dataset_id, judge=model_at(server))
    assert (report.run.status, report.run.failed, report.themes["sampled"]) == ("completed", 3, 3)
    if case_orders:
        assert report.themes["themes"][0]["case_ids"] == [
            cases_of(workspace, dataset_id)[order].id for order in case_orders
        ]
    else:
        assert report.themes["problem"]
        assert not report.themes["themes"]


def test_unsure_cases_make_the_pass_rate_a_range(workspace):
    report = evaluate_as_written(workspace, returns_set(workspace), collection="offline")
    assert verdicts_of(workspace, report.run.id) == ["passed", "failed", "failed", "unsure"]
    assert headline_text(report.headline) == "25% to 50% passed: 1 case needs a look."
    assert results_of(workspace, report.run.id)[1].scores[0].reason == (
        "The reference says 14 days; the output says 30 days."
    )
    for wanted in (ResultFilter(verdict=Verdict.UNSURE), ResultFilter(unsure_metric=0)):
        assert len(result_ids(workspace, report.run.id, wanted)) == 1


def test_the_pass_rate_counts_each_repeat(workspace, server):
    outputs = ["14 days", "30 days", "14 days", "14 days or 30 days"]
    server.answer = lambda request: {"output": outputs.pop()}
    dataset_id = dataset_with(workspace, [("How long?", "14 days")])
    run = evaluate(workspace, dataset_id, metrics=["answer_match"], connection={"url": server.url}, repeats=4).run
    assert (run.pass_rate, run.highest_pass_rate, run.failed) == (0.5, 0.75, 1)
