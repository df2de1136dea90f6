import re
from decimal import Decimal

from pydantic import Field

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import FailureCause, Score
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.reading.declines import has_decline
from evaldesk.metrics.reading.number_words import with_digits
from evaldesk.metrics.reading.outputs import marked_answer, plain_text
from evaldesk.metrics.reading.quantities import Amount, Quantity, Relation
from evaldesk.metrics.reading.quantity_parser import quantities_in
from evaldesk.metrics.reading.units import UNITS

_ASKED_UNIT = re.compile(r"\bhow many (\w+)|몇 ?(시간|개월|[분초일주달년])", re.I)
# A denial or a refusal bears on the last number only within this many characters of the end.
_ENDING_LENGTH = 300
_REJECTING_WORDS = (" not ", "up from ", "down from ", "instead of ", "rather than ")

type Answer = list[Quantity]
"""One quantity, or the two ends of a range."""


class NumberSettings(Settings):
    tolerance: float = Field(default=0, ge=0, title=later("Allowed difference"))
    relative_tolerance: float = Field(default=0, ge=0, title=later("Or as a share of the reference, such as 0.01"))


def score(attempt: Attempt, settings: NumberSettings) -> Score:
    in_reference = _answers_in(attempt.case.expected_output)
    if not in_reference:
        return Score.not_applicable(tr("The reference answer holds no number."))
    if attempt.output == attempt.case.expected_output:
        return Score.of(1, tr("The output is the reference answer."))
    in_output = _answers_in(attempt.output)
    if not in_output:
        return Score.of(0, tr("The output holds no number."))._replace(cause=FailureCause.ANSWER_MISSING)
    expected = in_reference[-1]
    _take_unit_from_question(expected[-1], attempt.case.input, given=in_output[-1][-1])
    final = _final_answer(in_output, expected[-1])
    if _agree(expected, final, settings):
        if _is_rejected(final[0], attempt.plain_output):
            return Score.unsure(tr("The output has “{answer}”, but may say it of something else.", answer=_text(final)))
        return Score.of(1, tr("The output gives “{answer}”.", answer=_text(final)))
    shown = {"expected": _text(expected), "given": _text(final)}
    marks = final[-1].text, expected[-1].text
    # In a calculation, a number on the way is not the result.
    if "=" not in attempt.output and any(_agree(expected, answer, settings) for answer in in_output):
        return Score.unsure(tr("The output mentions {expected}, but ends on {given}.", **shown)).marking(*marks)
    failure = Score.of(0, tr("The reference says {expected}; the output says {given}.", **shown))
    return failure._replace(cause=FailureCause.OTHER_NUMBER).marking(*marks)


def _answers_in(text: str) -> list[Answer]:
    """The quantities and ranges in what the text marks as its answer, or else in all of it."""
    marked = marked_answer(text)
    quantities = quantities_in(with_digits(marked)) if marked else []
    if not quantities:
        quantities = quantities_in(with_digits(plain_text(text)))
    answers: list[Answer] = []
    for quantity in quantities:
        if quantity.ends_range and len(answers[-1]) == 1:
            answers[-1].append(quantity)
        else:
            answers.append([quantity])
    return answers


def _final_answer(answers: list[Answer], expected: Quantity) -> Answer:
    """The last answer that measures what is expected, or else the last of all.

    After "1.2%", the "3 years" of a further remark is no answer.
    """
    is_bare_number = isinstance(expected, Amount) and expected.unit is None
    if not is_bare_number:
        for answer in reversed(answers):
            if expected.relation_of(answer[-1]) is not Relation.UNRELATED:
                return answer
    return answers[-1]


def _take_unit_from_question(expected: Quantity, question: str, given: Quantity) -> None:
    """Gives a bare reference the unit that the question asks in: for "how many days", 14 is also two weeks."""
    if not (isinstance(expected, Amount) and not expected.unit and isinstance(given, Amount) and given.unit):
        return
    asked = _ASKED_UNIT.search(question)
    unit = UNITS.get((asked[1] or asked[2]).casefold()) if asked else None
    if unit and unit.dimension == given.unit.dimension and given.value != expected.value:
        expected.unit = unit


def _is_rejected(quantity: Quantity, output: str) -> bool:
    """Whether the last number is one that the output denies, a former one, or a page to look at after a refusal."""
    ending = output[-_ENDING_LENGTH:]
    before, _, after = ending.rpartition(quantity.text)
    is_denied = before.casefold().endswith(_REJECTING_WORDS) and not after.strip(".!) ")
    return (is_denied or has_decline(ending)) and not marked_answer(output)


def _agree(expected: Answer, given: Answer, settings: NumberSettings) -> bool:
    if len(expected) != len(given):
        return False
    pairs = zip(expected, given, strict=True)
    return all(_is_close(expected_end, given_end, settings) for expected_end, given_end in pairs)


def _is_close(expected: Quantity, given: Quantity, settings: NumberSettings) -> bool:
    if not (isinstance(expected, Amount) and isinstance(given, Amount)):
        return expected.relation_of(given) is Relation.SAME
    relative = Decimal(str(settings.relative_tolerance)) * abs(expected.value)
    return expected.is_within(given, max(Decimal(str(settings.tolerance)), relative))


def _text(answer: Answer) -> str:
    return one_line("–".join(quantity.text for quantity in answer), 60)


METRIC = PlainMetric(
    kind="numeric_match",
    version=2,
    title=later("Numeric match"),
    summary=later("The output's final number, date or time is the reference answer's."),
    needs=(OUTPUT, REFERENCE),
    threshold=1.0,
    settings=NumberSettings,
    score=score,
)
