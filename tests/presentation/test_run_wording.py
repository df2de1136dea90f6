import pytest

from evaldesk.domain.run_headlines import RunHeadline
from evaldesk.presentation.run_wording import headline_text
from tests.domain.examples import F1, run_with


@pytest.mark.parametrize(
    ("counts", "text"),
    [
        ({}, "No case has been evaluated yet."),
        ({"errored": 100}, "Every case ended in an error, so there is no pass rate."),
        ({"passed": 3, "errored": 1}, "3 of the 4 cases evaluated so far passed."),
        ({"unscored": 99, "errored": 1}, "No case was scored. 1 ended in an error."),
        ({"passed": 98, "unsure": 2}, "98.0% to 100.0% passed: 2 cases need a look."),
        ({"passed": 100, "repeats": 2, "passed_repeats": 200}, "200 of 200 outputs passed (100.0%)."),
    ],
)
def test_a_headline_says_what_passed_or_why_there_is_no_rate(counts, text):
    assert headline_text(RunHeadline(run_with(**counts))) == text


def test_a_headline_says_what_a_pass_does_not_show():
    headline = RunHeadline(run_with(passed=100), measures_only_wording=True, unmeasured_metrics=[F1])
    assert headline_text(headline) == (
        "100 of 100 cases passed (100.0%). A pass means only that the wording is close to the reference's. "
        "Not measured, for lack of a field: Token F1."
    )
