import pytest
from openpyxl import load_workbook

from evaldesk.domain.items import ItemKind
from evaldesk.services.library import prompts
from evaldesk.services.library.items import save_item
from evaldesk.ui.compare.pairwise_dialog import PairwiseDialog
from evaldesk.ui.experiment.variant_dialogs import AddVariantDialog, SendDraftDialog
from evaldesk.ui.importing.dialog import ImportDialog
from evaldesk.ui.widgets.dialogs import Question
from evaldesk.ui.wizard.wizard import Wizard
from tests.support.app_server import chat_reply
from tests.support.building import dataset_with, echo_set, evaluate
from tests.support.experiments import answer_sheet, columns, experiment, preferring
from tests.support.judge import model_at
from tests.support.window import CTRL, SHIFT


def leaderboard(analyst, variants):
    """Waits for the open experiment to have ranked this many variants, and gives their names."""
    analyst.wait(lambda: analyst.window.here.page == "experiment")
    tab = analyst.page.leaderboard
    analyst.wait(lambda: tab.table.isVisible() and len(analyst.column(tab.table, "Rank") or ()) == variants)
    return analyst.column(tab.table, "Variant")


@pytest.fixture
def page(analyst, workspace):
    dataset_id = answer_sheet(workspace, a="1100", b="1110", c="1000", d="1111")
    analyst.open("experiment", experiment(workspace, dataset_id, columns("a", "b", "c")))
    leaderboard(analyst, 3)
    return analyst.page


def test_two_prompts_on_two_models_reach_the_leaderboard_in_nine_clicks(analyst, workspace, server):
    server.answer = lambda request: chat_reply(request.json["messages"][0]["content"])
    for name in ("small", "large"):
        save_item(workspace, ItemKind.MODEL, name, model_at(server, model=name))
    first = prompts.save_version(workspace, "Echo", {"template": "Unrelated {{question}}x"})
    prompts.save_version(workspace, "Echo", {"template": "{{question}}"}, first)
    analyst.open_dataset(echo_set(workspace, 12))

    analyst.press("Evaluate")
    wizard = analyst.dialog(Wizard)
    analyst.click(wizard.confirm)
    analyst.click(wizard.source.choices["variants"])
    choice = wizard.source.variants
    for checklist, text in (
        (choice.prompts, "Echo v1"),
        (choice.prompts, "Echo v2"),
        (choice.models, "small"),
        (choice.models, "large"),
    ):
        analyst.tick(checklist, text)
    analyst.click(wizard.confirm)
    analyst.wait(lambda: "Up to 48 calls" in wizard.review.summary.text())
    analyst.click(wizard.confirm)
    assert leaderboard(analyst, 4) == ["Echo v2 · large", "Echo v2 · small", "Echo v1 · large", "Echo v1 · small"]


def test_a_sheet_with_answer_columns_reaches_the_leaderboard_in_five_clicks(analyst, tmp_path):
    (tmp_path / "bots.csv").write_text(
        "질문,정답,답변(A봇),답변(B봇),분류\nq1,apple,pear,apple,x\nq2,plum,plum,plum,y\n", "utf-8"
    )
    analyst.window.import_files([tmp_path / "bots.csv"])

    analyst.click(analyst.dialog(ImportDialog).confirm)
    analyst.wait(lambda: analyst.window.here.page == "dataset")
    analyst.press("Evaluate")
    wizard = analyst.dialog(Wizard)
    for step in range(3):
        analyst.wait(lambda step=step: wizard.steps.currentIndex() == step)
        analyst.click(wizard.confirm)
    assert leaderboard(analyst, 2) == ["답변(B봇)", "답변(A봇)"]


def test_any_two_variants_open_in_a_comparison_that_leads_back(analyst, page):
    analyst.cell(page.leaderboard.table, 1, 1)
    analyst.cell(page.leaderboard.table, 2, 1, CTRL)
    analyst.press("Open in A|B")
    analyst.wait(lambda: analyst.window.here.page == "run" and analyst.page.compare.comparison)
    comparison = analyst.page.compare.comparison
    assert (comparison.a.name, comparison.b.name) == ("c", "a")
    analyst.press("Leaderboard")
    assert leaderboard(analyst, 3) == ["b", "a", "c"]


def test_the_grid_filters_shows_a_cell_in_full_and_exports_what_it_lists(analyst, page, tmp_path):
    analyst.tab(page.tabs, "Cases")
    grid = page.grid
    analyst.press("Only one fails  1")
    analyst.wait(lambda: analyst.column(grid.table, "c") == ["no, says c"])
    analyst.cell(grid.table, 0, 2)
    analyst.wait(lambda: grid.output.text().startswith("c  ·  Failed") and "q1" in grid.question.text())
    analyst.press("They disagree  2")
    analyst.wait(lambda: len(grid.table.rows.keys) == 2)
    grid.table.export.trigger()
    analyst.pick_file(tmp_path / "grid.xlsx")
    analyst.wait(page.notice.text)
    assert [row[1] for row in load_workbook(tmp_path / "grid.xlsx").active.values] == ["input", "q1", "q2"]


def test_a_variant_is_added(analyst, page):
    analyst.press("Add a Variant")
    dialog = analyst.dialog(AddVariantDialog)
    analyst.tick(dialog.choice.columns, "d")
    analyst.click(dialog.confirm)
    assert leaderboard(analyst, 4)[0] == "d"


def test_prompt_studio_sends_its_unsaved_draft_after_a_warning_about_personal_data(analyst, workspace, server):
    server.answer = lambda request: chat_reply("yes")
    model = save_item(workspace, ItemKind.MODEL, "m", model_at(server))
    prompt = prompts.save_version(workspace, "Ask", {"template": "{{question}}", "saved_model": model.uuid})
    row = {"input": "Is 010-2345-6789 mine?", "expected_output": "yes", "custom.a": "no", "custom.b": "no"}
    experiment(workspace, dataset_with(workspace, [row]), columns("a", "b"))
    editor = analyst.open("prompts", detail=prompt.id).saved_items.editor
    analyst.wait(lambda: editor.item and editor.variables.mapping())
    editor.show_body({"template": "Draft: {{question}}", "saved_model": model.uuid})
    analyst.press("Add to an Experiment")
    analyst.click(analyst.dialog(SendDraftDialog).confirm)
    analyst.click(analyst.dialog(Question).confirm)
    analyst.wait(
        lambda: [run.passed for run in analyst.window.backend.runs.values() if run.name == "Ask (draft)"] == [1]
    )
    assert server.requests[0].json["messages"][0]["content"].startswith("Draft: ")
    assert editor.is_edited()
    editor.show_body({"template": "{{question}}", "saved_model": model.uuid})


def test_a_dropped_variant_says_why_and_is_finished(analyst, workspace):
    dataset_id = answer_sheet(workspace, a="1" * 60, b="0" * 60)
    tab = analyst.open("experiment", experiment(workspace, dataset_id, columns("a", "b"), drop_losers=True)).leaderboard
    analyst.wait(lambda: "“b” was dropped. After 12 cases" in tab.dropped.text())
    analyst.press("Finish It")
    analyst.wait(lambda: analyst.column(tab.table, "Cases") == ["60", "60"])


def test_the_judges_reasons_stand_beside_the_outputs(analyst, workspace, server, page):
    server.answer = preferring("yes")
    save_item(workspace, ItemKind.MODEL, "Judge", model_at(server))
    analyst.wait(lambda: analyst.window.backend.items)
    analyst.tab(page.tabs, "Pairwise")
    analyst.press("Judge in Pairs…")
    analyst.click(analyst.dialog(PairwiseDialog).confirm)
    view = page.preferences
    analyst.press("b wins  1")
    analyst.wait(lambda: "With “a” shown first: b wins\nThe second is better." in view.reasons.text())
    assert ("no, says a" in view.side_a.text(), "Preferred" in view.side_b.text()) == (True, True)
    assert "0 of 2 pairs" in view.conduct.text()
    analyst.wait(lambda: not analyst.window.backend.active_jobs())


def test_runs_that_exist_are_ranked_together(analyst, workspace):
    for name, output in (("x", "no"), ("y", "yes"), ("z", "no")):
        evaluate(workspace, dataset_with(workspace, [("q", "yes", output)], name), name=name)
    table = analyst.open("runs").table
    analyst.cell(table, 0, 0)
    analyst.cell(table, 2, 0, SHIFT)
    analyst.press("Compare")
    assert leaderboard(analyst, 3) == ["y", "x", "z"]
