from itertools import count

import pytest

from tests.metrics.scoring import JUDGED_CASE
from tests.support.building import dataset_with, evaluate, results_of
from tests.support.judge import approving, model_at

NEEDED_SETTINGS = {"prompt_alignment": {"instructions": ["Be brief", "Be kind"]}, "g_eval": {"steps": ["Read it"]}}


@pytest.fixture
def judge(workspace, server):
    """Scores one case in a run. The judge gives these replies in turn and repeats the last; with none, it approves."""
    numbers = count()

    def score(kind, *replies, case=JUDGED_CASE, spec=None, **settings):
        waiting = list(replies)

        def next_reply(request):
            return waiting.pop(0) if len(waiting) > 1 else waiting[0]

        server.requests.clear()
        server.answer = next_reply if replies else approving
        dataset_id = dataset_with(workspace, [case], f"Set {next(numbers)}")
        metric = {"kind": kind, **(settings or NEEDED_SETTINGS.get(kind, {}))}
        run = evaluate(workspace, dataset_id, metrics=[metric], judge=model_at(server), **(spec or {})).run
        return results_of(workspace, run.id)[0].repeats[0].scores[0]

    return score
