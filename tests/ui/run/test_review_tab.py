import pytest
from PySide6.QtCore import Qt

from evaldesk.services.results.reviews import review_of
from tests.ui.run.three_runs import three_runs


@pytest.fixture
def runs(workspace, server):
    return three_runs(workspace, server)


def test_labelling_blind_by_keyboard_gives_a_corrected_pass_rate(analyst, runs, workspace):
    page = analyst.open("run", runs[1].id)
    tab = page.review
    analyst.tab(page.tabs, "Review")
    analyst.wait(lambda: tab.case)
    assert not any(word in tab.pane.text() for word in ("Passed", "Failed", "✓", "✕"))
    analyst.type(tab.note, "too terse, 1 of 2")
    for count in range(1, 51):
        assert "Label more" in tab.results.advice.text()
        analyst.key(tab.pane.view, Qt.Key.Key_F if tab.case.case_order < 30 else Qt.Key.Key_1)
        analyst.wait(lambda: f"Number {count + 1} " in tab.place.text())  # noqa: B023
    review = review_of(workspace, runs[1].id)
    assert review.labelled[0].note == "too terse, 1 of 2"
    assert tab.results.corrected.figure.text() == f"{review.corrected.value:.1%}"
    assert review.corrected.interval[1] < 0.9
    analyst.click(tab.results.cells["fail", True])
    analyst.wait(lambda: page.cases.table.rows.rowCount() == review.agreement.let_through > 0)
