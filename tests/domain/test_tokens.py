import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.text.tokens import pieces, sentences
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
def test_sentences(expected):
    assert sentences("".join(expected)) == [sentence.strip() for sentence in expected]


@given(TEXT)
def test_sentences_lose_no_word(text):
    found = sentences(text)
    assert all(sentence in text for sentence in found)
    assert "".join(filter(str.isalnum, "".join(found))) == "".join(filter(str.isalnum, text))
    assert "".join(pieces(text)) == text


@pytest.mark.parametrize("known", known_answers("sentences.jsonl"), ids=lambda known: known["text"][:30])
def test_abbreviations_citations_lists_and_wrapped_lines(known):
    assert len(sentences(known["text"])) == known["sentences"]
