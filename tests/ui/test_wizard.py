import threading

import pytest

from evaldesk.services.runs import list_runs
from evaldesk.ui.widgets.dialogs import Question
from evaldesk.ui.wizard.wizard import Wizard
from tests.support.app_server import chat_reply, free_port
from tests.support.building import dataset_with, files_holding


@pytest.fixture
def wizard(analyst, workspace):
    analyst.open_dataset(
        dataset_with(
            workspace, [{"input": "q", "expected_output": "yes", "actual_output": "yes", "custom.tone": "dry"}]
        )
    )
    analyst.press("Evaluate")
    opened = analyst.dialog(Wizard)
    analyst.press("Next", opened)
    analyst.wait(opened.source.isVisible)
    return opened


def start(analyst, wizard):
    analyst.press("Next", wizard)
    analyst.press("Start Run", wizard)
    analyst.wait(lambda: analyst.window.here.page == "run")


def test_stored_outputs_are_the_first_choice_when_the_dataset_has_them(analyst, wizard):
    start(analyst, wizard)
    analyst.wait(lambda: analyst.page.overview.pass_rate.figure.text() == "100.0%")


def test_a_prompt_needs_every_variable_mapped_and_its_key_is_never_stored(analyst, wizard, server, tmp_path):
    server.answer = lambda request: chat_reply("yes")
    form = wizard.source.prompt
    analyst.click(wizard.source.choices["prompt"])
    for field, text in (
        (form.base_url, server.url),
        (form.model, "m"),
        (form.api_key, "typed-in-key"),
        (form.template, "{{질문}} {{style}}"),
    ):
        analyst.type(field, text)
    analyst.press("Next", wizard)
    analyst.wait(lambda: "“style” is not mapped" in wizard.notice.text())
    analyst.choose(form.variables["style"], "tone")
    start(analyst, wizard)
    analyst.wait(lambda: analyst.page.overview.pass_rate.figure.text() == "100.0%")
    (request,) = server.requests
    assert (request.json["messages"][0]["content"], request.headers["Authorization"]) == (
        "q dry",
        "Bearer typed-in-key",
    )
    assert files_holding(tmp_path, "typed-in-key") == []


def test_a_dead_endpoint_is_explained_in_the_wizard_and_on_the_run(analyst, wizard):
    analyst.click(wizard.source.choices["connection"])
    analyst.type(wizard.source.connection.url, f"http://127.0.0.1:{free_port()}")
    analyst.press("Try the First Case", wizard)
    analyst.wait(lambda: "Cannot reach" in wizard.notice.text())
    start(analyst, wizard)
    analyst.wait(lambda: analyst.page.state.text().startswith("Paused: 0 of 1 cases are saved. Cannot reach"))


@pytest.mark.parametrize(
    ("choice", "status"), [("Go On in the Background", "completed"), ("Pause and Close", "paused")]
)
def test_closing_the_window_asks_about_its_run(analyst, wizard, server, workspace, choice, status):
    released = threading.Event()
    server.answer = lambda request: released.wait() and {"output": "yes"}
    analyst.click(wizard.source.choices["connection"])
    analyst.type(wizard.source.connection.url, server.url)
    start(analyst, wizard)
    analyst.window.close()
    analyst.press(choice, analyst.dialog(Question))
    analyst.wait(analyst.window.isHidden)
    released.set()
    analyst.wait(lambda: list_runs(workspace)[0].status == status)
