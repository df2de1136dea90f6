import pytest

from evaldesk.metrics.matching.mentions import (
    mentions_by_initials,
    mentions_of_korean,
    mentions_of_phrase,
    mentions_of_term,
)
from evaldesk.metrics.reading.parsed_text import parse_text


def sentence(text):
    return parse_text(text).sentences[0]


def mentions(word, output):
    return mentions_of_term(sentence(word).key_terms[0], parse_text(output))


def texts(found):
    return [mention.text for mention in found]


@pytest.mark.parametrize(
    ("word", "output", "found"),
    [
        ("refund", "Refunds are refunded.", ["Refunds", "refunded"]),
        ("epithelium", "It is epithelial.", ["epithelial"]),
        ("14 days", "It is 2 weeks, not 3 days.", ["2 weeks"]),
        ("서울", "서울특별시입니다", ["서울특별시"]),
        ("art", "It is a party.", []),
    ],
)
def test_a_term_is_found_in_its_other_forms(word, output, found):
    assert texts(mentions(word, output)) == found


def test_a_phrase_is_found_however_it_is_spaced():
    assert texts(mentions_of_phrase(sentence("wifi").terms, parse_text("Use Wi-Fi."))) == ["Wi-Fi"]


@pytest.mark.parametrize(("output", "count"), [("행복 드림입니다", 1), ("행복드림카드입니다", 0)])
def test_a_korean_name_is_found_only_as_a_whole_noun(output, count):
    assert len(mentions_of_korean(sentence("행복드림"), parse_text(output))) == count


@pytest.mark.parametrize(
    ("name", "output", "found"),
    [
        ("World Health Organization", "Ask the WHO.", ["WHO"]),
        ("FBI", "Ask us. It is the Federal Bureau of Investigation.", ["Federal Bureau of Investigation"]),
        ("FBI", "Fred went to see Bob and then to see Ida.", []),
    ],
)
def test_an_acronym_and_its_full_name_stand_for_each_other(name, output, found):
    assert texts(mentions_by_initials(sentence(name), parse_text(output))) == found


@pytest.mark.parametrize(
    ("word", "output", "is_denied"),
    [
        ("Lisbon", "It is not in Lisbon.", True),
        ("서울", "서울이 아니라 부산입니다", True),
        ("가능", "불가능합니다", True),
        ("Lisbon", "Not Porto but Lisbon.", False),
    ],
)
def test_a_mention_knows_whether_it_is_denied(word, output, is_denied):
    assert mentions(word, output)[0].is_denied is is_denied


@pytest.mark.parametrize("output", ["It is Lisbon or Porto.", "It is Porto or Lisbon."])
def test_a_mention_knows_its_alternative(output):
    assert mentions("Lisbon", output)[0].alternative().spelling == "porto"
