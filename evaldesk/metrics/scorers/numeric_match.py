import re
from decimal import Decimal

from pydantic import Field

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.normalization import one_line
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings
from evaldesk.metrics.reading.declines import has_decline
from evaldesk.metrics.reading.number_words import with_digits
from evaldesk.metrics.reading.outputs import marked_answer, plain_text
from evaldesk.metrics.reading.quantities import Amount, Quantity, Relation
from evaldesk.metrics.reading.quantity_parser import quantities_in
from evaldesk.metrics.reading.units import UNITS

_ASKED_UNIT = re.compile(r"\bhow many (\w+)|몇 ?(시간|개월|[분초일주달년])", re.I)
_ENDING = 300
_DISOWNING = (" not ", "up from ", "down from ", "instead of ", "rather than ")
# One quantity, or the two ends of a range.
type Answer = list[Quantity]


class NumberSettings(Settings):
    tolerance: float = Field(default=0, ge=0, title=later("Allowed difference"))
    relative_tolerance: float = Field(default=0, ge=0, title=later("Or as a share of the reference, such as 0.01"))


def score(attempt: Attempt, settings: NumberSettings) -> Score:
    if not (in_reference := _answers(attempt.case.expected_output)):
        return Score.not_applicable(tr("The reference answer holds no number."))
    if attempt.output == attempt.case.expected_output:
        return Score.of(1, tr("The output is the reference answer."))
    if not (given := _answers(attempt.output)):
        return Score.of(0, tr("The output holds no number."))
    expected = in_reference[-1]
    _lend_unit(expected[-1], attempt.case.input, given)
    # After "1.2%", the "3 years" of a further remark is no answer.
    related = [answer for answer in given if expected[-1].relation_of(answer[-1]) is not Relation.UNRELATED]
    has_kind = not isinstance(expected[-1], Amount) or expected[-1].unit is not None
    last = (related if has_kind and related else given)[-1]
    if _agree(expected, last, settings):
        if _is_disowned(last[0], attempt.plain_output):
            return Score.unsure(tr("The output has “{answer}”, but may say it of something else.", answer=_text(last)))
        return Score.of(1, tr("The output gives “{answer}”.", answer=_text(last)))
    shown = {"expected": _text(expected), "given": _text(last)}
    # In a calculation, a number on the way is not the result.
    if "=" not in attempt.output and any(_agree(expected, answer, settings) for answer in given):
        return Score.unsure(tr("The output mentions {expected}, but ends on {given}.", **shown))
    return Score.of(0, tr("The reference says {expected}; the output says {given}.", **shown))


def _answers(text: str) -> list[Answer]:
    """Those in what the text marks as its answer, or else in all of it."""
    marked = marked_answer(text)
    quantities = quantities_in(with_digits(marked)) if marked else []
    answers: list[Answer] = []
    for quantity in quantities or quantities_in(with_digits(plain_text(text))):
        if quantity.ends_range and len(answers[-1]) == 1:
            answers[-1].append(quantity)
        else:
            answers.append([quantity])
    return answers


def _lend_unit(expected: Quantity, question: str, given: list[Answer]) -> None:
    """Asked "how many days", 14 is 14 days, and so also two weeks."""
    asked = _ASKED_UNIT.search(question)
    unit = UNITS.get((asked[1] or asked[2]).casefold()) if asked else None
    last = given[-1][-1]
    if unit and isinstance(expected, Amount) and not expected.unit and isinstance(last, Amount) and last.unit:
        is_converted = last.unit.dimension == unit.dimension and last.value != expected.value
        expected.unit = unit if is_converted else None


def _is_disowned(quantity: Quantity, output: str) -> bool:
    """The last number may be one that the output denies, a former one, or a page to look at after a refusal."""
    ending = output[-_ENDING:]
    before, _, after = ending.rpartition(quantity.text)
    is_denied = before.casefold().endswith(_DISOWNING) and not after.strip(".!) ")
    return (is_denied or has_decline(ending)) and not marked_answer(output)


def _agree(expected: Answer, given: Answer, settings: NumberSettings) -> bool:
    if len(expected) != len(given):
        return False
    return all(_is_close(ours, theirs, settings) for ours, theirs in zip(expected, given, strict=True))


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
