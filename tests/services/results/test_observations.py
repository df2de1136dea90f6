from collections import defaultdict
from itertools import count

import pytest

from evaldesk.domain.runs import ResultFilter
from evaldesk.presentation.observation_wording import observation_text
from evaldesk.services.results.observations import observations
from evaldesk.services.results.runs import result_ids
from tests.support.app_server import Raw
from tests.support.building import dataset_with, echo_set, evaluate


def test_slices_and_observations_lead_to_their_cases(workspace):
    rows = [
        {
            "input": f"q{n}",
            "expected_output": "a",
            "actual_output": "b" if n < 10 else "a",
            "tags": ["ko" if n < 10 else "en"],
            "custom.id": str(n),
            "custom.via": "ab"[n % 2],
        }
        for n in range(40)
    ]
    report = evaluate(workspace, dataset_with(workspace, rows))
    assert [entry[:4] for entry in report.slices] == [
        ("tags", "ko", 10, 0),
        ("custom.via", "a", 20, 15),
        ("custom.via", "b", 20, 15),
        ("tags", "en", 30, 30),
    ]
    (observation,) = observations(report)
    assert observation_text(observation).text == "“ko” does worse than the rest: 0 of 10 passed."
    counts = [
        len(result_ids(workspace, report.run.id, wanted))
        for wanted in (observation.cases, ResultFilter(group=("custom.via", "b")))
    ]
    assert counts == [10, 20]


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (" ", "The outputs are empty"),
        ("Sorry, I don't know.", "declines nearly every question"),
        ("Please sign in.", "nearly always the same"),
        ('{{"answer": "town{n}"}}', "whole JSON replies"),
        ("정답은 {n}번 도시", "not in the references' language"),
        ("The answer that you are looking for is town{n}.", "much longer than the references"),
        ("city{n}", "the references may be the wrong ones"),
        ("town{n}", "The outputs equal the references"),
    ],
)
@pytest.mark.database("file")
def test_a_rate_near_0_or_100_is_questioned_with_its_likely_cause(workspace, output, cause):
    rows = [(f"Where is stop {n}?", f"town{n}", output.format(n=n)) for n in range(25)]
    report = evaluate(workspace, dataset_with(workspace, rows))
    assert cause in observation_text(observations(report)[0]).text


@pytest.mark.database("file")
def test_a_low_rate_is_questioned_although_an_error_left_every_case_without_a_mean(workspace, server):
    repeats_seen = defaultdict(count)

    def fail_and_then_err(request):
        is_first = next(repeats_seen[request.json["input"]]) == 0
        return {"output": "wrong"} if is_first else Raw(status=400)

    server.answer = fail_and_then_err
    report = evaluate(workspace, echo_set(workspace, 20), connection={"url": server.url}, repeats=2)
    assert (report.run.failed, report.metrics[0].scored) == (20, 0)
    assert observations(report)[0].strictest_metric.name == "exact_match"
