"""Guesses which of a dataset's custom columns hold an app's outputs."""

import re
from collections.abc import Sequence

from evaldesk.domain.cases import Content
from evaldesk.domain.text.normalization import composed

_SAYS_OUTPUT = re.compile(r"answer|response|reply|output|solution|completion|prediction|답변|응답|출력|대답", re.I)
# Such a column is about an answer, or is a reference.
_SAYS_OTHERWISE = re.compile(
    r"correct|wrong|expected|reference|gold|best|score|label|time|length|type|date|\bid\b|_id|정답|오답|모범|점수|시간|유형|일시",
    re.I,
)
_LEAST_FILLED_SHARE = 0.5
# With no telling header, it takes this share of cells that hold their case's reference.
_LEAST_SHARE_WITH_REFERENCE = 0.2
_WORD = re.compile(r"\w+")


def likely_output_columns(cases: Sequence[Content]) -> list[str]:
    """The names of the columns, from a sample of the cases. The user confirms the guess."""
    columns = dict.fromkeys(column for case in cases for column in case.custom)
    return [column for column in columns if _holds_outputs(column, cases)]


def _holds_outputs(column: str, cases: Sequence[Content]) -> bool:
    filled = [case for case in cases if column in case.custom]
    if len(filled) < _LEAST_FILLED_SHARE * len(cases) or _SAYS_OTHERWISE.search(column):
        return False
    if _SAYS_OUTPUT.search(column):
        return True
    with_reference = sum(_repeats_reference(case.custom[column], case.expected_output) for case in filled)
    return with_reference >= _LEAST_SHARE_WITH_REFERENCE * len(filled)


def _repeats_reference(text: str, reference: str) -> bool:
    """Whether a text holds most of the words of a reference."""
    words = _WORD.findall(composed(reference).casefold())
    text = composed(text).casefold()
    return sum(word in text for word in words) > len(words) / 2
