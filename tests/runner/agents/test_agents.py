import random
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import trustme

from evaldesk.domain.errors import Conflict, InvalidInput
from evaldesk.domain.jobs import JobStatus
from evaldesk.presentation.wording import early_ending_text
from evaldesk.services.evaluation import result_receiver
from evaldesk.services.evaluation.job_process import launch_resume, launch_run
from evaldesk.services.results.comparisons import compare_runs
from evaldesk.services.results.exports import export_run
from evaldesk.services.results.runs import list_runs
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.jobs import request_end
from tests.support.app_server import AppServer, Raw
from tests.support.building import dataset_with, echo_set, evaluate, files_holding, results_of, spec_with, wait_for
from tests.support.experiments import board_of, experiment


class Agent:
    def __init__(self, workspace, server):
        self.workspace, self.server = workspace, server
        self.key = result_receiver.rotate_key(workspace)
        self.client = httpx.Client(trust_env=False, timeout=20)
        server.answer = lambda request: Raw(status=202)

    def connection(self, **settings):
        return {"url": self.server.url, "async_responses": True, **settings}

    def tickets(self, count):
        wait_for(lambda: len(self.server.requests) >= count, 60)
        return {request.json["input"]: request.json["confident"]["testCaseId"] for request in self.server.requests}

    def post(self, ticket, header="CONFIDENT_API_KEY", key=None, **request):
        url = result_receiver.callback_url(result_receiver.receiver_settings(self.workspace)).format(testCaseId=ticket)
        return self.client.post(url, headers={header: key or self.key}, **request)

    def answer(self, ticket, output, **fields):
        return self.post(ticket, json={"actualOutput": output, **fields})


@pytest.fixture
def agent(workspace, server):
    made = Agent(workspace, server)
    with made.client:
        yield made
    for run in list_runs(workspace):
        request_end(workspace, run.id, JobStatus.CANCELLED)


def test_an_agent_is_a_variant_like_any_other(workspace, agent):
    dataset_id = dataset_with(workspace, [(f"q{n}", "yes", "no") for n in range(2)])
    variants = [{"connection": agent.connection()}, {"output_column": "actual_output"}]
    with ThreadPoolExecutor(1) as thread:
        going = thread.submit(experiment, workspace, dataset_id, variants)
        for ticket in agent.tickets(2).values():
            agent.answer(ticket, "yes")
    assert [run.passed for run in board_of(workspace, going.result()).runs] == [2, 0]


def latest(workspace):
    return list_runs(workspace)[0]


@pytest.fixture
def tickets(workspace, agent):
    """Of a run that waits for its two results."""
    cases = [{"input": question, "expected_output": question, "expected_tools": [{"name": "a"}]} for question in "xy"]
    spec = spec_with(metrics=["contains", "tool_correctness"], connection=agent.connection())
    with result_receiver.receiver_host(workspace):
        launch_run(workspace, dataset_with(workspace, cases), spec)
        yield agent.tickets(2)


def test_a_bad_post_gets_the_status_for_its_mistake(agent, tickets):
    ticket = tickets["x"]
    refusals = [
        agent.post(ticket, key="wrong", json={"actualOutput": "x"}),
        agent.post(ticket, json={"retrievalContext": []}),
        agent.post(ticket, content=b"[" * 100_000),
        agent.answer(ticket, "x", toolsCalled=[{}]),
        agent.answer(ticket, " " * 2**24),
        agent.answer("0" * 32, "x"),
    ]
    assert [reply.status_code for reply in refusals] == [401, 400, 400, 400, 413, 410]
    assert all(reply.json()["success"] is False for reply in refusals)


@pytest.mark.both
def test_the_first_result_for_a_case_counts_until_the_run_ends(workspace, agent, tickets):
    first = agent.answer(tickets["x"], "x", toolsCalled=[{"name": "b"}], expectedTools=[{"name": "b"}])
    assert first.json() == {"success": True, "data": {"testCaseId": tickets["x"], "status": "accepted"}}
    second = agent.post(tickets["x"], header="CONFIDENT-API-KEY", json={"actualOutput": "no"})
    assert second.json()["data"]["status"] == "already_received"
    wait_for(lambda: latest(workspace).passed == 1 and "post 1 result" in latest(workspace).message)
    agent.answer(tickets["y"], "y", toolsCalled=[])
    wait_for(lambda: latest(workspace).status == "completed")
    assert agent.answer(tickets["y"], "y").status_code == 409
    assert [case.verdict for case in results_of(workspace, latest(workspace).id)] == ["passed", "failed"]


def test_a_new_key_ends_the_old_one_which_reached_no_file(workspace, agent, tickets, tmp_path):
    old_key = agent.key
    agent.answer(tickets["x"], f"x {old_key}")
    agent.key = result_receiver.rotate_key(workspace)
    assert agent.post(tickets["y"], key=old_key, json={"actualOutput": "y"}).status_code == 401
    assert agent.answer(tickets["y"], "y").status_code == 200
    wait_for(lambda: latest(workspace).status == "completed")
    assert files_holding(tmp_path, old_key) == []


@pytest.mark.both
def test_missing_results_become_errors_and_their_ids_stay_gone(workspace, agent):
    with result_receiver.receiver_host(workspace):
        run = evaluate(workspace, echo_set(workspace, 2), connection=agent.connection(result_window_seconds=0.5)).run
        assert (run.status, run.errored) == ("completed", 2)
        expired = agent.tickets(2)["q0"]
        assert agent.answer(expired, "q0").status_code == 410
        agent.server.answer = lambda request: agent.answer(request.json["testCaseId"], request.json["input"]) and Raw()
        launch_resume(workspace, run.id, True)
        wait_for(lambda: latest(workspace).passed == 2)
        assert agent.answer(expired, "q0").status_code == 410


def test_a_request_is_sent_again_only_if_it_was_refused(workspace, agent):
    def answer(request):
        question, asked = request.json["input"], agent.server.questions()
        if question == "refused" or (question == "busy" and asked.count("busy") == 1):
            return Raw(b"no", 400 if question == "refused" else 503)
        agent.answer(request.json["testCaseId"], question)
        if question == "silent":
            agent.server.closing.wait()
        return Raw() if question != "dropped" else 1 / 0

    agent.server.answer = answer
    questions = ["early", "silent", "dropped", "busy", "refused"]
    run = evaluate(workspace, dataset_with(workspace, [(q, q) for q in questions]), connection=agent.connection()).run
    assert [case.verdict for case in results_of(workspace, run.id)] == ["passed"] * 4 + ["errored"]
    assert sorted(agent.server.questions()) == sorted([*questions, "busy"])


def test_2000_results_out_of_order_with_repeats_across_a_restart_are_each_scored_once(workspace, agent, cli, tmp_path):
    echo_set(workspace, 2000)
    (tmp_path / "e.toml").write_text(
        f'dataset = "Set"\n[connection]\nurl = "{agent.server.url}"\nasync_responses = true\n[[metrics]]\nkind = '
        '"exact_match"'
    )

    def post_all(batch):
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda entry: agent.answer(entry[1], entry[0]).json()["data"]["status"], batch))

    with cli.start("run", "e.toml") as process:
        tickets = list(agent.tickets(2000).items())
        random.Random(0).shuffle(tickets)
        statuses = post_all(tickets[:700] + tickets[:100])
        process.kill()
    with cli.start("serve") as process:
        process.stderr.readline()
        statuses += post_all(tickets[600:1400])
        process.terminate()
    with cli.start("resume", "e") as process:
        process.stderr.readline()
        statuses += post_all(tickets[1300:1999]) + post_all(tickets[1999:])
    (run,) = cli.json("runs")
    assert (statuses.count("accepted"), run["passed"], run["metrics"]["exact_match"]["scored"]) == (2000, 2000, 2000)
    assert len(agent.server.requests) == 2000


def test_two_runs_at_once_and_the_second_outlives_the_first(workspace, agent):
    for name in "ab":
        launch_run(
            workspace, dataset_with(workspace, [(name, name)], name), spec_with(name, connection=agent.connection())
        )
    for position, name in ((1, "a"), (0, "b")):
        assert agent.answer(agent.tickets(2)[name], name).status_code == 200
        wait_for(lambda: list_runs(workspace)[position].status == "completed")  # noqa: B023


def test_nothing_is_dispatched_unless_this_workspaces_receiver_answers(workspace, agent, tmp_path, monkeypatch):
    dataset_id, other = echo_set(workspace, 1), Workspace(tmp_path / "other.evaldesk")
    with pytest.raises(InvalidInput, match="no key yet"):
        evaluate(other, echo_set(other, 1), connection=agent.connection())
    port = result_receiver.receiver_settings(workspace).port
    with AppServer(port), pytest.raises(Conflict, match="Another program"):
        evaluate(workspace, dataset_id, connection=agent.connection())
    monkeypatch.setenv("EVALDESK_RECEIVER_PORT", str(port))
    monkeypatch.setenv("EVALDESK_API_KEY", "one-key-for-both")
    with result_receiver.receiver_host(other) as host, pytest.raises(Conflict, match="Another program"):
        host.require_answering()
        evaluate(workspace, dataset_id, connection=agent.connection())
    assert (agent.server.requests, list_runs(workspace)) == ([], [])
    other.close()


def test_the_receiver_can_use_tls(workspace, agent, tmp_path):
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "tls.pem")
    result_receiver.change_settings(workspace, {"certificate_file": str(tmp_path / "tls.pem")})
    context = httpx.create_ssl_context()
    authority.configure_trust(context)
    with httpx.Client(verify=context, trust_env=False) as agent.client:
        agent.server.answer = lambda request: agent.answer(request.json["testCaseId"], "q0") and Raw()
        assert evaluate(workspace, echo_set(workspace, 1), connection=agent.connection()).run.passed == 1


def test_a_receiver_that_lacks_the_runs_key_still_removes_it(workspace, agent, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_KEY", "SEKRETagent777")
    connection = agent.connection(headers={"Authorization": "Bearer ${AGENT_KEY}"})
    run_id = launch_run(workspace, echo_set(workspace, 2), spec_with(connection=connection))
    tickets = agent.tickets(2)
    request_end(workspace, run_id, JobStatus.PAUSED)
    wait_for(lambda: latest(workspace).status is JobStatus.PAUSED)
    assert latest(workspace).awaited == 2
    monkeypatch.delenv("AGENT_KEY")
    with result_receiver.receiver_host(workspace) as host:
        host.require_answering()
        assert agent.answer(tickets["q0"], "echo key=SEKRETagent777.").status_code == 200
    assert results_of(workspace, run_id)[0].generation.output == "echo key=[redacted]."
    assert not files_holding(tmp_path, "SEKRETagent777")


def test_a_gateway_timeout_is_no_refusal(workspace, agent, server):
    server.answer = lambda request: Raw(status=504)
    launch_run(workspace, echo_set(workspace, 1), spec_with(connection=agent.connection()))
    wait_for(lambda: latest(workspace).awaited)
    assert agent.answer(agent.tickets(1)["q0"], "q0").status_code == 200
    wait_for(lambda: latest(workspace).status is JobStatus.COMPLETED)
    assert (latest(workspace).passed, len(server.requests)) == (1, 1)


@pytest.mark.both
def test_a_refused_post_is_named_while_waiting_and_in_the_error(workspace, agent):
    run_id = launch_run(
        workspace, echo_set(workspace, 1), spec_with(connection=agent.connection(result_window_seconds=3))
    )
    assert agent.post(agent.tickets(1)["q0"], key="mistyped", json={"actualOutput": "q0"}).status_code == 401
    wait_for(lambda: "refused: HTTP 401" in latest(workspace).message)
    assert latest(workspace).awaited == 1
    assert latest(workspace).seconds_left is None
    wait_for(lambda: latest(workspace).status == "completed")
    assert "refused: HTTP 401" in results_of(workspace, run_id)[0].generation.error


@pytest.mark.both
def test_a_result_for_a_stopped_run_is_kept_for_resuming(workspace, agent):
    with result_receiver.receiver_host(workspace):
        run_id = launch_run(workspace, echo_set(workspace, 1), spec_with(connection=agent.connection()))
        wait_for(lambda: latest(workspace).awaited)
        request_end(workspace, run_id, JobStatus.CANCELLED)
        wait_for(lambda: not latest(workspace).is_active)
        assert agent.answer(agent.tickets(1)["q0"], "q0").status_code == 409
        assert "1 more has its result" in early_ending_text(latest(workspace))
        launch_resume(workspace, run_id)
        wait_for(lambda: latest(workspace).passed == 1)
    assert agent.server.questions() == ["q0"]


@pytest.mark.both
@pytest.mark.parametrize(("missing", "ending"), [("resend", (2, 0)), ("give-up", (1, 1))])
def test_missing_results_need_not_be_waited_for(workspace, agent, cli, missing, ending):
    with result_receiver.receiver_host(workspace):
        run_id = launch_run(workspace, echo_set(workspace, 2), spec_with(connection=agent.connection()))
        tickets = agent.tickets(2)
        agent.answer(tickets["q0"], "q0")
        wait_for(lambda: latest(workspace).passed == latest(workspace).awaited == 1)
        request_end(workspace, run_id, JobStatus.PAUSED)
        wait_for(lambda: not latest(workspace).is_active)
        agent.server.answer = lambda request: agent.answer(request.json["testCaseId"], request.json["input"]) and Raw()
        ended = cli.json("resume", "run", "--missing", missing)
        assert (ended["passed"], ended["errored"]) == ending
        assert agent.server.questions()[2:] == ["q1"] * (missing == "resend")
        assert agent.answer(tickets["q1"], "late").status_code == 410


def test_an_agent_that_posts_its_own_reference_has_edited_the_case(workspace, agent, tmp_path):
    dataset_id, runs = dataset_with(workspace, [("q", "right")]), []
    with result_receiver.receiver_host(workspace):
        for fields in ({}, {"expectedOutput": "wrong"}):
            agent.server.requests.clear()
            runs.append(launch_run(workspace, dataset_id, spec_with(connection=agent.connection())))
            agent.answer(agent.tickets(1)["q"], "wrong", **fields)
            wait_for(lambda: not latest(workspace).is_active)
    result = compare_runs(workspace, *runs).result
    assert (latest(workspace).passed, result.matched, result.fail_to_pass) == (1, 0, 0)
    export_run(workspace, runs[1], tmp_path / "run.csv")
    assert "right" not in (tmp_path / "run.csv").read_text("utf-8-sig")


def test_time_with_no_receiver_is_not_the_agents_latency(workspace, agent):
    spec = spec_with(metrics=["latency"], connection=agent.connection())
    run_id = launch_run(workspace, echo_set(workspace, 2), spec)
    tickets = agent.tickets(2)
    wait_for(lambda: latest(workspace).awaited == 2)
    agent.answer(tickets["q0"], "a")
    request_end(workspace, run_id, JobStatus.PAUSED)
    wait_for(lambda: not latest(workspace).is_active and not is_listening(workspace))
    launch_resume(workspace, run_id)
    agent.answer(tickets["q1"], "a")
    wait_for(lambda: not latest(workspace).is_active)
    assert [case.generation.latency_ms is None for case in results_of(workspace, run_id)] == [False, True]
    assert results_of(workspace, run_id)[1].verdict == "unsure"


def is_listening(workspace):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", result_receiver.receiver_settings(workspace).port)) == 0


def test_at_the_cap_the_run_pauses_only_when_the_results_of_what_was_sent_are_in(workspace, agent):
    launch_run(workspace, echo_set(workspace, 5), spec_with(connection=agent.connection(), spending_cap={"calls": 2}))
    tickets = agent.tickets(2)
    wait_for(lambda: latest(workspace).awaited == 2)
    for question, ticket in tickets.items():
        assert latest(workspace).is_active
        agent.answer(ticket, question, tokenCost=0.5)
    wait_for(lambda: latest(workspace).job.is_held_by_cap)
    assert (latest(workspace).passed, latest(workspace).job.spend.cost, len(agent.server.requests)) == (2, 1, 2)


def test_a_cap_on_an_agents_cost_is_refused(workspace, agent):
    with pytest.raises(InvalidInput, match="Cap the calls instead"):
        evaluate(workspace, echo_set(workspace, 1), connection=agent.connection(), spending_cap={"cost": 1})
