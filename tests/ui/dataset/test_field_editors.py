import pytest

from evaldesk.ui.dataset.field_editors import editor_for
from tests.support.building import (
    dataset_with,
)
from tests.support.window import Analyst


@pytest.mark.parametrize(
    ("text", "counter", "remark"),
    [
        (" 😀한 ", "2 / 50,000", "Outer spaces will be trimmed."),
        ("\u3000 ", "0 / 50,000", "The question is only whitespace."),
        ("a\u200bb\u00a0c", "5 / 50,000", "2 invisible characters (U+200B, U+00A0)."),
        ("가 " * 25_000 + "끝", "50,001 / 50,000", "Question has 50,001 characters; the limit is 50,000."),
    ],
    ids=["outer spaces", "only whitespace", "invisible characters", "too long"],
)
def test_validation_is_live_and_never_rewrites_the_text(qtbot, text, counter, remark):
    question = editor_for("input")
    qtbot.addWidget(question)
    question.set_value("first")
    Analyst(qtbot, window=None).type(question.box, text)
    assert question.box.text() == text
    assert question.counter.text() == counter
    assert question.remark.text() == remark


def test_sensitive_text_is_marked_in_the_right_place_after_an_emoji(analyst, workspace):
    box = analyst.open_dataset(dataset_with(workspace, [("q",)])).editor.fields["input"].box
    analyst.type(box, "😀 010-2345-6789")
    analyst.wait(lambda: [mark.cursor.selectedText() for mark in box.extraSelections()] == ["010-2345-6789"])


def test_a_passage_is_shown_whole(analyst, workspace):
    page = analyst.open_dataset(dataset_with(workspace, [{"input": "q", "context": ["many words " * 15]}]))
    (passage,) = page.editor.fields["context"].entries
    analyst.wait(lambda: passage.box.document().size().height() > 2 and not passage.box.verticalScrollBar().maximum())
