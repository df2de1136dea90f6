"""A Hypothesis strategy for text that spreadsheets and delimited files tend to damage."""

from hypothesis import strategies as st

_LETTERS = ["a", "가", "😀"]
_LIKE_FORMULAS = ["=1+1", "'", "-5", "@"]
_PUNCTUATION = ['"', ",", "|", "\t", "\n", "\r\n", " "]
_LIKE_MARKUP = ["_x000D_", "\x07", "007", "[", "<r>", "</r>", "---"]

AWKWARD_TEXT = st.lists(st.sampled_from(_LETTERS + _LIKE_FORMULAS + _PUNCTUATION + _LIKE_MARKUP), max_size=5).map(
    "".join
)
