import pytest

from evaldesk.domain.errors import Conflict, Forbidden, InvalidInput, NotFound
from evaldesk.domain.items import ItemKind
from evaldesk.formats.eval_file import write_eval_file
from evaldesk.services.evaluation.dry_run import try_cases
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import resume_run, start_run
from evaldesk.services.evaluation.run_plan import plan_run, project
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.library import prompts
from evaldesk.services.library.items import delete_item, save_item
from evaldesk.services.results.reports import run_report
from tests.support.app_server import Raw, chat_reply
from tests.support.building import as_user, dataset_with, echo_set, evaluate, files_holding, results_of, spec_with
from tests.support.judge import approving, model_at


def named(workspace, **written):
    return resolve_spec(workspace, {"name": "run", "dataset": "Set", "collection": "classification", **written})


def test_versions_never_change_and_labels_move(workspace, server):
    model = save_item(workspace, ItemKind.MODEL, "Local", model_at(server, temperature=1))
    body = {"template": "One {{q}}", "variables": {"q": "input"}, "saved_model": model.uuid}
    prompt = prompts.set_labels(workspace, prompts.save_version(workspace, "me@work", body), 1, ["live"])
    prompt = prompts.save_version(workspace, "me@work", body, prompt)
    prompt = prompts.save_version(workspace, "me@work", body | {"template": "Two {{q}}", "temperature": 0}, prompt)
    assert [(v.number, v.labels) for v in prompts.list_versions(workspace, prompt)] == [(2, []), (1, ["live"])]
    found = [named(workspace, prompt=name).prompt for name in ("me@work", "me@work@live")]
    assert [(p.template, p.temperature, p.saved) for p in found] == [
        ("Two {{q}}", 0, "me@work@2"),
        ("One {{q}}", 1, "me@work@1"),
    ]
    prompts.set_labels(workspace, prompt, 2, ["live"])
    assert named(workspace, prompt={"saved": "me@work@live", "top_p": 0.5}).prompt.template == "Two {{q}}"
    with pytest.raises(NotFound, match="no version or label “9”"):
        named(workspace, prompt="me@work@9")


def test_only_its_creator_changes_an_item_and_not_from_a_stale_view(workspace):
    first = save_item(workspace, ItemKind.CONNECTION, "App", {"url": "http://h"})
    second = save_item(workspace, ItemKind.CONNECTION, "App", {"url": "http://i"}, first)
    for seen in (first, None):
        with pytest.raises(Conflict):
            save_item(workspace, ItemKind.CONNECTION, "App", {"url": "http://j"}, seen)
    with as_user(workspace) as other, pytest.raises(Forbidden):
        delete_item(other, second)
    with pytest.raises(InvalidInput, match="Fill in “URL”"):
        save_item(workspace, ItemKind.CONNECTION, "Blank", {})


def test_a_run_paused_by_a_bad_key_resumes_with_the_corrected_one(workspace, server, tmp_path):
    server.answer = lambda request: (
        {"output": "q0"} if request.headers["Authorization"] == "Bearer the-right-key" else Raw(status=401)
    )
    body = {"url": server.url, "auth": {"type": "bearer", "token": "the-wrong-key"}}
    item = save_item(workspace, ItemKind.CONNECTION, "App", body)
    run_id = start_run(workspace, echo_set(workspace, 1), named(workspace, connection="App"), Observer())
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
    assert write_eval_file(tmp_path / "e.toml", named(workspace, connection="App", cases={"sample": 3}, repeats=2)) == [
        "CONNECTION_SECRET"
    ]
    delete_item(workspace, item)
    assert cli.json("run", "e.toml", CONNECTION_SECRET="from-outside")["passed"] == 3
    assert [(r.headers["X-Api-Key"], r.json["x"]) for r in server.requests] == [("from-outside", None)] * 6


def test_a_seed_draws_the_same_sample_and_a_filter_narrows_it(workspace):
    dataset_id = dataset_with(
        workspace, [{"input": f"q{n}", "actual_output": "a", "tags": ["odd"] * (n % 2)} for n in range(40)]
    )

    def drawn(**cases):
        return [case.case_order for case in results_of(workspace, evaluate(workspace, dataset_id, cases=cases).run.id)]

    assert drawn(sample=5, seed=1) == drawn(sample=5, seed=1) != drawn(sample=5, seed=2)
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
