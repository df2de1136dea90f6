from evaldesk.services.library.items import list_items


def test_saving_leaves_the_field_that_is_being_typed_in_as_it_is(analyst, workspace):
    analyst.command("new_collection")
    analyst.wait(lambda: analyst.window.here.page == "metrics" and analyst.page.saved_items.is_open)
    editor = analyst.page.saved_items.editor
    analyst.type(editor.name, "Tone")
    editor.metrics.add_metric("g_eval")
    (card,) = editor.metrics.cards
    analyst.fill(card.settings, criteria="Polite")
    analyst.command("save")
    analyst.wait(lambda: list_items(workspace) and analyst.page.saved_items.saved.text())
    assert editor.metrics.cards == [card]
    assert editor.name.cursorPosition() == len("Tone")
