from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaldesk.domain.text.multi_replacer import MultiReplacer
from tests.domain.text.spellings import SPELLINGS

EMAIL = "Minji.Kim@corp.co.kr"
PHONE = "010-2345-6789"
ADDRESS = "서울시 마포구 월드컵로 12"


@given(
    st.sampled_from([EMAIL, PHONE, "김민지", ADDRESS]),
    st.sampled_from(SPELLINGS),
    st.text(st.characters(codec="utf-8"), max_size=20),
    st.text(st.characters(codec="utf-8"), max_size=20),
)
def test_every_spelling_is_erased_and_nothing_else(text, spell, before, after):
    replacer = MultiReplacer({text: "[PURGED]"})
    erased = replacer(f"{before} {spell(text)} {after}")
    assert erased.startswith(f"{before} ")
    assert erased.endswith(f" {after}")
    assert erased.count("[PURGED]") == 1
    assert len(erased) <= len(before + after) + 20
    assert not replacer.finds(erased)


@pytest.mark.parametrize("text", [f"joo{EMAIL}", f"{PHONE}0", "김민 수", "이 준비", "이김 민지"])
def test_what_only_resembles_the_text_stays(text):
    assert MultiReplacer(dict.fromkeys([EMAIL, PHONE, "김민지", "이준"], "x"))(text) == text


@pytest.mark.parametrize("markers", [{}, {"---": "x"}])
def test_with_no_letters_to_look_for_nothing_is_found(markers):
    assert not MultiReplacer(markers).finds("a --- b")


def test_the_longer_of_two_texts_that_start_alike_is_replaced():
    assert MultiReplacer({"Kim": "[A]", "Kim Minji": "[B]"})("Kim Minji and Kim") == "[B] and [A]"


def test_a_korean_phone_number_is_found_with_its_country_code():
    assert MultiReplacer({PHONE: "[PHONE]"})("Call +82 10 2345 6789.") == "Call [PHONE]."


def test_the_punctuation_around_a_text_goes_with_it_where_it_stands():
    assert MultiReplacer({"(Minji)": "[NAME]"})("(Minji), Minji!") == "[NAME], [NAME]!"


def test_a_text_that_was_cut_short_is_replaced():
    assert MultiReplacer({EMAIL: "[X]"})("To Minji.Kim@co… and") == "To [X]… and"


@pytest.mark.parametrize("encode", [quote, lambda text: quote(quote(text))], ids=["once", "twice"])
def test_a_url_encoded_text_is_replaced_wherever_it_was_cut(encode):
    replacer = MultiReplacer({ADDRESS: "[X]"})
    encoded = encode(ADDRESS)
    cuts = range(len(encode("서울시 마포구")), len(encoded))
    assert [cut for cut in cuts if not replacer(f"To {encoded[:cut]}…").startswith("To [X]")] == []


@pytest.mark.parametrize("quoted", ["To Minji…", "To Minji.Kang…", "To Minji.Kim@co", "100%…"])
def test_a_start_that_is_short_different_or_not_cut_stays(quoted):
    assert MultiReplacer({EMAIL: "[X]"})(quoted) == quoted


def test_a_json_value_is_replaced_in_its_strings_keys_and_whole_numbers():
    value = {"Minji": ["by Minji", (31337, 7)], "other": [True, None, 1.5]}
    replaced = MultiReplacer({"Minji": "[X]", "31337": "[X]", "True": "[X]"}).within(value)
    assert replaced == {"[X]": ["by [X]", ("[X]", 7)], "other": [True, None, 1.5]}


def test_two_keys_that_get_one_marker_both_keep_their_values():
    assert MultiReplacer({"Minji": "[X]", "Omar": "[X]"}).within({"Minji": 1, "Omar": 2}) == {"[X]": 1, "[X][X]": 2}


def test_a_short_text_is_replaced_just_before_a_cut():
    assert MultiReplacer({"Kim": "[X]"})("To Kim…") == "To [X]…"
