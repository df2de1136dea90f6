import pytest

from evaldesk.analysis.masked_texts import masked_texts
from evaldesk.domain.cases import Content


def masked_in(before, after):
    return list(masked_texts(Content(before), Content(after)))


@pytest.mark.parametrize("mask", ["***", "○○", "XXX", "OO", "###", "[name]", "<NAME>"])
def test_the_text_under_a_mask_is_found(mask):
    assert masked_in("Ask Minji today", f"Ask {mask} today") == ["Minji"]


def test_masks_at_both_ends_of_a_text_are_found():
    assert masked_in("Minji met Omar", "*** met [name]") == ["Minji", "Omar"]


@pytest.mark.parametrize("masked", ["홍*동", "홍○○", "***"])
def test_a_korean_name_that_is_masked_in_part_is_found_whole(masked):
    assert masked_in("저는 홍길동입니다", f"저는 {masked}입니다") == ["홍길동"]


def test_a_name_of_two_syllables_ends_at_the_end_of_the_text():
    assert masked_in("저는 이준", "저는 이*") == ["이준"]


def test_a_mask_is_found_within_a_list():
    assert list(masked_texts(Content("q", context=("a", "by Minji")), Content("q", context=("a", "by ***")))) == [
        "Minji"
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param("Ask *** today", "Ask *** today", id="unchanged"),
        pytest.param("Ask Minji today", "Ask Omar today", id="reworded"),
        pytest.param("Ask today", "Ask today ***", id="only added"),
        pytest.param("See note today", "See [1] today", id="citation"),
        pytest.param("Plan B today", "Plan * today", id="one character"),
    ],
)
def test_other_edits_mask_nothing(before, after):
    assert masked_in(before, after) == []
