from xml.etree import ElementTree

import pytest

from evaldesk.formats.document import CaseCard, Chart, Charts, Figures, Heading, Paragraph, ReportTable
from evaldesk.formats.html_page import as_html


def body_of(*blocks, title="Report"):
    page = as_html(title, blocks)
    return ElementTree.fromstring(page[page.index("<body>") : page.index("</html>")])


def drawing_of(*series, threshold=None):
    return body_of(Charts([Chart("Scores", series, threshold)])).find(".//svg")


def styled(elements):
    return [(element.text, element.get("class")) for element in elements]


def test_the_page_may_load_and_run_nothing():
    assert "content=\"default-src 'none'; style-src 'unsafe-inline'\"" in as_html("Report", [])


def test_markup_in_any_text_is_shown_as_text():
    text = "<script>a & b</script>"
    blocks = [
        Heading(text),
        Paragraph(text),
        Figures([(text, text)]),
        ReportTable([text], [[text]]),
        Charts([Chart(text, [(text, "good", [1])])]),
        CaseCard((text, "bad"), text, [[(text, [(text, ""), (text, "good")])]]),
    ]
    assert "<script>" not in as_html(text, blocks)
    assert body_of(*blocks, title=text).findtext("h2") == text


def test_a_paragraph_is_styled_by_its_tone_and_role():
    body = body_of(Paragraph("Worse", "bad", is_lead=True), Paragraph("Note", "muted"), Paragraph("Plain"))
    assert styled(body.iter("p")) == [("Worse", "lead bad"), ("Note", "muted"), ("Plain", None)]


def test_a_figure_stands_with_its_caption():
    [tile] = body_of(Figures([("Passed", ("9", "good"))])).find("div[@class='figures']")
    assert styled(tile) == [("Passed", None), ("9", "good")]


def test_a_grid_becomes_a_table():
    header, row = body_of(ReportTable(["Metric", "Mean"], [["F1", ("0.4", "bad")]])).find("table")
    assert styled(header.iter("th")) == [("Metric", None), ("Mean", None)]
    assert styled(row.iter("td")) == [("F1", None), ("0.4", "bad")]


def test_a_case_opens_to_columns_in_which_toned_parts_are_highlighted():
    columns = [[("Question", [("When?", "")])], [("Output", [("At ", ""), ("nine", "bad")])]]
    card = body_of(CaseCard(("Failed", "bad"), "#1", columns)).find("details")
    assert "".join(card.find("summary").itertext()) == "Failed #1"
    assert [list(column.itertext()) for column in card.find("section")] == [
        ["Question", "When?"],
        ["Output", "At ", "nine"],
    ]
    assert styled(card.iter("mark")) == [("nine", "bad")]


def test_bars_stand_on_the_axis_in_proportion_to_their_counts():
    bars = drawing_of(("Cases", "accent", [2, 0, 4])).findall("rect")
    assert [float(bar.get("height")) for bar in bars] == [46, 92]
    assert [float(bar.get("y")) + float(bar.get("height")) for bar in bars] == [118, 118]


def test_the_bars_of_two_series_stand_side_by_side():
    left, right = drawing_of(("A", "muted", [1, 0]), ("B", "accent", [1, 0])).findall("rect")
    assert float(left.get("x")) + float(left.get("width")) == float(right.get("x"))


def test_a_chart_without_scores_has_only_its_axis():
    assert list(drawing_of(("Cases", "accent", [0, 0])).itertext()) == ["0", "0.2", "0.4", "0.6", "0.8", "1"]


def test_the_threshold_is_a_line_above_its_place_on_the_axis():
    drawing = drawing_of(("Cases", "accent", [1]), threshold=0.6)
    x = float(drawing.find("text[.='0.6']").get("x"))
    assert drawing.find("path[@class='threshold']").get("d").startswith(f"M{x} ")


@pytest.mark.parametrize(("count", "label"), [(999, "999"), (1000, "1.0k"), (9949, "9.9k"), (9950, "10k")])
def test_a_bar_has_a_short_label_and_an_exact_tooltip(count, label):
    drawing = drawing_of(("Cases", "accent", [count]))
    assert drawing.findtext("text[@class='accent']") == label
    assert drawing.findtext("rect/title") == f"Cases: {count:,}"
