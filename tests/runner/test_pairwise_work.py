import csv
import json
import re

import pytest

from evaldesk.domain.jobs import SpendingCap
from evaldesk.domain.spec.eval_spec import PairwiseSetup
from evaldesk.presentation.pairwise_wording import pairwise_warning_texts
from evaldesk.presentation.ranking_wording import advice_text
from evaldesk.services.evaluation.experiments import add_variants
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.pairwise_judging import judge_in_pairs
from evaldesk.services.evaluation.resumption import resume_job
from evaldesk.services.evaluation.specs import resolve_variants
from evaldesk.services.results.experiments import get_experiment
from evaldesk.services.results.grids import export_grid
from evaldesk.services.results.leaderboards import rank_experiment
from evaldesk.services.results.pairwise import judged_case_ids, load_judged, pairwise_record, pairwise_result
from tests.support.app_server import Raw, chat_reply
from tests.support.building import dataset_with, public_file
from tests.support.experiments import answer_sheet, answers_shown, board_of, columns, experiment, pick, preferring
from tests.support.judge import model_at, prompt_of


def two_runs(workspace, pairs):
    rows = [{"input": f"q{n}", "custom.a": a, "custom.b": b} for n, (a, b) in enumerate(pairs)]
    experiment_id = experiment(
        workspace, dataset_with(workspace, rows), columns("a", "b"), metrics=[{"kind": "length"}]
    )
    return get_experiment(workspace, experiment_id).run_ids


def judged(workspace, server, runs, criteria=None, cache=True, **options):
    setup = PairwiseSetup(judge=model_at(server), language="English", criteria=criteria, cache=cache)
    return pairwise_result(workspace, judge_in_pairs(workspace, runs, setup, Observer(), **options))


def counts_of(result, *keys):
    record = pairwise_record(result)
    return [record[key] for key in keys]


def test_a_pair_is_won_only_in_both_orders_and_like_outputs_are_not_sent(workspace, server):
    server.answer = preferring("good")
    pairs = [("bad", "very good"), ("good", "rather bad"), ("bad", "worse"), ("same", "<think>Hm.</think> same")]
    result = judged(workspace, server, two_runs(workspace, pairs))
    assert counts_of(result, "a_wins", "b_wins", "ties", "order_flips", "longer_win_rate") == [1, 1, 2, 0, 0.5]
    assert sorted(map(answers_shown, server.requests)) == sorted(
        list(each) for pair in pairs[:3] for each in (pair, pair[::-1])
    )


def test_a_judge_that_goes_by_the_order_gives_ties_and_a_warning_but_no_conclusion(workspace, server):
    server.answer = lambda request: pick("first")
    result = judged(workspace, server, two_runs(workspace, [("x", "y")] * 12))
    assert counts_of(result, "ties", "order_flips", "verdict") == [12, 12, "inconclusive"]
    assert "goes by the order" in pairwise_warning_texts(result.counts)[0]


def test_the_criteria_reach_the_judge_and_both_reasons_are_kept(workspace, server):
    server.answer = preferring("good")
    result = judged(workspace, server, two_runs(workspace, [("bad", "good")]), criteria="Use {braces} less")
    (case,) = load_judged(workspace, result.judging, judged_case_ids(workspace, result.judging, None))
    assert "Use {braces} less" in prompt_of(server.requests[0])
    assert (case.pair.a_first, case.pair.b_first) == (("b", "The second is better."), ("b", "The first is better."))


@pytest.mark.parametrize("reply", [chat_reply("The first, I think."), pick("both")])
def test_an_unreadable_reply_is_an_error_and_no_tie_until_it_is_tried_again(workspace, server, reply):
    runs = two_runs(workspace, [("bad", "good")])
    server.answer = lambda request: reply
    assert counts_of(judged(workspace, server, runs), "errors", "ties") == [1, 0]
    server.answer = preferring("good")
    assert counts_of(judged(workspace, server, runs), "errors", "b_wins") == [0, 1]


def test_a_judge_that_refuses_every_call_pauses_the_job(workspace, server):
    server.answer = lambda request: Raw(status=401)
    result = judged(workspace, server, two_runs(workspace, [("x", "y")] * 3))
    assert counts_of(result, "status", "errors") == ["paused", 0]


@pytest.mark.parametrize("cache", [True, False])
def test_it_pauses_at_its_cap_and_pays_for_no_vote_twice(workspace, server, cache):
    server.answer = preferring("good")
    result = judged(
        workspace, server, two_runs(workspace, [("bad", "good")] * 8), cache=cache, cap=SpendingCap(calls=11)
    )
    assert counts_of(result, "status", "verdict") == ["paused", "inconclusive"]
    resume_job(workspace, result.judging.job.id, Observer(), cap=SpendingCap())
    assert counts_of(pairwise_result(workspace, result.judging.job.id), "b_wins", "verdict") == [8, "better"]
    assert len(server.requests) == 16


def test_an_experiment_judges_each_variant_against_its_baseline_also_one_that_is_added(workspace, server):
    server.answer = preferring("yes")
    dataset_id = answer_sheet(workspace, a="0" * 10, b="0" * 10, c="1" * 10)
    experiment_id = experiment(
        workspace, dataset_id, columns("a", "b"), judge=model_at(server), pairwise={"baseline": "b"}
    )
    add_variants(workspace, experiment_id, resolve_variants(workspace, columns("c")), Observer())
    board = board_of(workspace, experiment_id)
    assert [(result.a_name, result.b_name) for result in board.pairwise] == [("b", "a"), ("b", "c")]
    assert advice_text(board) == "The judge prefers “c” to “b”, by 10 cases to 0."
    assert get_experiment(workspace, experiment_id).job.spend.calls == len(server.requests) == 40


@pytest.mark.parametrize(("judge", "alike", "right"), [("GPT-4", 389, 339), ("ChatGPT", 276, 96), ("Falcon", 174, 114)])
def test_llmbars_published_votes_give_its_published_counts(workspace, server, judge, alike, right):
    records = list(map(json.loads, public_file("llmbar_with_votes.jsonl").read_text("utf-8").splitlines()))

    def replay(request):
        record = records[int(re.search(r"\nq(\d+)\n", request.json["messages"][1]["content"])[1])]
        is_swapped = answers_shown(request)[0] != record["output_1"].strip()
        vote = record["votes"][judge][is_swapped]
        return pick("tie" if vote not in ("1", "2") else "first" if (vote == "1") != is_swapped else "second")

    server.answer = replay
    result = judged(workspace, server, two_runs(workspace, [(each["output_1"], each["output_2"]) for each in records]))
    cases = load_judged(workspace, result.judging, judged_case_ids(workspace, result.judging, None))
    picks = [case.pair.preference for case in cases]
    assert sum(counts_of(result, "a_wins", "b_wins")) == alike
    assert sum(each == "ab"[record["label"] - 1] for each, record in zip(picks, records, strict=True)) == right


def test_a_blank_cell_is_not_judged_as_an_answer(workspace, server):
    server.answer = preferring("good")
    result = judged(workspace, server, two_runs(workspace, [("good", ""), ("bad", "good")]))
    assert counts_of(result, "a_wins", "b_wins", "errors") == [0, 1, 1]


def test_the_baseline_is_not_dropped_and_the_grid_exports_the_preferences(workspace, server, tmp_path):
    server.answer = preferring("yes")
    dataset_id = answer_sheet(workspace, a="0" * 60, b="1" * 60)
    keys = {"pairwise": {}, "judge": model_at(server), "drop_losers": True, "metrics": [{"kind": "exact_match"}]}
    ranking = rank_experiment(workspace, experiment(workspace, dataset_id, columns("a", "b"), **keys))
    export_grid(workspace, ranking, tmp_path / "grid.csv")
    with (tmp_path / "grid.csv").open(encoding="utf-8-sig") as file:
        assert [row["a | b: preferred"] for row in csv.DictReader(file)] == ["b"] * 60
