from evaldesk.domain.items import ItemKind
from evaldesk.domain.spec.eval_spec import MetricSpec
from evaldesk.metrics.registry import all_metrics, scorer_for
from evaldesk.services.library.items import save_item
from evaldesk.ui.widgets.dialogs import Dialog
from tests.support.building import (
    dataset_with,
)
from tests.support.judge import model_at, verdicts

REQUIRED_SETTINGS = {
    "regex": {"pattern": " a+"},
    "json_schema": {"schema": {"const": None}},
    "prompt_alignment": {"instructions": ["Be brief"]},
    "g_eval": {"criteria": "Polite", "rubric": ["0-4: no", "5-10: yes"], "fields": ["actual_output", "context"]},
}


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


def test_every_metrics_settings_survive_its_card(analyst):
    metrics = analyst.open("metrics").saved_items.editor.metrics
    frozen = [
        scorer_for(MetricSpec(kind=kind, **REQUIRED_SETTINGS.get(kind, {}))).frozen_spec() for kind in all_metrics()
    ]
    metrics.show_body({"metrics": [spec.model_dump() for spec in frozen]})
    assert [scorer_for(MetricSpec(**entry)).frozen_spec() for entry in metrics.body()["metrics"]] == frozen
