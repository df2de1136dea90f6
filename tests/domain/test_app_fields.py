import pytest

from evaldesk.domain.app_fields import app_field
from evaldesk.domain.errors import InvalidInput


@pytest.mark.parametrize(
    ("value", "passages"),
    [(["a", " ", {"page_content": "b"}], ("a", "b")), ("['one passage']", ("['one passage']",)), (None, ())],
)
def test_passages_are_unwrapped_and_blank_ones_dropped(value, passages):
    assert app_field("retrieval_context", value) == passages


def test_passages_that_are_no_list_are_refused():
    with pytest.raises(InvalidInput, match="Retrieval context must be a list of passages"):
        app_field("retrieval_context", {"text": "a"})


def test_a_character_that_cannot_be_stored_is_replaced_and_not_refused():
    assert app_field("actual_output", "a\0b") == "a\ufffdb"


def test_a_reported_value_must_keep_the_rules_of_its_field():
    with pytest.raises(InvalidInput, match="needs a name"):
        app_field("tools_called", [{"arguments": {}}])
