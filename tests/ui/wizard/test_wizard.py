import threading
import tomllib

import httpx
import pytest

from evaldesk.domain.items import ItemKind
from evaldesk.services.evaluation import result_receiver
from evaldesk.services.library.items import save_item
from evaldesk.services.results.runs import list_runs
from evaldesk.ui.items.editor import ItemDialog
from evaldesk.ui.settings.receiver_panel import KeyDialog
from evaldesk.ui.widgets.dialogs import Question
from evaldesk.ui.wizard.wizard import Wizard
from tests.support.app_server import Raw, chat_reply, free_port
from tests.support.building import dataset_with, evaluate, files_holding


@pytest.fixture
def wizard(analyst, workspace):
    rows = [
        {
            "input": f"q{n} 010-2345-6789",
            "expected_output": "yes" * bool(n),
            "actual_output": "yes",
            "custom.tone": "dry",
        }
        for n in range(5)
    ]
    analyst.open_dataset(dataset_with(workspace, rows))
    analyst.press("Evaluate")
    opened = analyst.dialog(Wizard)
    analyst.press("Next", opened)
    analyst.wait(opened.source.isVisible)
    return opened


def connect(analyst, wizard, **body):
    save_item(analyst.window.backend.workspace, ItemKind.CONNECTION, "App", body)
    analyst.click(wizard.source.choices["connection"])
    analyst.choose(wizard.source.connection.box, "App")


def start(analyst, wizard):
    if not wizard.review.isVisible():
        analyst.press("Next", wizard)
    analyst.press("Start Run", wizard)
    analyst.wait(lambda: analyst.window.here.page == "run")


def shows_pass_rate(analyst, text):
    analyst.wait(
        lambda: analyst.page.overview.pass_rate.figure.text() == text and not analyst.page.report.run.is_active
    )


def test_stored_outputs_are_the_first_choice_when_the_dataset_has_them(analyst, wizard):
    start(analyst, wizard)
    shows_pass_rate(analyst, "80.0%")


def test_a_prompt_and_its_model_are_made_without_leaving_the_wizard(analyst, wizard, server, tmp_path):
    server.answer = lambda request: chat_reply("yes")
    choice = wizard.source.prompt
    analyst.click(wizard.source.choices["prompt"])
    analyst.click(choice.prompt.new)
    prompt = analyst.dialog(ItemDialog)
    analyst.type(prompt.editor.name, "Support")
    analyst.type(prompt.editor.messages.rows[0].box, "{{질문}} {{style}}")
    analyst.click(prompt.editor.model.new)
    analyst.wait(lambda: analyst.dialog(ItemDialog) is not prompt)
    model = analyst.dialog(ItemDialog)
    analyst.fill(model.editor.form, base_url=server.url, model="m", api_key="typed-in-key")
    analyst.press("Save", model)
    analyst.wait(prompt.editor.model.value)
    analyst.press("Save", prompt)
    analyst.wait(lambda: "“style” is not mapped" in choice.preview.text())
    analyst.press("Next", wizard)
    analyst.wait(lambda: "“style” is not mapped" in wizard.notice.text())
    analyst.choose(choice.variables.boxes["style"], "tone")
    assert "q0 010-2345-6789 dry" in choice.preview.text()
    assert server.requests == []
    start(analyst, wizard)
    shows_pass_rate(analyst, "80.0%")
    assert {request.headers["Authorization"] for request in server.requests} == {"Bearer typed-in-key"}
    assert files_holding(tmp_path, "typed-in-key") == []
    analyst.press("Evaluate Again")
    again = analyst.dialog(Wizard).source
    analyst.wait(
        lambda: again.choices["prompt"].isChecked() and again.prompt.variables.mapping().get("style") == "custom.tone"
    )


def test_the_review_warns_projects_and_saves_an_eval_file(analyst, wizard, server, tmp_path):
    connect(analyst, wizard, url=server.url)
    analyst.press("Next", wizard)
    review = wizard.review
    analyst.wait(lambda: "1 case lacks it" in review.summary.text())
    assert (
        f"5 cases hold what looks like personal data or a secret, and will be sent to {server.url}"
        in review.summary.text()
    )
    analyst.choose(review.scope, "A random sample")
    review.size_box.setValue(4)
    review.repeats.setValue(2)
    analyst.wait(lambda: "4 cases × 2" in review.summary.text())
    analyst.press("Try 3 Cases", wizard)
    analyst.wait(lambda: "About 8 calls" in review.summary.text())
    analyst.press("Save as Eval File…", wizard)
    analyst.pick_file(tmp_path / "e.toml")
    analyst.wait(lambda: "Saved" in wizard.notice.text())
    saved = tomllib.loads((tmp_path / "e.toml").read_text("utf-8"))
    assert (saved["cases"], saved["repeats"], saved["connection"]["url"]) == ({"sample": 4}, 2, server.url)
    start(analyst, wizard)
    analyst.wait(lambda: analyst.page.report and analyst.page.report.run.done == 4)
    assert len(server.requests) == 3 + 8


def test_a_dead_endpoint_is_explained_in_the_wizard_and_on_the_run(analyst, wizard):
    connect(analyst, wizard, url=f"http://127.0.0.1:{free_port()}", retries=0)
    analyst.press("Next", wizard)
    analyst.wait(lambda: wizard.plan)
    analyst.press("Try 3 Cases", wizard)
    analyst.wait(lambda: "Cannot reach" in wizard.notice.text())
    start(analyst, wizard)
    analyst.wait(lambda: analyst.page.state.text().startswith("Paused: 0 of 5 cases are saved. Cannot reach"))


def test_an_async_agent_gets_a_callback_url_and_a_key(analyst, wizard, server):
    server.answer = lambda request: Raw(status=202)
    connect(analyst, wizard, url=server.url, async_responses=True)
    analyst.wait(lambda: "/v1/test-runs/evaluate/" in wizard.source.callback.example.text())
    analyst.press("Next", wizard)
    analyst.wait(lambda: "Make the key first" in wizard.notice.text())
    analyst.press("Make the Key", wizard)
    dialog = analyst.dialog(KeyDialog)
    key, url = dialog.key.text(), result_receiver.callback_url(wizard.source.callback.settings)
    analyst.press("Copy and Close", dialog)
    start(analyst, wizard)
    analyst.wait(lambda: "post 5 results" in analyst.page.progress.waiting.text())
    analyst.press("Pause")
    analyst.wait(lambda: analyst.page.state.text().startswith("Paused"))
    for request in server.requests:
        reply = httpx.post(
            url.format(**request.json),
            headers={"CONFIDENT_API_KEY": key},
            json={"actualOutput": "yes"},
            trust_env=False,
        )
        assert reply.status_code == 200
    analyst.press("Resume")
    shows_pass_rate(analyst, "80.0%")
    assert len(server.requests) == 5


def test_an_agent_on_another_host_stops_the_wizard(analyst, wizard, workspace):
    result_receiver.rotate_key(workspace)
    connect(analyst, wizard, url="http://agent.invalid", async_responses=True)
    analyst.press("Next", wizard)
    question = analyst.dialog(Question)
    assert question.confirm.text() == "Listen on That Network"
    analyst.press("Cancel", question)
    assert wizard.source.isVisible()
    assert result_receiver.receiver_settings(workspace).host == "127.0.0.1"


@pytest.mark.parametrize(
    ("choice", "status"), [("Go On in the Background", "completed"), ("Pause and Close", "paused")]
)
def test_closing_the_window_asks_about_its_run(analyst, wizard, server, workspace, choice, status):
    released = threading.Event()
    server.answer = lambda request: released.wait() and {"output": "yes"}
    connect(analyst, wizard, url=server.url)
    start(analyst, wizard)
    analyst.window.close()
    analyst.press(choice, analyst.dialog(Question))
    analyst.wait(analyst.window.isHidden)
    released.set()
    analyst.wait(lambda: list_runs(workspace)[0].status == status)


def test_evaluate_again_starts_from_the_run_in_view(analyst, workspace, server):
    dataset_id = dataset_with(workspace, [("q", "q", "q")])
    for name in ("Another", "App"):
        item = save_item(workspace, ItemKind.CONNECTION, name, {"url": server.url})
    metrics = [{"kind": "chrf", "threshold": 0.25}]
    run = evaluate(
        workspace, dataset_id, metrics=metrics, connection={"url": server.url, "saved_id": item.uuid}, repeats=2
    ).run
    page = analyst.open("run", run.id)
    analyst.wait(lambda: page.report)
    analyst.press("Evaluate Again")
    wizard = analyst.dialog(Wizard)
    assert [(metric["kind"], metric["threshold"]) for metric in wizard.metrics.choices()["metrics"]] == [("chrf", 0.25)]
    assert wizard.source.choices["connection"].isChecked()
    assert wizard.source.connection.item.name == "App"
    assert wizard.review.repeats.value() == 2
    analyst.click(wizard.cancel)
