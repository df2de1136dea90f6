import pytest

from evaldesk.formats.document import CaseCard, Chart, Charts, Figures, Heading, Paragraph, ReportTable
from evaldesk.formats.markdown import as_markdown


def rendered(*blocks):
    """The Markdown below the title, as a list of its blocks."""
    _title, *parts = as_markdown("Report", blocks).rstrip("\n").split("\n\n")
    return parts


def cards(count):
    return [CaseCard(("Failed", "bad"), f"Case {number}", []) for number in range(1, count + 1)]


def test_a_report_has_a_title_headings_and_a_bold_lead():
    blocks = [Paragraph("Nine passed", is_lead=True), Heading("Metrics"), Paragraph("Fine", "good")]
    assert as_markdown("Nightly", blocks) == "# Nightly\n\n**Nine passed**\n\n## Metrics\n\nFine\n"


def test_a_grid_becomes_a_table_that_no_cell_can_break():
    grid = ReportTable(["Metric", "Mean"], [["a|b\nc", ("0.4", "bad")]])
    assert rendered(grid) == ["| Metric | Mean |\n|---|---|\n| a\\|b c | 0.4 |"]


def test_figures_become_a_table_of_one_row():
    figures = Figures([("Passed", ("9", "good")), ("Failed", "1")])
    assert rendered(figures) == ["| Passed | Failed |\n|---|---|\n| 9 | 1 |"]


def test_charts_are_left_out():
    assert rendered(Charts([Chart("Scores", [("Cases", "accent", [1])])])) == []


def test_twenty_cases_are_all_listed():
    assert rendered(*cards(20)) == [f"- **Failed** Case {number}" for number in range(1, 21)]


def test_further_cases_become_one_ellipsis():
    assert rendered(*cards(25)) == [*rendered(*cards(20)), "- …"]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("*a* <b> [c]", r"\*a\* \<b\> \[c\]"),
        ("https://app.test www.app.test", r"https\://app.test www\.app.test"),
        ("@team #12", "@\u200bteam \\#12"),
        ("1. one", r"1\. one"),
        ("- item", r"\- item"),
    ],
)
def test_text_makes_no_markup_link_or_mention(text, escaped):
    assert rendered(Paragraph(text)) == [escaped]
