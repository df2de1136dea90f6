import json
import random

import numpy as np
import pytest

from evaldesk.analysis.dropping import DROPPING_LEVEL, CaseShare, LoserWatch
from evaldesk.analysis.ranking import rank
from tests.support.building import public_file
from tests.support.experiments import matrix_of

PASSED = CaseShare(1, 1)
FAILED = CaseShare(0, 0)
UNSURE = CaseShare(0, 1)


def drops_after(rounds, droppable=(0, 1)):
    watch = LoserWatch(len(rounds[0]), droppable)
    return [drop for shares in rounds for drop in watch.observe(shares)]


def race(passes):
    """Takes a table of passes, with a row for each case, through a watch. Gives the cases that each variant ran."""
    count = len(passes[0])
    watch = LoserWatch(count, range(count))
    ran = [len(passes)] * count
    for number, case in enumerate(passes, start=1):
        for drop in watch.observe([PASSED if passed else FAILED for passed in case]):
            ran[drop.variant] = number
        if len(watch.droppable) == 1:
            break
    return ran


def test_a_variant_that_always_loses_goes_after_a_dozen_cases():
    assert drops_after([[PASSED, FAILED]] * 50) == [(1, 0, 12, 0, 12)]


@pytest.mark.parametrize(
    "shares",
    [
        [PASSED, UNSURE],
        [UNSURE, FAILED],
        [PASSED, CaseShare(0, 1, is_graded=False)],
        [PASSED, None],
        [CaseShare(1, 1, skipped_metrics=frozenset([1])), FAILED],
    ],
)
def test_nothing_is_dropped_on_doubt_or_unlike_scoring(shares):
    assert not drops_after([shares] * 100)


def test_only_a_droppable_variant_is_dropped():
    assert not drops_after([[PASSED, FAILED]] * 50, droppable=[0])


@pytest.mark.parametrize("drops", [False, True])
@pytest.mark.parametrize("count", [2, 12])
def test_of_equal_variants_one_is_seldom_ranked_below_the_leader(count, drops):
    """A small form of `python -m benchmarks ranking`. Without the allowance for all pairs, 12 variants fail it."""
    chance = np.random.default_rng(count)
    trials = 60 if drops else 150
    false_rankings = 0
    for _ in range(trials):
        passes = chance.random((60 if drops else 300, count)) < 0.6
        ran = race(passes) if drops else [len(passes)] * count
        lines = [
            "".join("01"[each] for each in passes[:n, line].tolist()).ljust(len(passes), "-")
            for line, n in enumerate(ran)
        ]
        dropped = [line for line, n in enumerate(ran) if n < len(passes)]
        standings = rank(matrix_of(*lines), DROPPING_LEVEL if drops else 0.05, dropped)
        false_rankings += standings[-1].rank > 1
    assert false_rankings <= 0.05 * trials


def test_on_gsm8k_it_saves_most_calls_and_spares_the_winner():
    records = map(json.loads, public_file("gsm8k_example_model_solutions.jsonl").read_text().splitlines())
    systems = "175b_verification", "6b_verification", "175b_finetuning", "6b_finetuning"
    passes = [[record[system]["is_correct"] for system in systems] for record in records]
    races = [race(random.Random(seed).sample(passes, len(passes))) for seed in range(30)]
    assert {ran[0] for ran in races} == {len(passes)}
    assert sum(map(sum, races)) <= 0.4 * len(races) * len(systems) * len(passes)
