import shutil

import pytest

from evaldesk.domain.datasets import Scope
from evaldesk.domain.items import ItemKind
from evaldesk.domain.jobs import JobStatus
from evaldesk.services.datasets.catalog import DatasetDetails, update_dataset
from evaldesk.services.evaluation.job_process import launch_run
from evaldesk.services.library.items import save_item
from evaldesk.services.workspace.jobs import request_end
from evaldesk.ui.items.consent import SecretDialog
from evaldesk.ui.widgets.dialogs import Question
from evaldesk.ui.workspace_dialog import WorkspaceDialog
from tests.support.building import as_user, dataset_with, files_holding, pairs_of, spec_with
from tests.support.postgres import PASSWORD


@pytest.mark.database("server")
def test_a_dropped_connection_shows_a_banner_keeps_the_draft_and_recovers(analyst, workspace, postgres):
    dataset_id = dataset_with(workspace, [("q", "a")])
    page = analyst.open_dataset(dataset_id)
    analyst.type(page.editor.fields["input"].box, "draft")
    postgres.control("stop", "-m", "immediate")
    try:
        analyst.wait(lambda: "connection is lost" in analyst.window.banner.text())
        analyst.press("Save")
        analyst.wait(lambda: "cannot be reached" in page.editor.notice.text())
    finally:
        postgres.start()
    analyst.wait(analyst.window.banner.isHidden)
    analyst.press("Save")
    analyst.wait(lambda: pairs_of(workspace, dataset_id) == [("draft", "a")])


@pytest.mark.database("server")
def test_a_dataset_that_becomes_personal_leaves_the_window(analyst, workspace):
    with as_user(workspace) as other:
        page = analyst.open_dataset(dataset_with(other, [("q",)], scope=Scope.WORKSPACE))
        assert page.lock_notice.action.text() == "Duplicate"
        update_dataset(other, page.dataset_id, DatasetDetails("Set"))
    analyst.wait(lambda: analyst.window.here.page == "datasets")


def test_opening_a_team_workspace(analyst, postgres, tmp_path):
    analyst.command("open_workspace")
    dialog = analyst.dialog(WorkspaceDialog)
    analyst.type(dialog.address, f"postgresql://analyst@127.0.0.1:{postgres.port}/{postgres.new_workspace()}")
    analyst.press("Open", dialog)
    analyst.wait(lambda: "login or password" in dialog.notice.text())
    analyst.type(dialog.password, PASSWORD)
    analyst.press("Open", dialog)
    analyst.wait(analyst.window.isHidden)
    assert analyst.window.next_workspace.user == "analyst"
    assert files_holding(tmp_path, PASSWORD[:9]) == []
    analyst.window.next_workspace.close()


def test_a_teammates_connection_asks_for_its_secret_and_for_consent(analyst, workspace, server, tmp_path):
    with as_user(workspace) as other:
        item = save_item(
            other,
            ItemKind.CONNECTION,
            "App",
            {"url": server.url, "headers": {"X-Api-Key": "their-key", "X-Note": "${LANGUAGE}"}},
        )
    shutil.rmtree(tmp_path / "home" / "trusted")
    editor = analyst.open("settings", None, item.id).connections.editor
    analyst.press("Ping")
    dialog = analyst.dialog(SecretDialog)
    analyst.type(dialog.secret, "my-own-key")
    analyst.press("Continue", dialog)
    question = analyst.dialog(Question)
    assert "LANGUAGE would be sent to" in question.text.text()
    assert server.requests == []
    analyst.press("Allow", question)
    analyst.wait(editor.ping.outcome.text)
    assert (server.requests[0].headers["X-Api-Key"], server.requests[0].headers["X-Note"]) == ("my-own-key", "en")


@pytest.mark.database("server")
def test_a_silent_server_shows_the_banner(analyst, workspace):
    with as_user(workspace, "admin") as admin, admin.database.writing() as connection:
        connection.exec_driver_sql("LOCK TABLE runs")
        analyst.wait(lambda: "not answering" in analyst.window.banner.text())
    analyst.wait(analyst.window.banner.isHidden)


@pytest.mark.database("server")
def test_a_teammates_work_says_whose_it_is(analyst, workspace, server):
    server.answer = lambda request: server.closing.wait()
    dataset_id = dataset_with(workspace, [("q", "a")], scope=Scope.WORKSPACE)
    with as_user(workspace) as other:
        item = save_item(other, ItemKind.CONNECTION, "App", {"url": server.url})
        run_id = launch_run(other, dataset_id, spec_with(connection={"url": server.url}))
    try:
        saved_items = analyst.open("settings", None, item.id).connections
        analyst.wait(lambda: "Only someone-else" in saved_items.owner.text() and not saved_items.save.isEnabled())
        assert analyst.column(analyst.open("runs").table, "Creator") == ["someone-else"]
        analyst.command("stop")
        analyst.press("Stop", analyst.dialog(Question))
        analyst.wait(lambda: analyst.column(analyst.page.table, "Status") == ["Stopped"])
    finally:
        request_end(workspace, run_id, JobStatus.CANCELLED)
