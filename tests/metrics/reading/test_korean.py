import pytest

from evaldesk.metrics.reading.korean import korean_terms


def key_terms(text):
    return [term for term in korean_terms(text) if term.is_key]


def test_particles_endings_and_a_polite_address_carry_no_meaning():
    assert [term.stem for term in key_terms("고객님, 환불은 앱에서 합니다.")] == ["환불", "앱"]


@pytest.mark.parametrize("text", ["환불할 수 있습니다", "환불 가능합니다", "환불 불가입니다"])
def test_every_way_to_speak_of_possibility_has_one_stem(text):
    assert [term.stem for term in key_terms(text)] == ["환불", "가능"]


def test_a_noun_with_a_verb_suffix_is_a_verb():
    assert [term.is_verb for term in key_terms("카드를 신청합니다")] == [False, True]


def test_the_nouns_of_one_word_know_their_compound():
    assert {term.compound for term in key_terms("청년희망적금입니다")} == {"청년희망적금"}
