from evaldesk.domain.items import ItemKind
from evaldesk.services.library import prompts
from evaldesk.services.library.items import save_item
from evaldesk.ui.wizard.wizard import Wizard
from tests.support.app_server import chat_reply
from tests.support.building import echo_set
from tests.support.judge import model_at


def test_a_prompt_is_evaluated_from_the_studio_and_a_hasty_click_counts(analyst, workspace, server):
    server.answer = lambda request: chat_reply("q1")
    echo_set(workspace, 9)
    model = save_item(workspace, ItemKind.MODEL, "Model", model_at(server))
    prompts.save_version(workspace, "Bot", {"template": "{{question}}", "saved_model": model.uuid})
    analyst.open("prompts")
    analyst.press("Evaluate")
    wizard = analyst.dialog(Wizard)
    for step in (wizard.source, wizard.review):
        analyst.click(wizard.confirm)
        analyst.wait(step.isVisible)
    analyst.wait(wizard.confirm.isEnabled)
    analyst.choose(wizard.review.scope, "A random sample")
    wizard.review.size_box.setValue(4)
    wizard.confirm.click()
    analyst.wait(
        lambda: analyst.window.here.page == "run" and analyst.page.report and analyst.page.report.run.done == 4
    )
    assert (analyst.page.report.run.name, analyst.page.report.run.total) == ("Run 1 · Bot v1", 4)
