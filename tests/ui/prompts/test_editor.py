import pytest

from evaldesk.domain.items import ItemKind
from evaldesk.services.library.items import save_item
from evaldesk.ui.widgets.dialogs import Dialog, Question
from tests.support.app_server import chat_reply
from tests.support.building import (
    dataset_with,
)
from tests.support.judge import model_at
from tests.support.window import SHIFT


@pytest.fixture
def editor(analyst, server, workspace):
    """With a new prompt typed in, and not yet saved."""
    server.answer = lambda request: chat_reply(request.json["messages"][-1]["content"].upper())
    save_item(workspace, ItemKind.MODEL, "Local", model_at(server))
    dataset_id = dataset_with(workspace, [("one",), ("two",), ("three",)])
    analyst.wait(lambda: dataset_id in analyst.window.backend.datasets)
    editor = analyst.open("prompts").saved_items.editor
    analyst.press("New Prompt")
    analyst.wait(editor.isVisible)
    analyst.type(editor.name, "Support")
    analyst.type(editor.messages.rows[0].box, "Say {{질문}} {x}")
    return editor


def save_first_version(analyst):
    analyst.press("Save")
    analyst.wait(lambda: analyst.page.saved_items.saved.text() == "✓ Saved as version 1.")


def test_the_draft_runs_on_the_chosen_cases_and_its_results_outlast_saving(analyst, editor):
    analyst.cell(editor.cases.table, 1, 1)
    analyst.cell(editor.cases.table, 2, 1, SHIFT)
    analyst.press("Run the Draft")
    analyst.wait(lambda: "SAY THREE" in editor.results.text())
    assert "SAY TWO {X}" in editor.results.text()
    save_first_version(analyst)
    assert "SAY THREE" in editor.results.text()


def test_a_change_that_is_saved_on_leaving_is_a_new_version_to_compare_and_label(analyst, editor):
    save_first_version(analyst)
    analyst.press("Add Message")
    analyst.type(editor.messages.rows[0].box, "Be kind.")
    analyst.command("go_runs")
    analyst.press("Save", analyst.dialog(Question))
    analyst.wait(lambda: analyst.window.here.page == "runs")
    analyst.open("prompts")
    analyst.tab(editor.tabs, "Versions")
    analyst.cell(editor.versions.table, 0, 0)
    added = [text for text, tone in editor.versions.diff.sections[0].text if tone == "good"]
    assert any("Be kind." in text for text in added)
    analyst.press("Labels…")
    dialog = analyst.dialog(Dialog)
    analyst.type(dialog.focusWidget(), "live")
    analyst.press("Save", dialog)
    analyst.wait(lambda: analyst.column(editor.versions.table, "Labels") == ["live", ""])
