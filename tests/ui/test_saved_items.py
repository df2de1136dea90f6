from PySide6.QtCore import Qt

from evaldesk.domain.items import ItemKind
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.metrics.registry import all_metrics, scorer_for
from evaldesk.services.library.items import find_item, list_items, save_item
from evaldesk.ui.settings.connection_editor import CurlDialog
from evaldesk.ui.widgets.dialogs import Dialog, Question
from tests.support.app_server import chat_reply
from tests.support.building import dataset_with, files_holding
from tests.support.judge import model_at, verdicts
from tests.support.window import CTRL, SHIFT


def test_a_model_is_listed_tested_and_saved(analyst, server, workspace):
    server.answer = lambda request: {"data": [{"id": "small"}]} if request.path == "/models" else chat_reply("Hello!")
    editor = analyst.open("settings").models.editor
    analyst.press("New Model")
    analyst.wait(editor.isVisible)
    analyst.choose(editor.preset, "llama.cpp")
    analyst.fill(editor.form, base_url=server.url, api_key_env="HOME", input_price="0.5")
    analyst.press("List Models")
    analyst.wait(lambda: editor.model.value() == "small")
    analyst.press("Test")
    analyst.wait(lambda: "Hello!" in editor.notice.text())
    analyst.key(editor.name, Qt.Key.Key_S, CTRL)
    analyst.wait(lambda: analyst.page.models.saved.text() == "✓ Saved.")
    body = find_item(workspace, ItemKind.MODEL, "small").body
    assert (body["api_key"], body["input_price"], body["concurrency"], editor.is_edited()) == ("${HOME}", 0.5, 2, False)


def test_a_connection_from_curl_with_key_paths_clicked_in_its_reply(analyst, server, workspace, tmp_path):
    server.answer = lambda request: {
        "data": {"text": f"Re: {request.json['query']}", "docs": [{"body": "one"}, {"body": "two"}]}
    }
    page = analyst.open("settings")
    analyst.tab(page.tabs, "AI Connections")
    editor, ping = page.connections.editor, page.connections.editor.ping
    analyst.press("New AI Connection")
    analyst.press("Paste a curl Command…")
    dialog = analyst.dialog(CurlDialog)
    analyst.type(dialog.command, f"""curl {server.url}/ask -H 'X-Api-Key: typed-in-key' -d '{{"query": "hi"}}'""")
    analyst.press("Fill the Form", dialog)
    analyst.wait(lambda: editor.form.controls["url"].value())
    analyst.press("Ping")
    analyst.wait(lambda: "“Output” finds nothing" in ping.outcome.text())
    for target, text in (("Output", "Re: Hello"), ("Retrieval context", "two")):
        analyst.choose(ping.target, target)
        (item,) = ping.tree.findItems(text, Qt.MatchFlag.MatchRecursive | Qt.MatchFlag.MatchFixedString, 1)
        analyst.qtbot.mouseClick(
            ping.tree.viewport(), Qt.MouseButton.LeftButton, pos=ping.tree.visualItemRect(item).center()
        )
    assert len(server.requests) == 1
    analyst.wait(lambda: "Re: Hello" in ping.outcome.text() and "Retrieval context: 2 items" in ping.outcome.text())
    analyst.press("Save")
    analyst.wait(lambda: list_items(workspace))
    body = list_items(workspace)[0].body
    assert (body["output"], body["retrieval_context"]) == ("data.text", "data.docs.*.body")
    assert files_holding(tmp_path, "typed-in-key") == []


def test_prompt_studio(analyst, server, workspace):
    server.answer = lambda request: chat_reply(request.json["messages"][-1]["content"].upper())
    save_item(workspace, ItemKind.MODEL, "Local", model_at(server))
    dataset_with(workspace, [("one",), ("two",), ("three",)])
    editor = analyst.open("prompts").saved_items.editor
    analyst.press("New Prompt")
    analyst.wait(editor.isVisible)
    analyst.type(editor.name, "Support")
    analyst.type(editor.messages.rows[0].box, "Say {{질문}} {x}")
    (marked,) = editor.messages.rows[0].box.document().firstBlock().layout().formats()
    assert (marked.start, marked.length) == (4, 6)
    analyst.cell(editor.cases.table, 1, 1)
    analyst.cell(editor.cases.table, 2, 1, SHIFT)
    analyst.press("Run the Draft")
    analyst.wait(lambda: "SAY TWO {X}" in editor.results.text() and "SAY THREE" in editor.results.text())
    analyst.press("Save")
    analyst.wait(lambda: analyst.page.saved_items.saved.text() == "✓ Saved as version 1.")
    assert "SAY THREE" in editor.results.text()
    analyst.press("Add Message")
    analyst.type(editor.messages.rows[0].box, "Be kind.")
    analyst.command("go_runs")
    analyst.press("Save", analyst.dialog(Question))
    analyst.wait(lambda: analyst.window.here.page == "runs")
    analyst.open("prompts")
    analyst.tab(editor.tabs, "Versions")
    analyst.cell(editor.versions.table, 0, 0)
    assert any("Be kind." in text and tone == "good" for text, tone in editor.versions.diff.sections[0].text)
    analyst.press("Labels…")
    dialog = analyst.dialog(Dialog)
    analyst.type(dialog.focusWidget(), "live")
    analyst.press("Save", dialog)
    analyst.wait(lambda: analyst.column(editor.versions.table, "Labels") == ["live", ""])


def test_a_collection_begins_from_a_starter_and_is_tried_on_one_case(analyst, server, workspace):
    server.answer = lambda request: verdicts("supported", "unsupported")
    save_item(workspace, ItemKind.MODEL, "Judge", model_at(server))
    dataset_with(
        workspace, [{"input": "q", "actual_output": "It is free. It is fast.", "retrieval_context": ["It is free."]}]
    )
    saved_items = analyst.open("metrics").saved_items
    editor = saved_items.editor
    analyst.menu(saved_items.empty.buttons[0], "Classification")
    analyst.wait(lambda: editor.isVisible() and editor.output.text())
    analyst.menu(editor.metrics.add, "Faithfulness")
    analyst.press("Try on One Case")
    analyst.wait(lambda: "Faithfulness  ✕ 0.50" in editor.results.text())
    assert ("It is fast.", "bad") in editor.results.sections[1].text
    analyst.follow_link(editor.results, "Prompt and reply")
    dialog = analyst.dialog(Dialog)
    assert "because 2" in dialog.findChild(type(editor.results.view)).toPlainText()
    analyst.click(dialog.confirm)
    analyst.press("Save")
    analyst.wait(lambda: editor.item)
    assert [metric["kind"] for metric in editor.item.body["metrics"]] == ["label_match", "faithfulness"]


NEEDED = {
    "regex": {"pattern": " a+"},
    "json_schema": {"schema": {"const": None}},
    "prompt_alignment": {"instructions": ["Be brief"]},
    "g_eval": {"criteria": "Polite", "rubric": ["0-4: no", "5-10: yes"], "fields": ["actual_output", "context"]},
}


def test_every_metrics_settings_survive_its_card(analyst):
    metrics = analyst.open("metrics").saved_items.editor.metrics
    frozen = [scorer_for(MetricSpec(kind=kind, **NEEDED.get(kind, {}))).frozen_spec() for kind in all_metrics()]
    metrics.show_body({"metrics": [spec.model_dump() for spec in frozen]})
    assert [scorer_for(MetricSpec(**entry)).frozen_spec() for entry in metrics.body()["metrics"]] == frozen
