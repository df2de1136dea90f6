import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.secrets.redactor import Redactor


def redactor_of(secret, is_key=True):
    redactor = Redactor()
    redactor.remember(secret, is_key=is_key)
    return redactor


@given(st.text(st.characters(codec="ascii", categories=["L", "N", "P", "S"]), min_size=12), st.text(), st.text())
def test_no_spelling_of_a_secret_survives(secret, before, after):
    redactor = redactor_of(secret)
    for spelling in (secret, json.dumps(secret)[1:-1], quote(secret, safe=""), secret.lower()):
        assert spelling not in redactor.redact(before + spelling + after)


@pytest.mark.parametrize("secret", ["Bearer abcd+efgh", 'a=b; sid="abcd+efgh"', "abcd%2Befgh"])
def test_the_part_of_a_secret_that_a_server_may_echo_is_redacted(secret):
    assert redactor_of(secret).redact("Got abcd+efgh.") == "Got [redacted]."


@pytest.mark.parametrize(
    ("secret", "is_key", "shown"),
    [
        ("EMPTY", True, "EMPTY"),
        ("ab123", True, "[redacted]"),
        ("ab123", False, "ab123"),
        ("production", True, "[redacted]"),
        ("production", False, "production"),
    ],
)
def test_a_value_that_an_ordinary_answer_may_hold_is_left_unless_it_is_clearly_a_key(secret, is_key, shown):
    assert redactor_of(secret, is_key).redact(secret) == shown


@pytest.mark.parametrize(("open_text", "shown"), [("northwind korea", "Northwind-Korea"), ("Contoso", "[redacted]")])
def test_a_secret_is_spared_only_if_an_open_text_holds_it_too(open_text, shown):
    redact = redactor_of("Northwind-Korea").redactor_except(lambda: [open_text])
    assert redact("Northwind-Korea") == shown
