import pytest

from evaldesk.domain.grades import Label
from evaldesk.domain.reviews import Disagreement, Trust
from evaldesk.services.datasets import edits
from evaldesk.services.results.reports import run_report
from evaldesk.services.results.reviews import review_of, set_label
from evaldesk.services.results.runs import load_in_full
from tests.support.building import dataset_with, evaluate, results_of


def test_labels_belong_to_the_exact_output_and_correct_the_pass_rate(workspace):
    dataset_id = dataset_with(workspace, [(f"q{n}", "a", "a" if n % 4 else "b") for n in range(200)])
    run = evaluate(workspace, dataset_id).run
    sample = review_of(workspace, run.id).sample
    assert sorted(sample) != sample
    assert review_of(workspace, run.id).corrected is None
    for case in (load_in_full(workspace, run.id, case_id) for case_id in sample[:80]):
        set_label(workspace, run, case, Label.PASS if case.case_order % 4 > 1 else Label.FAIL, "note")
    review = review_of(workspace, run.id)
    assert review.corrected.interval[0] < 0.5 < review.corrected.interval[1] < run.pass_rate
    assert (review.agreement.rejected_good, run_report(workspace, run.id).run.ungraded) == (0, run.ungraded)
    edits.edit_case(workspace, dataset_id, sample[30], {"actual_output": "c"})
    assert len(review_of(workspace, evaluate(workspace, dataset_id).run.id).labelled) == 30


@pytest.mark.database("file")
@pytest.mark.parametrize(
    ("label_of_passed", "label_of_failed", "trust", "disagreement"),
    [(Label.PASS, Label.FAIL, Trust.HIGH, None), (Label.FAIL, Label.PASS, Trust.LOW, Disagreement("run", 0, 2))],
)
def test_only_a_review_with_low_trust_speaks_against_a_run(
    workspace, label_of_passed, label_of_failed, trust, disagreement
):
    run = evaluate(workspace, dataset_with(workspace, [("q", "a", "a"), ("r", "a", "b")])).run
    passed, failed = results_of(workspace, run.id)
    set_label(workspace, run, passed, label_of_passed, "")
    set_label(workspace, run, failed, label_of_failed, "")
    assert review_of(workspace, run.id).trust is trust
    assert run_report(workspace, run.id).disagreement == disagreement
