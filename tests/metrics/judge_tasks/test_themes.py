import pytest

from evaldesk.domain.cases import Content
from evaldesk.domain.outcomes import Generation, Score, Verdict
from evaldesk.domain.runs import RunCase
from evaldesk.metrics.judge.request import ParsedReply, UnusableReply
from evaldesk.metrics.judge_tasks.themes import ask_for_themes


def failed_case(case_id, output):
    scores = {0: Score.of(0, "Too low."), 1: Score.of(1, "Fine.")}
    return RunCase(case_id, case_id, Content("q"), Verdict.FAILED, Generation(output), scores, False, False)


REQUEST = ask_for_themes([failed_case(10, "a"), failed_case(20, "")], thresholds=[0.5, 0.5])


def read(themes):
    return REQUEST.read(ParsedReply({"themes": themes}, None))


def test_the_judge_sees_each_output_with_the_reasons_of_the_failed_metrics():
    assert REQUEST.material["failures"] == [
        "question: q | output: a | why it failed: Too low.",
        "question: q | output:  | why it failed: Too low.",
    ]


def test_themes_come_largest_first_with_the_ids_of_their_cases():
    themes = read(
        [{"title": "One", "cases": [2]}, {"title": "Both", "cases": [2, 1, 2]}, {"title": "None", "cases": []}]
    )
    assert [(theme["title"], theme["case_ids"]) for theme in themes] == [("Both", [10, 20]), ("One", [20])]


@pytest.mark.parametrize(
    "theme", [{"cases": [1]}, {"title": "t"}, {"title": "t", "cases": [3]}, {"title": "t", "cases": [True]}]
)
def test_a_theme_needs_a_title_and_cases_of_the_sample(theme):
    with pytest.raises(UnusableReply, match="no title, or names a case"):
        read([theme])


@pytest.mark.parametrize("themes", [[], "none"])
def test_a_reply_without_themes_is_unusable(themes):
    with pytest.raises(UnusableReply, match="found no themes"):
        read(themes)
