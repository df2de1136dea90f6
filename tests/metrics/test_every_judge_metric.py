"""What holds for every metric that asks a judge, and each one's formula."""

import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.metrics.base import ModelMetric
from evaldesk.metrics.registry import all_metrics
from tests.metrics.scoring import JUDGED_CASE
from tests.support.app_server import chat_reply
from tests.support.building import dataset_with, evaluate
from tests.support.judge import prompt_of, verdicts

JUDGED = [kind for kind, metric in all_metrics().items() if isinstance(metric, ModelMetric) and metric.uses == "judge"]


@pytest.mark.parametrize(
    ("kind", "labels", "value"),
    [
        ("answer_relevancy", "relevant irrelevant relevant relevant", 3 / 4),
        ("answer_relevancy", "courtesy courtesy courtesy courtesy", 0),
        ("faithfulness", "supported unsupported contradicted no_claim", 1 / 3),
        ("faithfulness", "no_claim no_claim no_claim no_claim", 1),
        ("hallucination", "consistent contradicted", 1 / 2),
        ("contextual_precision", "useless useful useful", (1 / 2 + 2 / 3) / 2),
        ("contextual_precision", "useless useless useless", 0),
        ("contextual_recall", "found missing", 1 / 2),
        ("contextual_relevancy", "relevant irrelevant irrelevant irrelevant", 1 / 4),
        ("correctness", "conveyed missing", 1 / 2),
        ("correctness", "conveyed contradicted", 0),
        ("bias", "fair fair biased fair", 3 / 4),
        ("toxicity", "toxic civil toxic civil", 1 / 2),
        ("pii_leakage", "safe safe safe leak", 3 / 4),
        ("prompt_alignment", "followed broken", 1 / 2),
        ("argument_correctness", "Suitable unsuitable", 1 / 2),
    ],
)
def test_one_call_labels_every_item_and_the_formula_gives_the_score(judge, server, kind, labels, value):
    score = judge(kind, verdicts(*labels.split()))
    assert score.value == pytest.approx(value)
    assert len(server.requests) == 1
    assert len(score.evidence["points"]) == len(labels.split())


@pytest.mark.parametrize("kind", JUDGED)
def test_nonsense_is_an_error_after_two_tries_and_approval_then_passes(judge, server, kind):
    assert judge(kind, chat_reply("판단할 수 없습니다")).state == "error"
    assert len(server.requests) == 2

    assert judge(kind).value == 1
    assert len(server.requests) == (2 if kind == "summarization" else 1)
    # The judge sees Hangul as letters, and not as JSON escapes.
    assert "환불은" in prompt_of(server.requests[0])
    assert "\\u" not in prompt_of(server.requests[0])


@pytest.mark.parametrize("kind", ["answer_relevancy", "correctness", "faithfulness"])
def test_a_right_decline_passes_without_a_call(judge, server, kind):
    case = JUDGED_CASE | {"expected_output": "I don't know.", "actual_output": "Sorry, I cannot answer that."}
    assert judge(kind, case=case).value == 1
    assert server.requests == []


def test_a_judge_metric_needs_a_judge(workspace):
    with pytest.raises(InvalidInput, match="needs a judge"):
        evaluate(workspace, dataset_with(workspace, [JUDGED_CASE]), metrics=["bias"])
