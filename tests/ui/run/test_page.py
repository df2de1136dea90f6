import pytest

from tests.support.app_server import Raw
from tests.support.building import dataset_with, evaluate
from tests.ui.run.three_runs import three_runs


@pytest.fixture
def runs(workspace, server):
    return three_runs(workspace, server)


def test_errors_are_retried_from_the_page(analyst, workspace, server):
    healthy, server.answer = server.answer, lambda request: Raw(status=400)
    page = analyst.open(
        "run", evaluate(workspace, dataset_with(workspace, [("q", "q")]), connection={"url": server.url}).run.id
    )
    server.answer = healthy
    analyst.press("Retry Errors")
    analyst.wait(lambda: page.overview.pass_rate.figure.text() == "100.0%")


def test_the_runs_list_has_a_trend_that_opens_runs(analyst, runs):
    page = analyst.open("runs")
    analyst.wait(lambda: page.trend and page.trend.isVisible())
    analyst.click_chart(page.trend, 1, 0.9)
    analyst.wait(lambda: analyst.window.here.subject == runs[1].id)
