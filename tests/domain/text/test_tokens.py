import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.text.tokens import pieces, sentences, with_spaced_syllables, words
from tests.support.building import known_answers

TEXT = st.lists(st.sampled_from(["a", "B", "됩니다", ".", "?", " ", "\n", "1", "-", "。", "Mr", "😀"])).map("".join)


@pytest.mark.parametrize(
    "expected",
    [
        ["- 당일 환불 가능\n", "- 수수료 없어요~"],
        ["환불됩니다.", "수수료는 1.5%입니다. ", "감사합니다!"],
        ["Dr. Kim met J. Lee, e.g. at 3 p.m. today. ", "He left."],
        ["1. Open it\n", "2. Close it"],
    ],
)
def test_text_is_split_at_stops_and_line_ends(expected):
    assert sentences("".join(expected)) == [sentence.strip() for sentence in expected]


@given(TEXT)
def test_sentences_lose_no_word(text):
    found = sentences(text)
    assert all(sentence in text for sentence in found)
    assert "".join(filter(str.isalnum, "".join(found))) == "".join(filter(str.isalnum, text))


@pytest.mark.parametrize("known", known_answers("sentences.jsonl"), ids=lambda known: known["text"][:30])
def test_abbreviations_citations_lists_and_wrapped_lines_end_no_sentence(known):
    assert len(sentences(known["text"])) == known["sentences"]


@given(TEXT)
def test_pieces_join_up_to_the_text(text):
    assert "".join(pieces(text)) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It's 5_KM.", ["it", "s", "5", "km"]),
        ("서울은 Café", ["서", "울", "은", "café"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
    ],
)
def test_words_are_lower_case_and_korean_goes_by_syllable(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(("text", "expected"), [("a b", ["a", "b"]), ("KTX서울", ["KTX", "서", "울"])])
def test_spaced_syllables_split_at_spaces(text, expected):
    assert with_spaced_syllables(text).split() == expected
