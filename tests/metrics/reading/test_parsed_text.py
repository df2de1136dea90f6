import pytest

from evaldesk.metrics.reading.parsed_text import parse_text


@pytest.mark.parametrize("text", ["It is not free.", "Neither cash nor cards.", "환불은 불가합니다."])
def test_one_negation_denies(text):
    assert parse_text(text).has_denial


@pytest.mark.parametrize("text", ["It is not only free.", "It comes without fees.", "It is never not free."])
def test_some_negations_deny_nothing(text):
    assert not parse_text(text).has_denial


@pytest.mark.parametrize(
    ("text", "other"), [("two weeks", "14 days"), ("refunded", "refunds"), ("체크 카드입니다", "체크카드")]
)
def test_a_text_has_a_term_in_any_form(text, other):
    assert all(map(parse_text(text).has, parse_text(other).key_terms))


def test_a_korean_quantity_is_one_term():
    assert [term.stem for term in parse_text("연회비는 1만 5천 원입니다").key_terms][-1] == "1만5천원"


def test_the_first_word_of_an_english_sentence_is_not_taken_for_a_name():
    (sentence,) = parse_text("Visit Lisbon.").sentences
    assert [sentence.is_name(term) for term in sentence.key_terms] == [False, True]
