"""What the wizard chooses, and the run that comes of it."""

from evaldesk.domain.items import ItemKind
from evaldesk.services.library.items import save_item
from evaldesk.services.results.runs import stored_spec
from evaldesk.ui.wizard.wizard import Wizard
from tests.support.building import dataset_with, evaluate, returns_set
from tests.support.judge import model_at


def open_wizard(analyst, dataset_id):
    analyst.open_dataset(dataset_id)
    analyst.press("Evaluate")
    return analyst.dialog(Wizard)


def finish(analyst, wizard):
    """Returns the run's page once the run is over."""
    for step in (wizard.source, wizard.review):
        analyst.press("Next", wizard)
        analyst.wait(step.isVisible)
    before = analyst.window.here
    analyst.press("Start Run", wizard)
    analyst.wait(lambda: analyst.window.here != before and analyst.page.report)
    analyst.wait(lambda: analyst.page.report.run.id == analyst.window.here.subject)
    analyst.wait(lambda: analyst.page.report.run.status == "completed")
    return analyst.page


def kinds_in(wizard):
    return [card.definition.kind for card in wizard.metrics.set.cards]


def test_auto_says_what_it_chose_and_its_unsure_cases_are_a_click_away(analyst, workspace, server):
    save_item(workspace, ItemKind.MODEL, "Paid judge", model_at(server))
    wizard = open_wizard(analyst, returns_set(workspace))
    assert wizard.metrics.collection.currentText() == "Auto"
    assert kinds_in(wizard) == ["answer_match"]
    assert "short answers" in wizard.metrics.reason.text()
    page = finish(analyst, wizard)
    assert page.overview.pass_rate.figure.text() == "25% to 50%"
    assert server.requests == []
    for click in (
        lambda: analyst.click(page.overview.tiles["unsure"]),
        lambda: analyst.click_chart(page.overview.histograms[0], -0.15, 0.5),
    ):
        analyst.tab(page.tabs, "Overview")
        click()
        analyst.wait(lambda: page.cases.isVisible() and analyst.column(page.cases.table, "#") == ["3"])


def test_a_judge_lets_auto_check_the_passages_too(analyst, workspace, server):
    save_item(workspace, ItemKind.MODEL, "Judge", model_at(server))
    case = {"input": "Fee?", "expected_output": "Free", "actual_output": "Free", "retrieval_context": ["It is free."]}
    wizard = open_wizard(analyst, dataset_with(workspace, [case]))
    analyst.choose(wizard.metrics.set.models["judge"].box, "Judge")
    analyst.wait(lambda: kinds_in(wizard) == ["answer_match", "faithfulness"])
    assert "The judge also checks" in wizard.metrics.reason.text()


def test_a_threshold_that_is_not_edited_stays_exact(analyst, workspace):
    first = evaluate(workspace, returns_set(workspace), metrics=[{"kind": "token_f1", "threshold": 0.123456}]).run
    analyst.open("run", first.id)
    analyst.press("Evaluate Again")
    wizard = analyst.dialog(Wizard)
    second = finish(analyst, wizard).report.run
    assert second.id != first.id
    assert stored_spec(workspace, second.id).metrics[0].threshold == 0.123456
