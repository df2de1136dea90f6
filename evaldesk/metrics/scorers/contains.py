import re

from pydantic import Field

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric
from evaldesk.metrics.comparable import TextSettings, comparable
from evaldesk.metrics.reading.outputs import without_markup

# These match where a word or number goes on across the edge of a find, which `_stands_alone` marks with "|".
# Korean particles attach after a word, so only what comes before it counts: 불가능 is not 가능.
_JOINED_BEFORE = re.compile(r"\d[.,]?\|\d|-\|\d|[a-zà-ɏ]\|[a-zà-ɏ]|[가-힣]\|[가-힣]", re.I)
_JOINED_AFTER = re.compile(r"\d\|[.,]?\d|[a-zà-ɏ]\|[a-zà-ɏ]", re.I)


class ContainsSettings(TextSettings):
    ignore_case: bool = Field(default=True, title=later("Ignore case"))
    whole_words: bool = Field(default=True, title=later("Only as whole words and numbers"))


def _stands_alone(wanted: str, text: str) -> bool:
    """Whether the text has `wanted` somewhere as whole words or a whole number."""
    start = text.find(wanted)
    while start >= 0:
        end = start + len(wanted)
        # Two characters on either side reach past a decimal point to its digit.
        left_edge = f"{text[max(0, start - 2) : start]}|{wanted[:1]}"
        right_edge = f"{wanted[-1:]}|{text[end : end + 2]}"
        if not _JOINED_BEFORE.search(left_edge) and not _JOINED_AFTER.search(right_edge):
            return True
        start = text.find(wanted, start + 1)
    return False


def _contains(output: str, reference: str, settings: ContainsSettings) -> bool:
    text = comparable(output, settings)
    wanted = comparable(reference, settings)
    # Without spaces there are no whole words.
    if settings.whole_words and not settings.ignore_spaces:
        return _stands_alone(wanted, text)
    return wanted in text


def score(attempt: Attempt, settings: ContainsSettings) -> Score:
    reference = attempt.case.expected_output
    if len(reference.strip()) == 1:
        # The option A is not the article "a".
        settings = settings.model_copy(update={"ignore_case": False})
    # The 2 of a citation mark is not an answer, unless the reference itself holds such marks.
    output = attempt.plain_output if attempt.plain_reference == reference.strip() else attempt.output
    if _contains(output, reference, settings) or _contains(attempt.plain_output, without_markup(reference), settings):
        return Score.of(1)
    return Score.of(0, tr("The reference answer does not appear in the output."))


METRIC = PlainMetric(
    kind="contains",
    version=2,
    title=later("Contains"),
    summary=later("The reference answer appears somewhere in the output."),
    needs=(OUTPUT, REFERENCE),
    threshold=1.0,
    settings=ContainsSettings,
    score=score,
    is_instant=True,
)
