import pytest

from tests.support.app_server import Raw
from tests.support.building import dataset_with, known_answers

DIFY_STREAM = next(reply for reply in known_answers("replies.jsonl") if reply["name"] == "dify plain")


@pytest.fixture
def editor(analyst, server):
    analyst.command("new_connection")
    analyst.wait(lambda: analyst.window.here.page == "settings" and analyst.page.connections.is_open)
    editor = analyst.page.connections.editor
    analyst.fill(editor.form, url=server.url)
    return editor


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
