import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.ui.widgets.controls import LineEdit, Number, Pairs


@pytest.mark.parametrize(
    ("text", "is_secret", "is_hidden"),
    [("sk-123", True, True), ("${HOME}", True, False), ("${secret:abc}", False, True), ("plain", False, False)],
)
def test_a_secret_shows_as_dots_but_a_variables_name_does_not(qtbot, text, is_secret, is_hidden):
    edit = LineEdit(is_secret=is_secret)
    qtbot.addWidget(edit)
    edit.set_text(text)
    assert (edit.displayText() != text) is is_hidden


@pytest.mark.parametrize("text", ["many", "nan", "inf"])
def test_a_number_must_be_finite(qtbot, text):
    number = Number("Retries")
    qtbot.addWidget(number)
    number.edit.setText(text)
    with pytest.raises(InvalidInput, match="“Retries” must be a number"):
        number.value()


@pytest.fixture
def headers(qtbot):
    headers = Pairs("Headers")
    qtbot.addWidget(headers)
    return headers


def test_a_blank_pair_is_left_out(headers):
    headers.set_value({" Accept ": " text/plain ", "": ""})
    assert headers.value() == {"Accept": "text/plain"}


@pytest.mark.parametrize("pairs", [{"": "nameless"}, {"Accept": "a", " Accept": "b"}])
def test_each_pair_needs_a_name_of_its_own(headers, pairs):
    headers.set_value(pairs)
    with pytest.raises(InvalidInput, match="needs a name of its own"):
        headers.value()
