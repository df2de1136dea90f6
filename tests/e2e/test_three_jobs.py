"""The turns that a new user takes in curating, in judging a RAG app, and in evaluating an async agent."""

import pytest
from PySide6.QtCore import Qt

from evaldesk.domain.items import ItemKind
from evaldesk.domain.reviews import Label
from evaldesk.domain.runs import RunStatus
from evaldesk.presentation.review_wording import disagreement_text
from evaldesk.services.datasets import edits
from evaldesk.services.datasets.catalog import find_dataset
from evaldesk.services.evaluation import result_receiver
from evaldesk.services.evaluation.dry_run import try_cases
from evaldesk.services.evaluation.job_process import launch_run
from evaldesk.services.evaluation.run_plan import project
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.library import prompts
from evaldesk.services.library.items import save_item
from evaldesk.services.results.exports import export_comparison, export_run
from evaldesk.services.results.reviews import set_label
from evaldesk.services.results.runs import list_runs
from evaldesk.services.workspace.jobs import request_end
from evaldesk.ui.dataset.bulk_dialogs import DeleteDialog
from evaldesk.ui.library.copy_dialog import CopyDialog
from evaldesk.ui.widgets.dialogs import Question
from evaldesk.ui.wizard.wizard import Wizard
from tests.support.app_server import Raw, chat_reply
from tests.support.building import cases_of, dataset_with, echo_set, evaluate, pairs_of, results_of, spec_with
from tests.support.judge import approving, model_at, verdicts


def choose_way(page, text):
    menu = page.check.resolve.menu()
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == text).trigger()


def test_findings_are_resolved_from_their_own_list(analyst, workspace):
    rows = [
        ("환불은?", "7일"),
        ("환불은?", "14일"),
        *({"input": "배송은?", "expected_output": "내일", "custom.label": n} for n in "01"),
    ]
    dataset_id = dataset_with(workspace, rows)
    page = analyst.open_dataset(dataset_id)
    analyst.command("check")
    analyst.wait(
        lambda: analyst.column(page.check.table, "Text") == ["환불은?  →  14일  ≠  7일", "label: 1  ≠  0  ·  배송은?"]
    )
    analyst.cell(page.check.table, 0, 0)
    analyst.wait(page.check.resolve.isVisible)
    choose_way(page, "Use the Answer of Case 0 for Both")
    analyst.wait(lambda: analyst.column(page.check.table, "Finding") == ["Same question and answer"] * 2)
    analyst.cell(page.check.table, 0, 0)
    analyst.key(page.check.table, Qt.Key.Key_Delete)
    dialog = analyst.dialog(DeleteDialog)
    assert dialog.cases.text() == "#1  환불은?  →  7일"
    analyst.press("Delete", dialog)
    analyst.wait(
        lambda: pairs_of(workspace, dataset_id) == [("환불은?", "7일"), ("배송은?", "내일"), ("배송은?", "내일")]
    )
    analyst.wait(lambda: "Deleted" in page.notice.text())
    analyst.command("undo")
    analyst.wait(lambda: "cannot be undone" in page.notice.text())


def test_findings_are_filtered_by_kind_and_dismissal(analyst, workspace):
    page = analyst.open_dataset(dataset_with(workspace, [("010-1234-5678",), ("q", "a"), ("q", "b")]))
    analyst.command("check")
    analyst.choose(page.check.kinds, "Phone")
    analyst.wait(lambda: analyst.column(page.check.table, "#") == ["0"])
    analyst.click(page.check.dismissed)
    analyst.wait(lambda: analyst.column(page.check.table, "#") == [])


def test_the_editor_follows_the_findings_after_a_dismissal(analyst, workspace):
    page = analyst.open_dataset(dataset_with(workspace, [("plain",), ("010-1234-5678",), ("010-8765-4321",)]))
    analyst.command("check")
    analyst.cell(page.check.table, 0, 0)
    analyst.wait(lambda: page.editor.case.case_order == 1)
    analyst.click(page.check.dismiss)
    analyst.wait(lambda: page.editor.case.case_order == 2)


def test_selected_cases_become_a_dataset(analyst, workspace):
    page = analyst.open_dataset(echo_set(workspace, 5))
    analyst.cell(page.table, 3, 1)
    analyst.command("copy_cases")
    analyst.press("Copy", analyst.dialog(CopyDialog))
    analyst.wait(lambda: "Copied 1" in page.notice.text())
    assert pairs_of(workspace, find_dataset(workspace, "Set (2)").id) == [("q3", "q3")]


def test_a_prompt_is_evaluated_from_the_studio_and_a_hasty_click_counts(analyst, workspace, server):
    server.answer = lambda request: chat_reply("q1")
    echo_set(workspace, 9)
    model = save_item(workspace, ItemKind.MODEL, "Model", model_at(server))
    prompts.save_version(workspace, "Bot", {"template": "{{question}}", "saved_model": model.uuid})
    analyst.open("prompts")
    analyst.press("Evaluate")
    wizard = analyst.dialog(Wizard)
    for step in (wizard.source, wizard.review):
        analyst.click(wizard.confirm)
        analyst.wait(step.isVisible)
    analyst.wait(wizard.confirm.isEnabled)
    analyst.choose(wizard.review.scope, "A random sample")
    wizard.review.size_box.setValue(4)
    wizard.confirm.click()
    analyst.wait(
        lambda: analyst.window.here.page == "run" and analyst.page.report and analyst.page.report.run.done == 4
    )
    assert (analyst.page.report.run.name, analyst.page.report.run.total) == ("Run 1 · Bot v1", 4)


def test_retrying_after_mending_the_connection_leads_to_a_new_run(analyst, workspace, server):
    body = {"url": server.url, "output": "wrong"}
    item = save_item(workspace, ItemKind.CONNECTION, "App", body)
    run = evaluate(
        workspace,
        echo_set(workspace, 2),
        connection=resolve_spec(
            workspace, {"name": "-", "dataset": "-", "connection": "App", "metrics": [{"kind": "length"}]}
        ).connection.model_dump(exclude_none=True),
    ).run
    page = analyst.open("run", run.id)
    analyst.wait(lambda: page.overview.pass_rate.figure.text() == "–")
    assert "no pass rate" in page.overview.headline.text()
    save_item(workspace, ItemKind.CONNECTION, "Renamed", body | {"output": "output"}, item)
    analyst.press("Retry Errors")
    question = analyst.dialog(Question)
    assert question.text.text().endswith("changes: AI connection: Output.")
    analyst.click(question.confirm)
    wizard = analyst.dialog(Wizard)
    for step in (wizard.source, wizard.review):
        analyst.wait(step.isVisible)
        analyst.click(wizard.confirm)
    analyst.wait(lambda: page.report and page.report.run.passed == 2)
    assert len(server.requests) == 4


def test_an_unnamed_connection_is_named_after_its_present_url(analyst, workspace):
    analyst.command("new_connection")
    analyst.wait(lambda: analyst.window.here.page == "settings" and analyst.page.connections.is_open)
    for version in ("v1", "v2"):
        analyst.fill(analyst.page.connections.editor.form, url=f"http://127.0.0.1:9/{version}")
        analyst.command("save")
        analyst.wait(lambda: analyst.page.connections.editor.name.text() == f"127.0.0.1:9/{version}")  # noqa: B023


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


def test_an_error_from_the_judge_is_not_cached_and_cached_verdicts_count_in_the_projection(workspace, server):
    dataset_id = dataset_with(workspace, [{"input": "q", "actual_output": "a", "retrieval_context": ["p"]}])
    spec = spec_with(metrics=["faithfulness"], judge=model_at(server, input_price=1e6, output_price=0))
    server.answer = lambda request: verdicts("perhaps")
    case_ids = [cases_of(workspace, dataset_id)[0].id]
    assert try_cases(workspace, dataset_id, spec, case_ids).cases[0].verdict == "errored"
    server.answer = approving
    fresh, cached = (try_cases(workspace, dataset_id, spec, case_ids) for _ in range(2))
    assert (fresh.cases[0].verdict, len(server.requests)) == ("passed", 3)
    assert project(fresh, spec, 100).cost == project(cached, spec, 100).cost == pytest.approx(1100)


def test_missing_results_are_listed_and_sent_again(analyst, workspace, server):
    result_receiver.rotate_key(workspace)
    server.answer = lambda request: Raw(status=202)
    run_id = launch_run(
        workspace, echo_set(workspace, 2), spec_with(connection={"url": server.url, "async_responses": True})
    )
    try:
        page = analyst.open("run", run_id)
        analyst.wait(lambda: "2 results, until" in page.waiting.text() and page.tabs.isVisible())
        analyst.tab(page.tabs, "Cases")
        analyst.press("Pending  2")
        analyst.press("Stop Waiting…")
        analyst.press("Send Again", analyst.dialog(Question))
        analyst.wait(lambda: len(server.requests) == 4 and list_runs(workspace)[0].awaited == 2)
        analyst.wait(lambda: page.report.run == list_runs(workspace)[0])
        analyst.press("Stop")
        analyst.press("Pause", analyst.dialog(Question))
        analyst.wait(lambda: "Paused" in page.state.text() and "owes 2 results" in page.state.text())
        analyst.command("quit")
        analyst.press("Close Anyway", analyst.dialog(Question))
        analyst.wait(analyst.window.isHidden)
    finally:
        request_end(workspace, run_id, RunStatus.CANCELLED)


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
