import json

import pytest

from evaldesk.metrics.judge_tasks.labelling import Judgement, Label, read_judgement, score_from_judgements
from tests.support.app_server import chat_reply
from tests.support.building import dataset_with, evaluate
from tests.support.judge import model_at, prompt_of, verdicts

GOOD = Label("good", "Good", "it is good", True)
BAD = Label("bad", "Bad", "it is bad", False)
NO_CLAIM = Label("no_claim", "No claim", "it claims nothing", None)
CHOICES = [GOOD, BAD, NO_CLAIM]


def test_a_label_may_be_written_with_capitals_and_spaces():
    assert read_judgement({"verdict": " No claim", "reason": "why"}, CHOICES) == Judgement(NO_CLAIM, "why")


def test_the_reason_counts_the_labels_and_quotes_the_first_objection():
    judgements = [Judgement(GOOD, "fine"), Judgement(BAD, "first"), Judgement(BAD, "second")]
    assert score_from_judgements("abc", judgements, CHOICES, "").reason == "Good 1/3, Bad 2/3. first"


def test_labels_that_count_for_nothing_leave_the_score_unsure():
    assert score_from_judgements("a", [Judgement(NO_CLAIM, "why")], CHOICES, "").state == "unsure"


@pytest.mark.parametrize(
    "entries",
    [
        [{"verdict": "contradicted"}, {"verdict": "consistent"}],
        [{"n": 1, "verdict": "consistent"}, {"n": 0, "verdict": "contradicted"}],
        [{"n": "[2-5f3a]", "verdict": "consistent"}, {"n": "1-5f3a", "verdict": "contradicted"}],
    ],
    ids=["unnumbered", "from zero", "whole markers"],
)
def test_labels_go_to_their_items_however_they_are_numbered(judge, entries):
    score = judge("hallucination", chat_reply(json.dumps({"verdicts": entries})))
    assert [point["good"] for point in score.evidence["points"]] == [False, True]


def test_too_many_items_are_an_error_and_cost_no_call(judge, server):
    score = judge("bias", case={"input": "q", "actual_output": "It is so. " * 3001})
    assert "the limit is 3,000" in score.reason
    assert server.requests == []


@pytest.mark.parametrize("passages", [3, 10, 40])
def test_the_score_is_the_same_however_many_calls_the_items_take(workspace, server, passages):
    def reply(request):
        lines = [line for line in prompt_of(request).splitlines() if line.endswith(("fees.", "else."))]
        return verdicts(*("relevant" if line.endswith("fees.") else "irrelevant" for line in lines))

    passage = " ".join(["This is on fees.", *["This is on something else."] * 4] * 4)
    case = {"input": "Fees?", "actual_output": "None.", "retrieval_context": [passage] * passages}
    server.answer = reply
    report = evaluate(
        workspace, dataset_with(workspace, [case]), metrics=["contextual_relevancy"], judge=model_at(server)
    )
    assert report.metrics[0].mean == 0.2
