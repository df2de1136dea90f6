"""Measures how often a ranking errs among equal variants, and what dropping saves on GSM8K."""

import json
from pathlib import Path

import numpy as np

from evaldesk.analysis.dropping import DROPPING_LEVEL, CaseShare, LoserWatch
from evaldesk.analysis.ranking import rank
from evaldesk.analysis.result_matrix import VERDICTS, ResultMatrix
from evaldesk.analysis.statistics import SIGNIFICANCE
from evaldesk.domain.outcomes import Verdict

_CASES = 500
_ORDERS = 300
_SHARES = CaseShare(0, 0), CaseShare(1, 1)
_SYSTEMS = "175b_verification", "6b_verification", "175b_finetuning", "6b_finetuning"


def race(passes):
    """The number of cases that each variant runs. `passes` has a row for each case."""
    cases, variants = passes.shape
    watch = LoserWatch(variants, range(variants))
    ran = np.full(variants, cases)
    for number, case in enumerate(passes.tolist(), start=1):
        for drop in watch.observe([_SHARES[passed] for passed in case]):
            ran[drop.variant] = number
        if len(watch.droppable) == 1:
            break
    return ran


def ranks_one_lower(passes, *, drops):
    cases, variants = passes.shape
    ran = race(passes) if drops else np.full(variants, cases)
    was_run = np.arange(cases) < ran[:, None]
    codes = np.where(passes.T, VERDICTS.index(Verdict.PASSED), VERDICTS.index(Verdict.FAILED)) * was_run
    zeros = np.zeros(codes.shape, np.int64)
    shares = passes.T.astype(float)
    matrix = ResultMatrix(zeros, codes.astype(np.int8), shares, zeros * 0.0, shares, zeros)
    standings = rank(matrix, DROPPING_LEVEL if drops else SIGNIFICANCE, np.flatnonzero(ran < cases).tolist())
    return standings[-1].rank > 1


def simulate(trials):
    print(f"| Equal variants, {_CASES} cases | One is ranked lower | With dropping |\n|---|---|---|")
    for variants in range(2, 13):
        chance = np.random.default_rng(variants)
        errors = np.zeros(2)
        for _ in range(trials):
            # Some cases are hard for all variants, and some easy.
            passes = chance.random((_CASES, variants)) < chance.beta(2, 1, (_CASES, 1))
            errors += ranks_one_lower(passes, drops=False), ranks_one_lower(passes, drops=True)
        print(f"| {variants} | {errors[0] / trials:.1%} | {errors[1] / trials:.1%} |", flush=True)


def drop_on_gsm8k(path):
    records = map(json.loads, path.read_text("utf-8").splitlines())
    passes = np.array([[record[system]["is_correct"] for system in _SYSTEMS] for record in records])
    races = np.array([race(np.random.default_rng(seed).permutation(passes)) for seed in range(_ORDERS)])
    savings = 1 - races.sum(axis=1) / passes.size
    winner_dropped = (races[:, 0] < len(passes)).sum()
    print(f"GSM8K in {_ORDERS} orders: {savings.mean():.1%} of the calls saved, and at least {savings.min():.1%}.")
    print(f"The winner was dropped {winner_dropped} times.")


def measure(folder: Path, data: Path, trials: int) -> None:
    drop_on_gsm8k(data / "gsm8k_example_model_solutions.jsonl")
    simulate(trials)
