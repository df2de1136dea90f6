import pytest

from evaldesk.domain.case_fields import CASE_FIELDS, STRUCTURED_FIELDS
from evaldesk.domain.cases import Content


def test_a_case_has_its_fields_in_the_tables_order():
    assert Content._fields == (*CASE_FIELDS, "custom")


@pytest.mark.parametrize("key", [key for key in CASE_FIELDS if key != "input"])
def test_a_field_defaults_to_text_exactly_if_its_shape_is_text(key):
    assert isinstance(Content._field_defaults[key], str) == (key not in STRUCTURED_FIELDS)
