import pytest

from evaldesk.services.evaluation.dry_run import try_cases, try_each_run
from evaldesk.services.evaluation.run_plan import project, project_all
from evaldesk.services.evaluation.specs import resolve_spec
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


def test_an_experiments_projection_adds_its_variants_up_under_their_own_limits(workspace, server):
    dataset_id = dataset_with(workspace, [("q", "q")])
    variants = [{"connection": {"url": server.url, "concurrency": limit}} for limit in (1, 10)]
    spec = resolve_spec(workspace, {"name": "e", "dataset": "-", "collection": "offline", "variants": variants})
    dry_runs = try_each_run(workspace, dataset_id, spec, [cases_of(workspace, dataset_id)[0].id])
    alone, ten_at_once = (dry_run.cases[0].seconds for dry_run in dry_runs)
    whole = project_all(dry_runs, spec, 100)
    assert (whole.calls, whole.seconds) == (200, pytest.approx(100 * alone + 10 * ten_at_once))
