import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from PySide6.QtGui import QGuiApplication

from evaldesk.services.datasets.catalog import find_dataset
from evaldesk.services.results.runs import find_run
from evaldesk.services.workspace import Workspace
from evaldesk.ui.library.copy_dialog import CopyDialog
from tests.support.building import dataset_with, evaluate, pairs_of
from tests.support.window import SHIFT
from tests.ui.run.three_runs import three_runs, wait_for_orders


@pytest.fixture
def runs(workspace, server):
    return three_runs(workspace, server)


def test_every_figure_of_the_dashboard_leads_to_its_cases(analyst, runs, workspace, tmp_path):
    page = analyst.open("run", runs[1].id)
    overview, table = page.overview, page.cases.table
    analyst.wait(lambda: overview.headline.text() == "72 of 80 cases passed (90.0%).")
    for click in (
        lambda: analyst.press("Show Cases"),
        lambda: analyst.cell(overview.slices, 0, 0),
        lambda: analyst.cell(overview.breakdowns[0].table, 0, 5),
        lambda: analyst.click_chart(overview.histograms[1], 0.65, 2),
    ):
        click()
        analyst.wait(page.cases.narrowing.isVisible)
        wait_for_orders(analyst, table, range(8))
        analyst.click(page.cases.narrowing)
        wait_for_orders(analyst, table, range(80))
        analyst.tab(page.tabs, "Overview")
    analyst.menu(overview.histograms[0].more, "Copy Image")
    assert QGuiApplication.clipboard().image().width() == overview.histograms[0].width()
    analyst.click(overview.tiles["failed"])
    wait_for_orders(analyst, table, range(8))
    analyst.command("export_table")
    analyst.pick_file(tmp_path / "failed.json")
    analyst.wait(lambda: "Saved" in page.notice.text())
    assert len(json.loads((tmp_path / "failed.json").read_text("utf-8"))["cases"]) == 8
    analyst.cell(table, 0, 2)
    analyst.cell(table, 1, 2, SHIFT)
    analyst.command("copy_cases")
    analyst.press("Copy", analyst.dialog(CopyDialog))
    analyst.wait(lambda: "Copied 2 cases" in page.notice.text())
    assert [question for question, _ in pairs_of(workspace, find_dataset(workspace, "Set (2)").id)] == ["0", "1"]


def test_the_fields_that_fail_most_lead_to_their_cases(analyst, workspace):
    outputs = ['{"city": "Seoul", "days": 3}', '{"city": "Seoul", "days": 4}', '{"city": "Busan", "days": 5}']
    dataset_id = dataset_with(workspace, [("q", outputs[0], output) for output in outputs])
    page = analyst.open("run", evaluate(workspace, dataset_id, metrics=["json_match"]).run.id)
    analyst.wait(lambda: page.overview.breakdowns)
    table = page.overview.breakdowns[0].table
    assert analyst.column(table, "Field") == ["days", "city"]
    analyst.cell(table, 1, 0)
    analyst.wait(lambda: page.cases.isVisible() and analyst.column(page.cases.table, "#") == ["2"])


class TestAWorkspaceOfTheFirstRelease:
    @pytest.fixture
    def workspace(self, tmp_path):
        stored = Path(__file__).parents[2] / "store" / "workspaces" / "0.1.0.sqlite"
        with closing(Workspace(shutil.copy(stored, tmp_path / "old.evaldesk"), user="analyst")) as opened:
            yield opened

    def test_an_old_run_is_brought_up_to_date_in_one_click(self, analyst, workspace):
        old = find_run(workspace, "stored")
        overview = analyst.open("run", old.id).overview
        analyst.wait(overview.outdated.text)
        analyst.press("Re-score", overview.outdated)
        analyst.wait(lambda: analyst.page.report and analyst.page.report.run.id != old.id)
        analyst.wait(lambda: analyst.page.report.run.status == "completed")
        assert not analyst.page.overview.outdated.text()
        assert find_run(workspace, "stored") == old
