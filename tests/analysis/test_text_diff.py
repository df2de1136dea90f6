from hypothesis import given
from hypothesis import strategies as st

from evaldesk.analysis.text_diff import aligned, text_diff


def changed_parts(old, new):
    return [[text for text, is_changed in side if is_changed] for side in text_diff(old, new)]


def test_equal_texts_are_one_unchanged_segment():
    assert text_diff("a b", "a b") == ([("a b", False)], [("a b", False)])


def test_an_insertion_is_marked_only_in_the_new_text():
    assert text_diff("a c", "a b c") == ([("a c", False)], [("a ", False), ("b ", True), ("c", False)])


def test_a_korean_particle_is_marked_without_its_word():
    assert changed_parts("배송비는 무료", "배송비가 무료") == [["는"], ["가"]]


def test_the_unicode_form_is_no_change():
    assert changed_parts("한", "\u1112\u1161\u11ab") == [[], []]


def test_unrelated_passages_are_marked_whole_with_the_spaces_inside_them():
    assert changed_parts("red green", "blue pink") == [["red green"], ["blue pink"]]


def test_the_space_after_a_changed_word_is_not_marked():
    assert changed_parts("red green end", "blue pink end") == [["red green"], ["blue pink"]]


def test_aligned_parts_stand_side_by_side():
    assert [pair for pair in aligned("a b c", "a x c") if any(pair)] == [
        ("a ", "a "),
        ("b", "x"),
        (" ", " "),
        ("c", "c"),
    ]


def test_the_middle_of_two_huge_texts_is_marked_without_being_matched():
    middle = "a " * 25_000
    assert changed_parts(f"start x {middle}x end", f"start y {middle}y end") == [[f"x {middle}x"], [f"y {middle}y"]]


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
