from hypothesis import given
from hypothesis import strategies as st

from evaldesk.analysis.text_diff import text_diff


def test_a_diff_goes_by_word_and_by_korean_syllable():
    changed = [
        [text for text, is_changed in side if is_changed]
        for side in text_diff("The fee 배송비는 무료 today", "The fees 배송비가 무료 today")
    ]
    assert changed == [["fee", "는"], ["fees", "가"]]


@given(*[st.text("ab 가나\n.")] * 2)
def test_a_diff_keeps_both_texts_and_their_unmarked_parts_agree(a, b):
    left, right = text_diff(a, b)
    assert ["".join(text for text, _ in side) for side in (left, right)] == [a, b]
    assert len({"".join(text for text, is_changed in side if not is_changed) for side in (left, right)}) == 1
