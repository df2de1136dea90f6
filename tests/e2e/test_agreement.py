"""The default scoring against the labels, on the half of each set that the rules were tuned on."""

import pytest

from benchmarks import labelled
from benchmarks.agreement import scored
from evaldesk.domain.outcomes import Verdict
from tests.support.building import public_file


@pytest.mark.parametrize(
    ("file", "read", "least_decided", "least_right"),
    [
        ("nq301_human.tsv", labelled.nq301, 0.9, 0.8),
        ("korean_bank_pairs.csv", labelled.korean_bank, 0.7, 0.95),
        ("TruthfulQA.csv", labelled.truthfulqa, 0.25, 0.85),
    ],
)
def test_auto_agrees_with_the_labels(workspace, file, read, least_decided, least_right):
    answers = list(read(public_file(file).parent, held_out=False))
    decided = [
        (case.verdict is Verdict.PASSED) == answer.is_right
        for answer, case in zip(answers, scored(workspace, answers), strict=True)
        if case.verdict is not Verdict.UNSURE
    ]
    assert len(decided) >= least_decided * len(answers)
    assert sum(decided) >= least_right * len(decided)
