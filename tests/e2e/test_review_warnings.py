"""A review that speaks against a run's verdicts is shown wherever those are."""

from evaldesk.domain.grades import Label
from evaldesk.presentation.review_wording import disagreement_text
from evaldesk.services.datasets import edits
from evaldesk.services.results.exports import export_comparison, export_run
from evaldesk.services.results.reviews import set_label
from tests.support.building import cases_of, dataset_with, evaluate, results_of


def test_a_failed_review_follows_the_run_into_comparisons_and_reports(analyst, workspace, tmp_path):
    dataset_id = dataset_with(
        workspace,
        [
            {"input": f"q{n}", "expected_output": "a", "actual_output": "ab"[n % 2], "custom.kind": "x"}
            for n in range(4)
        ],
    )
    a, b = (evaluate(workspace, dataset_id, name=name).run for name in "ab")
    for case in results_of(workspace, a.id):
        set_label(workspace, a, case, Label.FAIL if case.verdict == "passed" else Label.PASS, "")
    warning = "was reviewed, this way of scoring agreed with a person on only 0% of 4"
    edits.replace_text(
        workspace, dataset_id, [case.id for case in cases_of(workspace, dataset_id)], ["input"], "q", "Q", True
    )
    assert warning in disagreement_text(evaluate(workspace, dataset_id).disagreement)
    assert evaluate(workspace, dataset_id, metrics=["chrf"]).disagreement is None
    page = analyst.open("run", a.id)
    analyst.wait(lambda: warning in page.overview.disagreement.text())
    analyst.open("run", b.id, a.id)
    analyst.wait(lambda: warning in page.compare.warnings.text())
    export_comparison(workspace, a.id, b.id, tmp_path / "both.html")
    export_run(workspace, a.id, tmp_path / "one.html")
    assert all(warning in (tmp_path / name).read_text("utf-8") for name in ("both.html", "one.html"))
    export_run(workspace, a.id, tmp_path / "one.csv")
    assert (tmp_path / "one.csv").read_text("utf-8").splitlines()[1].endswith('"x"')


def test_a_warning_from_another_runs_review_stays_until_this_runs_review_can_tell(analyst, workspace):
    dataset_id = dataset_with(
        workspace, [{"input": f"q{n}", "expected_output": "a", "actual_output": "ab"[n % 2]} for n in range(4)]
    )
    reviewed = evaluate(workspace, dataset_id).run
    for case in results_of(workspace, reviewed.id):
        set_label(workspace, reviewed, case, Label.FAIL if case.verdict == "passed" else Label.PASS, "")
    edits.replace_text(
        workspace, dataset_id, [case.id for case in cases_of(workspace, dataset_id)], ["input"], "q", "Q", True
    )
    page = analyst.open("run", evaluate(workspace, dataset_id).run.id)
    analyst.wait(lambda: page.report and page.report.disagreement)
    analyst.tab(page.tabs, "Review")
    analyst.wait(lambda: page.review.review)
    for case_id in page.review.review.sample:
        analyst.wait(lambda: page.review.case and page.review.case.case_id == case_id)  # noqa: B023
        assert page.report.disagreement
        analyst.click(page.review.buttons[Label.PASS if page.review.case.verdict == "passed" else Label.FAIL])
    analyst.wait(lambda: not page.report.disagreement)
