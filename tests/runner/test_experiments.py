import threading
import time
from collections import Counter

import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.jobs import SpendingCap
from evaldesk.presentation.ranking_wording import advice_text, dropped_texts
from evaldesk.services.datasets import edits, erasure
from evaldesk.services.evaluation.experiments import add_variants, rescore_experiment
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.resumption import resume_job
from evaldesk.services.evaluation.specs import resolve_variants
from evaldesk.services.results.comparisons import compare_runs
from evaldesk.services.results.experiments import get_experiment, list_experiments
from evaldesk.services.results.runs import delete_run
from tests.support.app_server import Raw, chat_reply
from tests.support.building import cases_of, dataset_with, echo_set, spec_with
from tests.support.experiments import answer_as_bot, answer_sheet, board_of, bots, columns, experiment
from tests.support.judge import approving, model_at


def calls_by_bot(server):
    return Counter(request.path for request in server.requests)


def states(workspace, experiment_id):
    return [(run.status, run.done) for run in board_of(workspace, experiment_id).runs]


def priced_models(server, **prices):
    server.answer = lambda request: chat_reply(request.json["messages"][0]["content"])
    prompt = {"base_url": server.url, "template": "{{q}}", "variables": {"q": "input"}}
    return [
        {"prompt": prompt | {"model": name, "input_price": price, "output_price": price}}
        for name, price in prices.items()
    ]


def test_each_variant_is_a_run_with_its_own_calls_and_the_experiment_has_their_sum(workspace, server):
    experiment_id = experiment(workspace, echo_set(workspace, 20), bots(server, 50, 100), repeats=2)
    runs = board_of(workspace, experiment_id).runs
    job = get_experiment(workspace, experiment_id).job
    assert [(run.name, run.passed, run.job.spend.calls) for run in runs] == [("bot50", 10, 40), ("bot100", 20, 40)]
    assert (job.status, job.done, job.total, job.spend.calls) == ("completed", 40, 40, 80)


def test_the_limit_on_calls_at_once_holds_across_variants_and_repeats(workspace, server):
    variants = bots(server, 10, 20, 30)
    counting = threading.Lock()
    at_once = [0]

    def answer(request):
        for step in (1, -1):
            with counting:
                at_once.append(at_once[-1] + step)
            time.sleep(0.01 if step > 0 else 0)
        return answer_as_bot(request)

    server.answer = answer
    experiment(workspace, echo_set(workspace, 6), variants, concurrency=3, repeats=2)
    assert max(at_once) == 3


def test_variants_on_one_server_share_its_rate_limit(workspace, server):
    variants = priced_models(server, a=1, b=1, c=1)
    variants[0]["prompt"]["requests_per_minute"] = 1800
    started = time.monotonic()
    experiment(workspace, echo_set(workspace, 4), variants)
    assert time.monotonic() - started >= 11 / 30


def test_one_cap_pauses_all_variants_at_about_the_same_case_and_resuming_repeats_no_call(workspace, server):
    experiment_id = experiment(workspace, echo_set(workspace, 20), bots(server, 50, 100), spending_cap={"calls": 16})
    assert states(workspace, experiment_id) == [("paused", 8), ("paused", 8)]
    assert advice_text(board_of(workspace, experiment_id)).startswith("Cannot tell yet")
    resume_job(workspace, experiment_id, Observer(), cap=SpendingCap())
    assert calls_by_bot(server) == {"/50": 20, "/100": 20}


def test_resuming_one_variant_does_not_get_round_the_cap(workspace, server):
    experiment_id = experiment(workspace, echo_set(workspace, 20), bots(server, 50, 100), spending_cap={"calls": 16})
    resume_job(workspace, get_experiment(workspace, experiment_id).run_ids[0], Observer())
    assert len(server.requests) == 16


def test_a_cheap_variant_does_not_let_a_dear_one_far_past_a_cap_on_cost(workspace, server):
    variants = priced_models(server, cheap=1, dear=1_000_000)
    experiment_id = experiment(workspace, echo_set(workspace, 40), variants, spending_cap={"cost": 40})
    assert 40 <= get_experiment(workspace, experiment_id).job.spend.cost <= 40 + 18.01


def test_a_variant_whose_calls_fail_pauses_alone_and_is_named(workspace, server):
    variants = bots(server, 50, 100)
    server.answer = lambda request: Raw(status=401) if request.path == "/50" else answer_as_bot(request)
    experiment_id = experiment(workspace, echo_set(workspace, 30), variants)
    job = get_experiment(workspace, experiment_id).job
    assert states(workspace, experiment_id) == [("paused", 0), ("completed", 30)]
    assert (job.status, job.message[:6]) == ("paused", "bot50:")
    server.answer = answer_as_bot
    resume_job(workspace, experiment_id, Observer())
    assert states(workspace, experiment_id) == [("completed", 30)] * 2


def test_deleting_the_variant_that_held_it_up_completes_the_experiment(workspace, server):
    variants = bots(server, 50, 100, 70)
    server.answer = lambda request: Raw(status=401) if request.path == "/50" else answer_as_bot(request)
    experiment_id = experiment(workspace, echo_set(workspace, 12), variants)
    delete_run(workspace, get_experiment(workspace, experiment_id).run_ids[0])
    job = get_experiment(workspace, experiment_id).job
    assert (job.status, job.done, job.total) == ("completed", 24, 24)


def test_retrying_calls_only_for_the_errors(workspace, server):
    variants = bots(server, 50, 100)
    server.answer = lambda request: {} if request.json["input"] == "q3" else answer_as_bot(request)
    experiment_id = experiment(workspace, echo_set(workspace, 6), variants)
    server.answer = answer_as_bot
    server.requests.clear()
    resume_job(workspace, experiment_id, Observer(), retry_errors=True)
    assert server.questions() == ["q3", "q3"]
    assert [run.errored for run in board_of(workspace, experiment_id).runs] == [0, 0]


def test_an_output_that_two_variants_share_is_judged_once(workspace, server):
    server.answer = approving
    dataset_id = answer_sheet(workspace, a="1110", b="1110")
    experiment(workspace, dataset_id, columns("a", "b"), metrics=[{"kind": "correctness"}], judge=model_at(server))
    assert len(server.requests) == 3 + 2


def test_a_clear_loser_is_dropped_says_why_and_can_be_finished(workspace, server):
    experiment_id = experiment(
        workspace, echo_set(workspace, 100), bots(server, 90, 10), drop_losers=True, concurrency=2
    )
    board = board_of(workspace, experiment_id)
    winner, loser = board.runs
    job = get_experiment(workspace, experiment_id).job
    assert (winner.done, loser.status, calls_by_bot(server)["/10"]) == (100, "dropped", loser.done)
    assert loser.done < 40
    assert (job.status, job.done) == ("completed", job.total)
    assert "and “bot90” had passed" in dropped_texts(board)[0]
    assert [(standing.rank, standing.cases) for standing in board.standings] == [(1, 100), (2, loser.done)]

    resume_job(workspace, experiment_id, Observer())
    assert calls_by_bot(server)["/10"] == loser.done
    resume_job(workspace, loser.id, Observer())
    assert calls_by_bot(server) == {"/90": 100, "/10": 100}
    assert states(workspace, experiment_id) == [("completed", 100)] * 2


def test_a_dropped_variant_is_compared_on_the_cases_that_it_ran_and_passes_no_gate(workspace):
    dataset_id = answer_sheet(workspace, a="0" * 60, b="1" * 60)
    loser, winner = get_experiment(
        workspace, experiment(workspace, dataset_id, columns("a", "b"), drop_losers=True)
    ).run_ids
    comparison = compare_runs(workspace, loser, winner)
    assert (comparison.result.conclusion, comparison.result.matched < 20) == ("better", True)
    assert comparison.gate_failure(on_regression=False, on_worse=True) == "unfinished"


def test_a_variant_that_is_weak_only_at_the_first_cases_is_not_dropped(workspace):
    dataset_id = answer_sheet(workspace, early="1" * 40 + "0" * 60, late="0" * 40 + "1" * 60)
    experiment_id = experiment(workspace, dataset_id, columns("early", "late"), drop_losers=True)
    assert states(workspace, experiment_id)[1] == ("completed", 100)


def test_a_pause_does_not_change_when_a_loser_is_dropped(workspace, server):
    dataset_id = echo_set(workspace, 80)
    keys = {"drop_losers": True, "concurrency": 1}
    whole = experiment(workspace, dataset_id, bots(server, 90, 30), **keys)
    paused = experiment(workspace, dataset_id, bots(server, 90, 30), spending_cap={"calls": 21}, **keys)
    resume_job(workspace, paused, Observer(), cap=SpendingCap())
    assert dropped_texts(board_of(workspace, paused)) == dropped_texts(board_of(workspace, whole)) != []


def test_an_added_variant_is_the_only_one_called_and_meets_the_cases_as_the_others_did(workspace, server):
    dataset_id = echo_set(workspace, 30)
    experiment_id = experiment(workspace, dataset_id, bots(server, 20, 50), cases={"sample": 10})
    asked = set(server.questions())
    for case in cases_of(workspace, dataset_id):
        edits.edit_case(workspace, dataset_id, case.id, {"input": "q999"})
    server.requests.clear()
    add_variants(workspace, experiment_id, resolve_variants(workspace, bots(server, 100)), Observer())
    board = board_of(workspace, experiment_id)
    assert (calls_by_bot(server), set(server.questions())) == ({"/100": 10}, asked)
    assert (board.cases, board.runs[board.standings[0].position].name) == (10, "bot100")


def test_an_added_loser_is_dropped_against_the_results_that_are_there(workspace):
    dataset_id = answer_sheet(workspace, a="1" * 100, b="1" * 99 + "0", c="0" * 100)
    experiment_id = experiment(workspace, dataset_id, columns("a", "b"), drop_losers=True)
    add_variants(workspace, experiment_id, resolve_variants(workspace, columns("c")), Observer())
    status, done = states(workspace, experiment_id)[2]
    assert (status, done < 30) == ("dropped", True)


def test_a_column_that_was_filled_in_later_can_be_added(workspace):
    dataset_id = answer_sheet(workspace, a="10", b="00")
    experiment_id = experiment(workspace, dataset_id, columns("a", "b"))
    for case in cases_of(workspace, dataset_id):
        edits.edit_case(workspace, dataset_id, case.id, {"custom.c": "yes"})
    add_variants(workspace, experiment_id, resolve_variants(workspace, columns("c")), Observer())
    assert [standing.pass_rate for standing in board_of(workspace, experiment_id).standings] == [1, 0.5, 0]


def test_rescoring_calls_no_app_and_keeps_what_the_outputs_cost(workspace, server):
    experiment_id = experiment(workspace, echo_set(workspace, 100), priced_models(server, dear=5, cheap=1))
    rescored = rescore_experiment(workspace, experiment_id, spec_with("again", ["contains"]), Observer())
    assert len(server.requests) == 200
    expected = "Ship “cheap”: as good as “dear” within 3 points, at a fifth of the cost."
    assert [advice_text(board_of(workspace, each)) for each in (experiment_id, rescored)] == [expected] * 2


def test_the_datasets_tool_calls_are_not_credited_to_a_column_of_outputs(workspace):
    tools = [{"name": "search"}]
    row = {"input": "q", "actual_output": "a", "custom.other": "b", "tools_called": tools, "expected_tools": tools}
    variants = columns("actual_output", "other")
    experiment_id = experiment(
        workspace, dataset_with(workspace, [row]), variants, metrics=[{"kind": "tool_correctness"}]
    )
    assert [run.passed for run in board_of(workspace, experiment_id).runs] == [1, 0]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a"], "two variants or more"),
        (["a", "nope"], "no field “nope”"),
        (["a", "expected_output"], "part of the case"),
    ],
)
def test_a_refused_experiment_leaves_nothing_behind(workspace, names, message):
    with pytest.raises(InvalidInput, match=message):
        experiment(workspace, answer_sheet(workspace, a="1"), columns(*names))
    assert not list_experiments(workspace)


def test_a_purged_case_is_sent_neither_on_resuming_nor_for_an_added_variant(workspace, server):
    dataset_id = echo_set(workspace, 10)
    first, second, third = bots(server, 100, 50, 90)
    experiment_id = experiment(workspace, dataset_id, [first, second], spending_cap={"calls": 2})
    erasure.delete_cases(workspace, dataset_id, [cases_of(workspace, dataset_id)[-1].id], purge=True)
    resume_job(workspace, experiment_id, Observer(), cap=SpendingCap())
    add_variants(workspace, experiment_id, resolve_variants(workspace, [third]), Observer())
    assert Counter(request.json["input"] for request in server.requests) == {f"q{n}": 3 for n in range(9)}
    assert board_of(workspace, experiment_id).cases == 9


def test_a_paused_experiment_is_not_rescored_as_if_it_were_whole(workspace, server):
    experiment_id = experiment(workspace, echo_set(workspace, 5), bots(server, 100, 50), spending_cap={"calls": 4})
    with pytest.raises(InvalidInput, match="Resume the experiment first"):
        rescore_experiment(workspace, experiment_id, spec_with(), Observer())
