import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.formats.decoding import decode
from tests.formats.importing import cases_in, pairs_in


def test_one_korean_row_among_many_english_ones_decides_the_encoding():
    data = ("question,answer\n" + "What is it?,This\n" * 30_000 + "영업시간은?,9시부터\n").encode("cp949")
    assert pairs_in(data)[-1] == ("영업시간은?", "9시부터")


def test_a_chosen_encoding_is_strict():
    with pytest.raises(InvalidInput, match="Line 2 is not valid euc-kr"):
        cases_in("질문,기준답변\n똠얌꿍 있나요?,네\n".encode("cp949"), encoding="euc-kr")


def test_an_unknown_encoding_is_named():
    with pytest.raises(InvalidInput, match="“klingon” is not a text encoding"):
        decode(b"text", "klingon")


def test_a_binary_file_is_refused():
    with pytest.raises(InvalidInput, match="not a text file"):
        decode(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))


@pytest.mark.parametrize(
    ("text", "line"),
    [("plain\n", None), ("plain\nthe café\nnaïve\n", "the café"), ("x" * 500 + "é", "x" * 40 + "é")],
    ids=["none", "short", "long"],
)
def test_the_first_line_that_is_not_ascii_is_given_as_a_sample(text, line):
    assert decode(text.encode(), "utf-8").non_ascii_line == line
