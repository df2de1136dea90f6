from PySide6.QtCore import Qt

from evaldesk.domain.items import ItemKind
from evaldesk.services.library.items import find_item
from tests.support.app_server import chat_reply
from tests.support.window import CTRL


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
    assert (body["api_key"], body["input_price"], body["concurrency"]) == ("${HOME}", 0.5, 2)
    assert not editor.is_edited()
