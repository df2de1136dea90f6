import pytest
from PySide6.QtCore import Qt

from evaldesk.services.library.items import list_items
from evaldesk.ui.settings.connection_editor import CurlDialog
from tests.support.app_server import Raw
from tests.support.building import (
    dataset_with,
    files_holding,
    known_answers,
)

DIFY_STREAM = next(reply for reply in known_answers("replies.jsonl") if reply["name"] == "dify plain")


@pytest.fixture
def editor(analyst, server):
    analyst.command("new_connection")
    analyst.wait(lambda: analyst.window.here.page == "settings" and analyst.page.connections.is_open)
    editor = analyst.page.connections.editor
    analyst.fill(editor.form, url=server.url)
    return editor


def test_a_connection_is_made_from_curl_and_from_clicks_in_its_reply(analyst, server, workspace, tmp_path):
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


def test_a_known_stream_is_named_and_its_key_paths_are_proposed(analyst, editor, server):
    server.answer = lambda request: Raw(DIFY_STREAM["body"].encode(), headers={"Content-Type": "text/event-stream"})
    analyst.click(editor.ping.ping)
    analyst.wait(lambda: "Lisbon" in editor.ping.outcome.text())
    assert "Read as a stream from Dify." in editor.ping.outcome.text()
    assert editor.form.controls["output"].value() == "answer"
    assert editor.ping.shown.generation.cost == 0.0031


def test_a_custom_column_is_sent_with_a_real_cases_value(analyst, editor, server, workspace):
    dataset_id = dataset_with(workspace, [{"input": "Where?", "custom.tenant": "acme"}])
    analyst.wait(lambda: dataset_id in analyst.window.backend.datasets)
    editor.form.controls["payload"].set_value('{"input": "{{golden.input}}", "for": "{{golden.custom.tenant}}"}')
    analyst.click(editor.ping.ping)
    analyst.wait(editor.ping.outcome.text)
    assert server.requests[0].json == {"input": "Where?", "for": "acme"}


def test_nothing_is_sent_when_no_dataset_has_the_column(analyst, editor, server):
    editor.form.controls["payload"].set_value('{"for": "{{golden.custom.tenant}}"}')
    analyst.click(editor.ping.ping)
    analyst.wait(lambda: "tenant" in editor.notice.text() + editor.ping.outcome.text())
    assert server.requests == []
