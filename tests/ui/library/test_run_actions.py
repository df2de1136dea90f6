from evaldesk.domain.items import ItemKind
from evaldesk.domain.jobs import JobStatus
from evaldesk.services.evaluation import result_receiver
from evaldesk.services.evaluation.job_process import launch_run
from evaldesk.services.evaluation.specs import resolve_spec
from evaldesk.services.library.items import save_item
from evaldesk.services.results.runs import list_runs
from evaldesk.services.workspace.jobs import request_end
from evaldesk.ui.widgets.dialogs import Question
from evaldesk.ui.wizard.wizard import Wizard
from tests.support.app_server import Raw
from tests.support.building import echo_set, evaluate, spec_with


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


def test_missing_results_are_listed_and_sent_again(analyst, workspace, server):
    result_receiver.rotate_key(workspace)
    server.answer = lambda request: Raw(status=202)
    run_id = launch_run(
        workspace, echo_set(workspace, 2), spec_with(connection={"url": server.url, "async_responses": True})
    )
    try:
        page = analyst.open("run", run_id)
        analyst.wait(lambda: "2 results, until" in page.progress.waiting.text() and page.tabs.isVisible())
        analyst.tab(page.tabs, "Cases")
        analyst.press("Pending  2")
        analyst.press("Stop Waiting…")
        analyst.press("Send Again", analyst.dialog(Question))
        analyst.wait(lambda: len(server.requests) == 4 and list_runs(workspace)[0].awaited == 2)
        analyst.wait(lambda: page.report.run == list_runs(workspace)[0])
        analyst.press("Stop")
        analyst.press("Pause", analyst.dialog(Question))
        analyst.wait(lambda: "Paused" in page.state.text() and "owes 2 results" in page.state.text())
        analyst.wait(lambda: not analyst.window.backend.active_jobs())
        analyst.command("quit")
        analyst.press("Close Anyway", analyst.dialog(Question))
        analyst.wait(analyst.window.isHidden)
    finally:
        request_end(workspace, run_id, JobStatus.CANCELLED)
