import unicodedata

import pytest

from evaldesk.metrics.patterns import compile_pattern, is_found


@pytest.mark.parametrize("pattern", ["(a{9999}){9999}", "a{99999999}"])
def test_a_pattern_that_would_fill_the_memory_is_refused(pattern):
    with pytest.raises(ValueError, match="repeats too often"):
        compile_pattern(pattern)


def test_small_nested_repeats_are_allowed():
    assert is_found(compile_pattern("(a{2}){3}"), "a" * 6, whole=True)


def test_a_pattern_finds_text_in_either_normal_form():
    assert is_found(compile_pattern("서울"), unicodedata.normalize("NFD", "서울"))
