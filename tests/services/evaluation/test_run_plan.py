import pytest

from evaldesk.services.evaluation.dry_run import try_cases
from evaldesk.services.evaluation.run_plan import project
from tests.support.building import cases_of, dataset_with, spec_with
from tests.support.judge import approving, model_at, verdicts


def test_an_error_from_the_judge_is_not_cached_and_cached_verdicts_count_in_the_projection(workspace, server):
    dataset_id = dataset_with(workspace, [{"input": "q", "actual_output": "a", "retrieval_context": ["p"]}])
    spec = spec_with(metrics=["faithfulness"], judge=model_at(server, input_price=1e6, output_price=0))
    server.answer = lambda request: verdicts("perhaps")
    case_ids = [cases_of(workspace, dataset_id)[0].id]
    assert try_cases(workspace, dataset_id, spec, case_ids).cases[0].verdict == "errored"
    server.answer = approving
    fresh, cached = (try_cases(workspace, dataset_id, spec, case_ids) for _ in range(2))
    assert (fresh.cases[0].verdict, len(server.requests)) == ("passed", 3)
    assert project(fresh, spec, 100).cost == project(cached, spec, 100).cost == pytest.approx(1100)
