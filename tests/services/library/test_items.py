import pytest

from evaldesk.domain.errors import Conflict, Forbidden, InvalidInput
from evaldesk.domain.items import ItemKind
from evaldesk.formats.eval_file import write_eval_file
from evaldesk.services.evaluation.dry_run import try_cases
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import resume_run, start_run
from evaldesk.services.evaluation.run_plan import plan_run, project
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.library.items import delete_item, save_item
from evaldesk.services.results.reports import run_report
from tests.support.app_server import Raw, chat_reply
from tests.support.building import as_user, dataset_with, echo_set, evaluate, files_holding, results_of, spec_with
from tests.support.judge import approving, model_at


def spec_naming(workspace, **written):
    """The spec of an eval file with these keys, which may name saved items."""
    return resolve_spec(workspace, {"name": "run", "dataset": "Set", "collection": "classification", **written})


def save_app(workspace, url, seen=None):
    return save_item(workspace, ItemKind.CONNECTION, "App", {"url": url}, seen)


def test_an_item_cannot_be_saved_from_a_stale_view_or_under_a_taken_name(workspace):
    stale = save_app(workspace, "http://h")
    save_app(workspace, "http://i", stale)
    with pytest.raises(Conflict, match="changed elsewhere"):
        save_app(workspace, "http://j", stale)
    with pytest.raises(Conflict, match="already have one"):
        save_app(workspace, "http://j")


def test_only_its_creator_deletes_an_item(workspace):
    item = save_app(workspace, "http://h")
    with as_user(workspace) as other, pytest.raises(Forbidden):
        delete_item(other, item)


@pytest.mark.database("file")
def test_a_connection_without_a_url_is_refused(workspace):
    with pytest.raises(InvalidInput, match="Fill in “URL”"):
        save_item(workspace, ItemKind.CONNECTION, "Blank", {})


def test_a_run_paused_by_a_bad_key_resumes_with_the_corrected_one(workspace, server, tmp_path):
    server.answer = lambda request: (
        {"output": "q0"} if request.headers["Authorization"] == "Bearer the-right-key" else Raw(status=401)
    )
    body = {"url": server.url, "auth": {"type": "bearer", "token": "the-wrong-key"}}
    item = save_item(workspace, ItemKind.CONNECTION, "App", body)
    run_id = start_run(workspace, echo_set(workspace, 1), spec_naming(workspace, connection="App"), Observer())
    save_item(
        workspace, ItemKind.CONNECTION, "App", body | {"auth": {"type": "bearer", "token": "the-right-key"}}, item
    )
    resume_run(workspace, run_id, Observer())
    assert run_report(workspace, run_id).run.passed == 1
    assert files_holding(tmp_path, "the-right-key") == files_holding(tmp_path, "the-wrong-key") == []


def test_a_saved_eval_file_runs_alone_with_its_secrets_from_the_environment(workspace, server, cli, tmp_path):
    echo_set(workspace, 9)
    body = {
        "url": server.url,
        "headers": {"X-Api-Key": "typed-in-key"},
        "payload": '{"input": golden.input, "x": null}',
    }
    item = save_item(workspace, ItemKind.CONNECTION, "App", body)
    spec = spec_naming(workspace, connection="App", cases={"sample": 3}, repeats=2)
    assert write_eval_file(tmp_path / "e.toml", spec) == ["CONNECTION_SECRET"]
    delete_item(workspace, item)
    assert cli.json("run", "e.toml", CONNECTION_SECRET="from-outside")["passed"] == 3
    sent = [(request.headers["X-Api-Key"], request.json["x"]) for request in server.requests]
    assert sent == [("from-outside", None)] * 6


def test_a_seed_draws_the_same_sample_and_a_filter_narrows_it(workspace):
    dataset_id = dataset_with(
        workspace, [{"input": f"q{n}", "actual_output": "a", "tags": ["odd"] if n % 2 else []} for n in range(40)]
    )

    def drawn(**cases):
        return [case.case_order for case in results_of(workspace, evaluate(workspace, dataset_id, cases=cases).run.id)]

    first_draw = drawn(sample=5, seed=1)
    assert drawn(sample=5, seed=1) == first_draw
    assert drawn(sample=5, seed=2) != first_draw
    assert drawn(tag="odd", search="q1") == [1, 11, 13, 15, 17, 19]
    with pytest.raises(InvalidInput, match="No case matches"):
        drawn(tag="none")


def test_a_plan_names_gaps_personal_data_and_hosts_and_a_trial_projects_the_rest(workspace, server):
    dataset_id = dataset_with(workspace, [("Call 010-2345-6789", "a"), ("r", ""), *((f"q{n}", "a") for n in range(8))])
    server.answer = lambda request: approving(request) if "response_format" in request.json else chat_reply("a")
    model = model_at(server, input_price=1e6, output_price=0)
    prompt = model | {"template": "{{q}}", "variables": {"q": "input"}}
    spec = spec_with(metrics=["contains", "bias", "faithfulness"], prompt=prompt, judge=model, repeats=2)
    plan = plan_run(workspace, dataset_id, spec)
    assert [(gap.field, gap.cases, gap.metrics) for gap in plan.gaps] == [
        ("expected_output", 1, ["contains"]),
        ("retrieval_context", 10, ["faithfulness"]),
    ]
    assert (plan.sensitive_cases, plan.hosts, server.requests) == (1, [server.url], [])
    whole = project(try_cases(workspace, dataset_id, spec, plan.cases_to_try), spec, plan.cases)
    assert (whole.calls, whole.cost, len(server.requests)) == (40, pytest.approx(40 * 11), 6)
