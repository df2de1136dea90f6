import pytest

from evaldesk.domain.outcomes import Generation, Verdict, verdict_for
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.formats.reading import read_cases
from evaldesk.formats.table import Row, Table
from evaldesk.metrics.registry import scorer_for
from tests.support.building import known_answers

ALLOWED = {
    "passed": [Verdict.PASSED],
    "failed": [Verdict.FAILED],
    "unsure": [Verdict.UNSURE],
    "not passed": [Verdict.FAILED, Verdict.UNSURE],
    "not failed": [Verdict.PASSED, Verdict.UNSURE],
}


@pytest.mark.parametrize(
    "known",
    known_answers("verdicts.jsonl") + known_answers("answers.jsonl"),
    ids=lambda known: f"{known['metric']} {known.get('expected_output')} {known['actual_output']}"[:70],
)
def test_the_verdict_under_default_settings(known):
    cells = {"input": "?"} | {key: value for key, value in known.items() if key not in ("metric", "right")}
    (case,) = read_cases(Table(list(cells), lambda: iter([Row(1, cells)]), 1), {key: key for key in cells})
    scorer = scorer_for(MetricSpec(kind=known["metric"]))
    score = scorer.score(Generation(case.actual_output), case)
    assert verdict_for({0: score}, {0: scorer.threshold}) in ALLOWED[known["right"]], score.reason
