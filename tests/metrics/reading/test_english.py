import pytest

from evaldesk.metrics.reading.english import english_terms


def terms_of(text):
    return english_terms(text, 0, len(text))


def test_each_term_gets_its_role():
    roles = [term.role.name for term in terms_of("It isn't free, but US")]
    assert roles == ["FILLER", "NEGATION", "WORD", "BREAK", "BREAK", "WORD"]


@pytest.mark.parametrize("text", ["refunds refunded", "Café cafe", "U.S. US", "Kim's Kim"])
def test_forms_of_one_word_have_one_stem(text):
    first, second = terms_of(text)
    assert first.stem == second.stem


def test_a_capital_among_the_first_two_letters_makes_a_name():
    assert [term.is_name for term in terms_of("Lisbon iPhone phone The")] == [True, True, False, False]
