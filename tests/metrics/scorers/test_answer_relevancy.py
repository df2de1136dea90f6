from tests.support.judge import verdicts


def test_the_reference_answer_itself_passes_whatever_the_judge_says(judge):
    case = {"input": "Who won?", "expected_output": "That is off topic.", "actual_output": "That is off topic."}
    score = judge("answer_relevancy", verdicts("irrelevant"), case=case)
    assert score.value == 1
    assert score.grader == "rules"
