"""Short ways to run an experiment, and mock apps and judges for one."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from evaldesk.analysis.result_matrix import VERDICTS, ResultMatrix
from evaldesk.domain.outcomes import Verdict
from evaldesk.services.evaluation.experiments import start_experiment
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.results.leaderboards import rank_experiment
from tests.support.app_server import chat_reply
from tests.support.building import dataset_with

_VERDICT_OF_SIGN = {"1": Verdict.PASSED, "0": Verdict.FAILED, "?": Verdict.UNSURE, "!": Verdict.ERRORED, "-": None}


def matrix_of(*lines):
    """A text for each run, with a sign for each case: 1 passed, 0 failed, ? unsure, ! errored, - not run."""
    signs = np.array([list(line) for line in lines])
    codes = np.zeros(signs.shape, np.int8)
    for sign, verdict in _VERDICT_OF_SIGN.items():
        codes[signs == sign] = VERDICTS.index(verdict)
    return ResultMatrix(
        case_ids=np.tile(np.arange(1, signs.shape[1] + 1), (len(lines), 1)),
        verdict_codes=codes,
        lowest=(signs == "1") * 1.0,
        unsure=(signs == "?") * 1.0,
        highest=(signs != "0") * 1.0,
        unsure_hashes=np.zeros(signs.shape, np.int64),
    )


def experiment(workspace, dataset_id, variants, **keys):
    """Runs one to its end, and gives its id. `keys` are those of an eval file."""
    scoring = {} if "pairwise" in keys else {"metrics": [{"kind": "exact_match"}]}
    spec = resolve_spec(workspace, {"name": "trial", "dataset": "-", "variants": variants, **scoring, **keys})
    # On a thread, because a window test's own loop is running on this one.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(start_experiment, workspace, dataset_id, spec, Observer()).result()


def board_of(workspace, experiment_id):
    return rank_experiment(workspace, experiment_id).board


def answer_sheet(workspace, name="Sheet", **columns):
    """A dataset with a column of outputs for each keyword, whose text has a 1 for each right one."""
    rows = [
        {"input": f"q{n}", "expected_output": "yes"}
        | {f"custom.{column}": "yes" if signs[n] == "1" else f"no, says {column}" for column, signs in columns.items()}
        for n in range(len(next(iter(columns.values()))))
    ]
    return dataset_with(workspace, rows, name)


def columns(*names):
    return [{"output_column": list(names)}]


def bots(server, *percents):
    """Variants for an `echo_set` that are right on the given shares of its cases."""
    server.answer = answer_as_bot
    return [{"name": f"bot{percent}", "connection": {"url": f"{server.url}/{percent}"}} for percent in percents]


def answer_as_bot(request):
    question = request.json["input"]
    is_right = int(question[1:]) % 10 * 10 < int(request.path[1:])
    return {"output": question if is_right else "wrong", "cost": 0.01}


def answers_shown(request):
    """The first and the second answer in a request for a preference."""
    material = request.json["messages"][1]["content"]
    return [
        re.search(rf"<{side}_answer-(\w+)>\n(.*)\n</{side}_answer-\1>", material, re.S)[2]
        for side in ("first", "second")
    ]


def pick(winner):
    return chat_reply(json.dumps({"reason": f"The {winner} is better.", "winner": winner}))


def preferring(word):
    """A judge that picks the answer which holds a word, and else calls it a tie."""

    def answer(request):
        first, second = (word in text for text in answers_shown(request))
        return pick("tie" if first == second else "first" if first else "second")

    return answer
