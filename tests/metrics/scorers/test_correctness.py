from tests.support.judge import prompt_of


def test_the_judge_is_told_of_the_other_right_answers(judge, server):
    case = {"input": "Where?", "expected_output": "Lisbon", "accepted_outputs": ["Lisboa"], "actual_output": "Porto"}
    judge("correctness", case=case)
    assert "one of the other right answers" in prompt_of(server.requests[0])
    assert "Lisboa" in prompt_of(server.requests[0])
