import gzip
import time
from urllib.parse import unquote

import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.jobs import JobStatus
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.erasure import delete_cases
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.lifecycle import resume_run
from evaldesk.services.results.comparisons import compare_runs
from evaldesk.services.results.reports import run_report
from evaldesk.services.results.result_rows import comparison_record
from tests.support.app_server import AppServer, Raw, chat_reply, free_port
from tests.support.building import cases_of, dataset_with, echo_set, evaluate, files_holding, results_of

SECRET = "s3cr3t/Tok3n-0123456789"


def test_cases_go_out_in_order_and_text_arrives_as_typed(workspace, server):
    questions = ['경로 "D:\\new"\n확인', "123", "{{golden.expected_output}}"]
    dataset_id = dataset_with(workspace, [(question, question, "a stored output") for question in questions])
    report = evaluate(workspace, dataset_id, connection={"url": server.url}, concurrency=1)
    assert server.questions() == questions
    assert (report.run.status, report.run.passed, report.metrics[0].mean) == (JobStatus.COMPLETED, 3, 1)


def test_one_bad_case_never_stops_the_others_or_counts_as_a_score(workspace, server):
    def drip():
        while not server.closing.wait(0.05):
            yield b" "

    replies = {
        "good": lambda: {"a": [{"b": "good"}]},
        "zipped": lambda: Raw(gzip.compress(b'{"a": [{"b": "zipped"}]}'), headers={"Content-Encoding": "gzip"}),
        "1.10": lambda: Raw(b'{"a": [{"b": 1.10}]}'),
        "empty": lambda: {"a": [{"b": ""}]},
        "broken text": lambda: {"a": [{"b": "\ud800\0"}]},
        "HTTP 400": lambda: Raw(b"no", 400),
        "Redirects": lambda: Raw(status=307, headers={"Location": "/elsewhere"}),
        "not JSON": lambda: Raw(b"<html>"),
        "key path": lambda: {"a": []},
        "not valid utf-8": lambda: Raw('{"a": "한"}'.encode("cp949")),
        "larger than": lambda: Raw(b" " * (17 << 20)),
        "did not finish": lambda: Raw(drip()),
        "within 1 s": lambda: server.closing.wait(),
    }
    server.answer = lambda request: replies[request.json["input"]]()
    dataset_id = dataset_with(workspace, [(name, name, name) for name in replies])
    report = evaluate(
        workspace, dataset_id, connection={"url": server.url, "output": "a.0.b", "timeout_seconds": 1, "retries": 0}
    )
    results = results_of(workspace, report.run.id)
    assert [result.verdict for result in results] == ["passed"] * 3 + ["failed"] * 2 + ["errored"] * 8
    assert all(result.content.input in result.generation.error for result in results[5:])
    assert (report.metrics[0].scored, report.metrics[0].errors, report.metrics[0].mean) == (5, 8, 0.6)


def test_a_temporary_refusal_is_retried_after_the_wait_it_asks_for(workspace, server):
    times = []

    def answer(request):
        times.append(time.monotonic())
        return Raw(status=429, headers={"Retry-After": "1"}) if len(times) == 1 else {"output": "q0"}

    server.answer = answer
    run = evaluate(workspace, echo_set(workspace, 1), connection={"url": server.url}).run
    assert run.passed == 1
    assert times[1] - times[0] >= 0.99
    assert results_of(workspace, run.id)[0].generation.latency_ms < (times[1] - times[0]) * 1000


def test_a_dead_endpoint_pauses_the_run_which_resumes_on_its_own_snapshot(workspace):
    port, dataset_id = free_port(), echo_set(workspace, 30)
    run = evaluate(workspace, dataset_id, connection={"url": f"http://127.0.0.1:{port}", "retries": 0}).run
    assert (run.status, run.done) == (JobStatus.PAUSED, 0)
    assert f"Cannot reach http://127.0.0.1:{port}" in run.message
    edits.edit_case(workspace, dataset_id, cases_of(workspace, dataset_id)[0].id, {"input": "edited"})
    with AppServer(port) as server:
        resume_run(workspace, run.id, Observer())
    assert run_report(workspace, run.id).run.passed == 30
    assert "edited" not in server.questions()


@pytest.mark.parametrize("refusal", [Raw(b"bad key", 401), Raw(b'{"error": {"code": "insufficient_quota"}}', 429)])
def test_a_bad_key_or_spent_quota_pauses_the_run(workspace, server, refusal):
    server.answer = lambda request: refusal if len(server.requests) > 2 else {"output": request.json["input"]}
    run = evaluate(workspace, echo_set(workspace, 50), connection={"url": server.url}, concurrency=1).run
    assert (run.status, run.passed, run.errored, len(server.requests)) == (JobStatus.PAUSED, 2, 0, 3)


def prompt_at(server, **variables):
    variables = {"q": "input", "t": "말투"} | variables
    return {"base_url": f"{server.url}/v1/", "model": "m", "template": "{{q}} in {{t}}", "variables": variables}


def result_of_prompt(workspace, server, reply, **variables):
    server.answer = lambda request: reply
    dataset_id = dataset_with(workspace, [{"input": "a", "expected_output": "yes", "custom.말투": "존댓말"}])
    (result,) = results_of(workspace, evaluate(workspace, dataset_id, prompt=prompt_at(server, **variables)).run.id)
    return result


@pytest.mark.parametrize(("reply", "verdict"), [(chat_reply("yes", "length"), "errored"), (chat_reply(None), "failed")])
def test_a_prompts_reply_that_is_cut_off_errs_and_an_empty_one_fails(workspace, server, reply, verdict):
    assert result_of_prompt(workspace, server, reply).verdict == verdict


def test_a_prompts_reasoning_and_tokens_are_kept_apart_from_its_output(workspace, server):
    result = result_of_prompt(workspace, server, chat_reply("<think>It is no.</think>\nyes"))
    generation = result.generation
    assert result.verdict == "passed"
    assert (generation.reasoning, generation.input_tokens, generation.output_tokens) == ("It is no.", 11, 7)


def test_a_prompt_is_sent_with_its_variables_filled_and_nothing_else(workspace, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    result_of_prompt(workspace, server, chat_reply("yes"))
    (request,) = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.json == {"model": "m", "messages": [{"role": "user", "content": "a in 존댓말"}]}
    assert "Authorization" not in request.headers


def test_a_variable_for_a_field_that_the_dataset_lacks_is_refused(workspace, server):
    with pytest.raises(InvalidInput, match="has no field “tone”"):
        result_of_prompt(workspace, server, chat_reply("yes"), t="tone")


@pytest.mark.parametrize(
    "connection",
    [
        {"headers": {"Authorization": "Bearer ${APP_KEY}"}},
        {"headers": {"Authorization": f"Bearer {SECRET}"}},
        {"headers": {"X-Api-Key": SECRET}},
        {"payload": {"input": "{{golden.input}}", "auth": {"token": SECRET}}},
        {"url": f"?api_key={SECRET}"},
        {"query": {"code": SECRET}},
        {"auth": {"type": "bearer", "token": SECRET}},
    ],
)
def test_a_secret_is_sent_but_reaches_no_file_even_when_echoed(workspace, server, tmp_path, monkeypatch, connection):
    monkeypatch.setenv("APP_KEY", SECRET)
    server.answer = lambda request: (
        Raw(str(request).encode(), 400) if request.json["input"] == "q0" else {"output": str(request)}
    )
    connection = connection | {"url": server.url + connection.get("url", "")}
    run = evaluate(workspace, echo_set(workspace, 2), connection=connection).run
    assert SECRET in unquote(str(server.requests[0]))
    assert "[redacted]" in results_of(workspace, run.id)[1].generation.output
    assert files_holding(tmp_path, SECRET[7:]) == []


def test_a_stored_secret_is_not_sent_to_another_host(workspace, server):
    dataset_id = echo_set(workspace, 1)
    first = evaluate(workspace, dataset_id, connection={"url": server.url, "headers": {"X-Api-Key": SECRET}})
    kept = first.spec.connection.model_dump(exclude_none=True)
    assert evaluate(workspace, dataset_id, connection=kept).run.passed == 1
    with AppServer() as other, pytest.raises(InvalidInput, match="Enter it again"):
        evaluate(workspace, dataset_id, connection=kept | {"url": other.url})
    assert other.requests == []


def test_stored_outputs_are_scored_and_missing_ones_are_not_passes(workspace):
    run = evaluate(
        workspace, dataset_with(workspace, [("1", "a", "a"), ("2", "a", "b"), ("3", "a"), ("4", "", "a")])
    ).run
    assert (run.passed, run.failed, run.unscored, run.pass_rate) == (1, 1, 2, 0.25)


def test_a_dataset_with_no_stored_outputs_needs_a_source(workspace):
    with pytest.raises(InvalidInput, match="no stored outputs"):
        evaluate(workspace, dataset_with(workspace, [("q", "a")], "Bare"))


def test_runs_pair_by_case_and_edited_cases_stay_out(workspace):
    dataset_id = dataset_with(workspace, [(f"q{n}", "a", "a") for n in range(4)])
    ids = [case.id for case in cases_of(workspace, dataset_id)]
    a = evaluate(workspace, dataset_id).run
    delete_cases(workspace, dataset_id, ids[:1])
    edits.edit_case(workspace, dataset_id, ids[1], {"actual_output": "b"})
    edits.edit_case(workspace, dataset_id, ids[2], {"expected_output": "b"})
    edits.add_case(workspace, dataset_id, {"input": "q0", "expected_output": "a", "actual_output": "a"})
    b = evaluate(workspace, dataset_id, metrics=["exact_match", "contains"]).run
    record = comparison_record(compare_runs(workspace, a.id, b.id))
    assert [record[key] for key in ("matched", "edited", "only_a", "only_b", "pass_to_fail", "regressed")] == [
        2,
        1,
        1,
        1,
        1,
        1,
    ]
    assert "not scored alike" in record["headline"]
