import threading

import pytest

from evaldesk.domain.items import ItemKind
from evaldesk.domain.jobs import JobStatus
from evaldesk.services.evaluation.job_process import launch_run
from evaldesk.services.library.items import save_item
from evaldesk.services.results.runs import list_runs
from evaldesk.ui.jobs.cap_fields import RaiseCapDialog
from evaldesk.ui.wizard.rescore_dialog import RescoreDialog
from evaldesk.ui.wizard.wizard import Wizard
from tests.support.building import echo_set, evaluate, spec_with
from tests.support.judge import approving, model_at
from tests.support.screen_rules import faults_of


@pytest.fixture
def two_jobs(workspace, server):
    """Each waits for its first reply."""
    is_over = threading.Event()
    server.answer = lambda request: is_over.wait(60) and {"output": ""}
    dataset_id = echo_set(workspace, 1)
    yield [launch_run(workspace, dataset_id, spec_with(name, connection={"url": server.url})) for name in "AB"]
    is_over.set()


def test_the_status_bar_leads_to_every_job_and_one_can_be_paused_there(analyst, workspace, two_jobs):
    button = analyst.window.status.jobs_button
    analyst.wait(lambda: button.text() == "2 jobs are going")
    analyst.click(button)
    analyst.wait(lambda: analyst.window.here.page == "jobs")
    table = analyst.page.table
    analyst.wait(lambda: analyst.column(table, "Calls") == ["1", "1"])
    assert faults_of(analyst.window) == []
    analyst.press("Pause")
    analyst.wait(lambda: analyst.column(table, "Name") == ["A"])
    assert [run.status for run in list_runs(workspace)] == [JobStatus.PAUSED, JobStatus.RUNNING]
    assert "pause" not in analyst.page.offers()


def test_a_cap_from_the_wizard_pauses_the_run_until_it_is_raised(analyst, workspace, server):
    save_item(workspace, ItemKind.CONNECTION, "App", {"url": server.url})
    analyst.open_dataset(echo_set(workspace, 8))
    analyst.command("evaluate")
    wizard = analyst.dialog(Wizard)
    analyst.click(wizard.confirm)
    analyst.click(wizard.confirm)
    analyst.wait(lambda: wizard.plan)
    analyst.fill(wizard.review.cap.form, calls="3")
    analyst.wait(lambda: "pauses after 3 calls" in wizard.review.summary.text())
    analyst.click(wizard.confirm)
    analyst.wait(lambda: analyst.window.here.page == "run" and "cap on calls is reached" in analyst.page.state.text())
    analyst.press("Raise the Cap…")
    dialog = analyst.dialog(RaiseCapDialog)
    analyst.click(dialog.confirm)
    analyst.wait(lambda: "spent already" in dialog.notice.text())
    assert faults_of(dialog) == []
    analyst.fill(dialog.fields.form, calls="8")
    analyst.click(dialog.confirm)
    analyst.wait(lambda: list_runs(workspace)[0].status is JobStatus.COMPLETED)
    assert len(server.requests) == 8


def test_rescoring_starts_from_the_runs_cap_and_keeps_to_it(analyst, workspace, server):
    server.answer = lambda request: approving(request) if "messages" in request.json else {"output": str(request.json)}
    item = save_item(workspace, ItemKind.MODEL, "Judge", model_at(server))
    judge = model_at(server) | {"saved": item.name, "saved_id": item.uuid}
    scoring = {"metrics": ["toxicity"], "judge": judge, "spending_cap": {"calls": 16}}
    run = evaluate(workspace, echo_set(workspace, 8), connection={"url": server.url}, **scoring).run
    analyst.open("run", run.id)
    analyst.command("rescore")
    dialog = analyst.dialog(RescoreDialog)
    assert dialog.cap.cap().calls == 16
    analyst.fill(dialog.cap.form, calls="3")
    dialog.cache.setChecked(False)
    analyst.click(dialog.confirm)
    analyst.wait(lambda: list_runs(workspace)[0].job.is_held_by_cap)
    assert len(server.requests) == 16 + 3
