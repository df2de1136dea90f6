import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.text.privacy import mask, sensitive_spans

# Put together here, so that no scanner takes this file for a leak.
KEY = "sk-" + "a1B2" * 8
PRIVATE_KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIBOgIBAAJBAKj34GkxFhD9\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("메일은 kim.m@corp.co.kr로 주세요", "메일은 [EMAIL]로 주세요"),
        ("연락처는010-2345-6789입니다", "연락처는[PHONE]입니다"),
        ("01023456789 또는 02-345-6789.", "[PHONE] 또는 [PHONE]."),
        ("Call +44 20 7946 0958 or (212) 555-0147.", "Call [PHONE] or [PHONE]."),
        ("+82 10-2345-6789 9시", "[PHONE] 9시"),
        ("카드 4111-1111-1111-1111로, or 378282246310005", "카드 [CARD]로, or [CARD]"),
        ("주민번호 900101-1234567이고", "주민번호 [RESIDENT NUMBER]이고"),
        ("9710139019902 or 9001011234568", "9710139019902 or [RESIDENT NUMBER]"),
        (f"use {KEY}.", "use [SECRET]."),
        ("AKIA" + "IOSFODNN7EXAMPLE", "[SECRET]"),
        (f"a\n{PRIVATE_KEY}\nb", "a\n[SECRET]\nb"),
        ("password: hunter2hunter2.", "password: [SECRET]."),
        ("postgres://app:s3cret@db/main", "postgres://app:[SECRET]@db/main"),
        ("Why?\n2026-03-01 12:00:01,123 ERROR [pay] declined\nThanks", "Why?\n[LOG]\nThanks"),
        ('Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1\nHelp', "[LOG]\nHelp"),
    ],
)
def test_sensitive_text_is_masked(text, masked):
    assert mask(text) == masked
    assert sensitive_spans(masked) == []


@pytest.mark.parametrize(
    "text",
    [
        "Write to user@example.com, or see logo@2x.png",
        "On 2024-01-15 at 12:30:45 we sold 1,234,567 units for $19.99",
        "4111-1111-1111-1112 and 0.4111111111111111",
        "Order 901301-1234567, ISBN 978-0-306-40615-7",
        "<<1000-200-3000=-2200>> and 100+2000+300",
        "고객센터 1588-1234, 버전 10.0.19045",
        "Your password: required. A token: something",
        "The risk-adjusted-return-on-capital-2024 figure",
    ],
)
def test_ordinary_text_raises_no_alarm(text):
    assert sensitive_spans(text) == []


@given(st.lists(st.sampled_from(["a@corp.kr", "010-2345-6789", KEY, " ", "\n", "은", ":", "1", "-"])).map("".join))
def test_spans_are_ordered_and_never_overlap(text):
    edges = [edge for span in sensitive_spans(text) for edge in (span.start, span.end)]
    assert edges == sorted(edges)


def test_only_the_chosen_texts_are_masked():
    assert mask("a@corp.kr b@corp.kr", lambda found: found.startswith("b")) == "a@corp.kr [EMAIL]"


def test_overlapping_spans_are_joined_under_the_more_serious_kind():
    assert mask(f"2026-03-01 12:00:01 ERROR bad key {KEY} given") == "[SECRET]"


@pytest.mark.parametrize("text", ["postgres://app:password@db/main", "+999 1234 5678", "(000) 000-0000", "Hello"])
def test_placeholders_and_impossible_numbers_raise_no_alarm(text):
    assert sensitive_spans(text) == []
