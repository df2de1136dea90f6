import json

import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.outcomes import Generation, Score, ScoreState, Verdict
from evaldesk.formats.deepeval_run import DirectionUnknown, read_deepeval_run


def result(name="Relevancy", score=0.9, success=True, **more):
    return {"name": name, "score": score, "threshold": 0.5, "success": success} | more


def case(*results, **more):
    return {"input": "q", "actualOutput": "a", "metricsData": results} | more


def read(*cases, lower_was_better=None, **more):
    return read_deepeval_run(json.dumps({"testCases": cases} | more).encode(), lower_was_better)


def test_a_run_keeps_its_names_and_totals():
    run = read(
        case(result()),
        identifier="Nightly\nrun",
        datasetAlias="FAQ",
        runDuration=12.5,
        evaluationCost=0.25,
        conversationalTestCases=[{}, {}],
    )
    assert (run.name, run.dataset) == ("Nightly run", "FAQ")
    assert (run.seconds, run.scoring_cost, run.skipped_conversations) == (12.5, 0.25, 2)


def test_a_run_may_be_wrapped():
    wrapped = json.dumps({"testRunData": {"testCases": [case(result())]}}).encode()
    assert read_deepeval_run(wrapped) == read(case(result()))


def test_a_test_case_becomes_a_case_with_its_fields():
    [saved] = read(case(result(), expectedOutput="e", retrievalContext=["p"], additionalMetadata={"k": 1})).cases
    assert saved.content.expected_output == "e"
    assert list(saved.content.retrieval_context) == ["p"]
    assert saved.content.metadata == {"k": 1}


@pytest.mark.parametrize(
    ("fields", "generation"),
    [
        ({"completionTime": 1.5, "tokenCost": 0.01}, Generation("a", latency_ms=1500, cost=0.01)),
        ({"actualOutput": ""}, Generation("")),
        ({"actualOutput": None, "completionTime": "fast", "tokenCost": 1e300}, Generation(None)),
    ],
)
def test_the_output_comes_with_the_latency_and_cost_that_are_given(fields, generation):
    assert read(case(result(), **fields)).cases[0].generation == generation


def test_cases_come_in_their_stated_order():
    run = read(case(result(), input="second", order=1), case(result(), input="first", order=0))
    assert [saved.content.input for saved in run.cases] == ["first", "second"]


def test_metrics_without_a_name_of_their_own_get_one():
    run = read(case(result("GEval"), result("GEval"), result(None)))
    assert list(run.thresholds) == ["GEval", "GEval (2)", "?"]


@pytest.mark.parametrize(
    ("fields", "score"),
    [
        ({"reason": "On topic"}, Score.of(0.9, "On topic")),
        ({"error": "Timed out"}, Score.error("Timed out")),
        ({"score": 7}, Score.error("The score is not a number from 0 to 1.")),
        ({"score": None}, Score.not_applicable("DeepEval did not score this case with this metric.")),
    ],
)
def test_a_result_becomes_a_score(fields, score):
    assert read(case(result(**fields))).cases[0].scores == [score]


def test_a_metric_that_a_case_lacks_does_not_apply_to_it():
    _, second = read(case(result("A")), case(result("B"))).cases
    assert [score.state for score in second.scores] == [ScoreState.NOT_APPLICABLE, ScoreState.SCORED]


FAILING = result("Other", score=0.1, success=False)
BROKEN = result("Broken", score=None, success=False, error="Timed out")


@pytest.mark.parametrize(
    ("results", "verdict"),
    [
        ([result()], Verdict.PASSED),
        ([result(), FAILING], Verdict.FAILED),
        ([result(), FAILING | {"flaky": True}], Verdict.PASSED),
        ([FAILING | {"threshold": None}], Verdict.UNSCORED),
        ([result(), BROKEN], Verdict.ERRORED),
        ([FAILING, BROKEN], Verdict.FAILED),
    ],
)
def test_the_verdict_follows_the_metrics_that_decide(results, verdict):
    assert read(case(*results)).cases[0].verdict is verdict


def test_a_metric_that_passes_below_its_threshold_is_turned_around():
    run = read(case(result("Bias", score=0.2, threshold=0.7)), lower_was_better=False)
    assert run.thresholds == {"Bias": 0.3}
    assert run.cases[0].scores[0].value == 0.8


def test_most_results_decide_the_direction():
    run = read(case(result(score=0.2)), case(result(score=0.8)), case(result(score=0.9)))
    assert [saved.scores[0].value for saved in run.cases] == [0.2, 0.8, 0.9]


def test_the_user_is_asked_where_no_result_shows_the_direction():
    with pytest.raises(DirectionUnknown, match="“Toxicity”"):
        read(case(result("Toxicity", score=0, threshold=0)))


@pytest.mark.parametrize(
    ("metric", "lower_was_better", "value"), [("Toxicity", True, 1), ("Toxicity", False, 0), ("Relevancy", True, 0)]
)
def test_the_users_answer_turns_only_metrics_that_deepeval_changed(metric, lower_was_better, value):
    run = read(case(result(metric, score=0, threshold=0)), lower_was_better=lower_was_better)
    assert run.cases[0].scores[0].value == value


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([1], "no single-turn test cases"),
        ({"testCases": ["text"]}, "no single-turn test cases"),
        ({"testCases": [case()]}, "has no metrics"),
        ({"testCases": [case(result()), case(result(), input="")]}, "Row 2: "),
    ],
)
def test_a_file_that_is_no_usable_run_is_refused(document, message):
    with pytest.raises(InvalidInput, match=message):
        read_deepeval_run(json.dumps(document).encode())
