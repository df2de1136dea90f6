from evaldesk.services.datasets import edits
from evaldesk.ui.widgets.dialogs import Question
from tests.support.building import (
    cases_of,
    dataset_with,
)


def test_the_history_shows_the_text_before_an_edit(analyst, workspace):
    page = analyst.open_dataset(dataset_with(workspace, [("first", "a")]))
    analyst.type(page.editor.fields["input"].box, "reworded")
    analyst.press("Save")
    analyst.wait(lambda: page.editor.stored.input == "reworded")
    analyst.tab(page.tabs, "History")
    analyst.wait(lambda: "Revision 2" in page.history.text())
    assert "first" in page.history.text()


def test_its_link_erases_the_earlier_revisions(analyst, workspace):
    dataset_id = dataset_with(workspace, [("first", "a")])
    edits.edit_case(workspace, dataset_id, cases_of(workspace, dataset_id)[0].id, {"input": "reworded"})
    page = analyst.open_dataset(dataset_id)
    analyst.tab(page.tabs, "History")
    analyst.follow_link(page.history, "Erase Earlier Revisions…")
    analyst.press("Erase", analyst.dialog(Question))
    analyst.wait(lambda: "first" not in page.history.text())
    assert "reworded" in page.history.text()
