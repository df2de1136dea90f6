"""Auto, unsure cases and like-for-like comparison, as the window shows them."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from evaldesk.domain.items import ItemKind
from evaldesk.services.datasets.catalog import find_dataset
from evaldesk.services.library.items import save_item
from evaldesk.services.results.runs import find_run, stored_spec
from evaldesk.services.workspace import Workspace
from evaldesk.ui.importing.dialog import ImportDialog
from evaldesk.ui.wizard.wizard import Wizard
from tests.support.building import cases_of, dataset_with, evaluate, returns_set
from tests.support.judge import model_at


def open_wizard(analyst, dataset_id):
    analyst.open_dataset(dataset_id)
    analyst.press("Evaluate")
    return analyst.dialog(Wizard)


def finish(analyst, wizard):
    """Returns the run's page once the run is over."""
    for step in (wizard.source, wizard.review):
        analyst.press("Next", wizard)
        analyst.wait(step.isVisible)
    before = analyst.window.here
    analyst.press("Start Run", wizard)
    analyst.wait(lambda: analyst.window.here != before and analyst.page.report)
    analyst.wait(lambda: analyst.page.report.run.id == analyst.window.here.subject)
    analyst.wait(lambda: analyst.page.report.run.status == "completed")
    return analyst.page


def kinds_in(wizard):
    return [card.definition.kind for card in wizard.metrics.set.cards]


def test_auto_says_what_it_chose_and_its_unsure_cases_are_a_click_away(analyst, workspace, server):
    save_item(workspace, ItemKind.MODEL, "Paid judge", model_at(server))
    wizard = open_wizard(analyst, returns_set(workspace))
    assert wizard.metrics.collection.currentText() == "Auto" and kinds_in(wizard) == ["answer_match"]
    assert "short answers" in wizard.metrics.reason.text()
    page = finish(analyst, wizard)
    assert page.overview.pass_rate.figure.text() == "25% to 50%" and server.requests == []
    for click in (
        lambda: analyst.click(page.overview.tiles["unsure"]),
        lambda: analyst.click_chart(page.overview.histograms[0], -0.15, 0.5),
    ):
        analyst.tab(page.tabs, "Overview")
        click()
        analyst.wait(lambda: page.cases.isVisible() and analyst.column(page.cases.table, "#") == ["3"])


def test_a_judge_lets_auto_check_the_passages_too(analyst, workspace, server):
    save_item(workspace, ItemKind.MODEL, "Judge", model_at(server))
    case = {"input": "Fee?", "expected_output": "Free", "actual_output": "Free", "retrieval_context": ["It is free."]}
    wizard = open_wizard(analyst, dataset_with(workspace, [case]))
    analyst.choose(wizard.metrics.set.models["judge"].box, "Judge")
    analyst.wait(lambda: kinds_in(wizard) == ["answer_match", "faithfulness"])
    assert "The judge also checks" in wizard.metrics.reason.text()


def test_a_threshold_that_is_not_edited_stays_exact(analyst, workspace):
    first = evaluate(workspace, returns_set(workspace), metrics=[{"kind": "token_f1", "threshold": 0.123456}]).run
    analyst.open("run", first.id)
    analyst.press("Evaluate Again")
    wizard = analyst.dialog(Wizard)
    second = finish(analyst, wizard).report.run
    assert second.id != first.id and stored_spec(workspace, second.id).metrics[0].threshold == 0.123456


def test_the_baseline_and_the_trend_are_of_runs_that_were_scored_alike(analyst, workspace):
    dataset_id = returns_set(workspace)
    first, other, last = (
        evaluate(workspace, dataset_id, name=name, metrics=[kind]).run
        for name, kind in (("first", "contains"), ("other", "token_f1"), ("last", "contains"))
    )
    runs = analyst.open("runs")
    analyst.cell(runs.table, 0, 0)
    analyst.wait(lambda: [run.name for run in runs.trend.runs] == ["first", "last"])
    page = analyst.open("run", last.id)
    analyst.wait(page.tabs.isVisible)
    analyst.tab(page.tabs, "A|B Regression")
    analyst.wait(lambda: page.compare.comparison and page.compare.comparison.a.id == first.id)
    compare = analyst.open("run", last.id, other.id).compare
    analyst.wait(lambda: compare.comparison and "not scored alike" in compare.comparison.headline)
    analyst.press("Re-score A Like B")
    analyst.wait(lambda: compare.comparison and compare.comparison.is_finished and compare.comparison.a.id > last.id)
    assert not compare.comparison.scored_differently


def test_the_fields_that_fail_most_lead_to_their_cases(analyst, workspace):
    outputs = ['{"city": "Seoul", "days": 3}', '{"city": "Seoul", "days": 4}', '{"city": "Busan", "days": 5}']
    dataset_id = dataset_with(workspace, [("q", outputs[0], output) for output in outputs])
    page = analyst.open("run", evaluate(workspace, dataset_id, metrics=["json_match"]).run.id)
    analyst.wait(lambda: page.overview.breakdowns)
    table = page.overview.breakdowns[0].table
    assert analyst.column(table, "Field") == ["days", "city"]
    analyst.cell(table, 1, 0)
    analyst.wait(lambda: page.cases.isVisible() and analyst.column(page.cases.table, "#") == ["2"])


def test_other_right_answers_are_split_on_import_and_edited_as_a_list(analyst, workspace, tmp_path):
    rows = "".join(f"Question {n}?,Seoul/서울\n" for n in range(10))
    (tmp_path / "capitals.csv").write_text(f"question,answer\n{rows}", "utf-8")
    analyst.window.import_files([tmp_path / "capitals.csv"])
    dialog = analyst.dialog(ImportDialog)
    analyst.press("Split Them", dialog)
    analyst.wait(lambda: dialog.separator.currentData() == "/" and not dialog.notice.text())
    analyst.click(dialog.confirm)
    analyst.wait(lambda: analyst.window.here.page == "dataset" and analyst.page.editor.case)
    answers = analyst.page.editor.fields["accepted_outputs"]
    analyst.click(answers.add)
    analyst.type(answers.entries[-1].box, "Hanyang")
    analyst.command("save")
    dataset_id = find_dataset(workspace, "capitals").id
    analyst.wait(lambda: cases_of(workspace, dataset_id)[0].content.accepted_outputs == ("서울", "Hanyang"))
    assert cases_of(workspace, dataset_id)[0].content.expected_output == "Seoul"


class TestAWorkspaceOfTheFirstRelease:
    @pytest.fixture
    def workspace(self, tmp_path):
        stored = Path(__file__).parents[1] / "store" / "workspaces" / "0.1.0.sqlite"
        with closing(Workspace(shutil.copy(stored, tmp_path / "old.evaldesk"), user="analyst")) as opened:
            yield opened

    def test_an_old_run_is_brought_up_to_date_in_one_click(self, analyst, workspace):
        old = find_run(workspace, "stored")
        overview = analyst.open("run", old.id).overview
        analyst.wait(overview.outdated.text)
        analyst.press("Re-score", overview.outdated)
        analyst.wait(lambda: analyst.page.report and analyst.page.report.run.id != old.id)
        analyst.wait(lambda: analyst.page.report.run.status == "completed")
        assert not analyst.page.overview.outdated.text() and find_run(workspace, "stored") == old
