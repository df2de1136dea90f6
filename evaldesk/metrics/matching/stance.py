"""Whether an output means what it mentions: it may deny it, hedge it, or say it of something else."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from evaldesk.domain.i18n import tr
from evaldesk.metrics.matching.match import Match, Strength, differs, one_of_several, passed, quoted, unsure
from evaldesk.metrics.matching.mentions import Mention, mentions_of_quantity
from evaldesk.metrics.matching.questions import names_a_version
from evaldesk.metrics.reading.declines import has_decline
from evaldesk.metrics.reading.parsed_text import ParsedText, is_negative
from evaldesk.metrics.reading.quantities import Amount, Date, Quantity, Relation, Time
from evaldesk.metrics.reading.terms import Role

_LONGEST_BARE_LIST = 5
# What follows a name in "PayPal isn't accepted" or "카드는 지원되지 않습니다".
_NOT_SO = re.compile(
    r" (?:is|are)(?: not(?! only)|n't| no longer) \w+(?:ed|able|ary)\b"
    r"|(?:[은는이가도]|까지)? ?(?:[가-힣]+ )?"
    r"(?:필요(?:하지 않|[가는]? ?없)|(?:지원|사용|이용|적용)(?:되지|하지) 않|불가)"
)


class _Limit(Enum):
    LOWER = auto()
    UPPER = auto()


class _LimitWords(NamedTuple):
    """The words that make a quantity a limit, where they stand before it and where they stand after it."""

    limit: _Limit
    before: re.Pattern[str]
    after: re.Pattern[str]


def _limit_words(limit: _Limit, before: str, after: str) -> _LimitWords:
    return _LimitWords(limit, re.compile(rf"\b(?:{before}) ?$", re.I), re.compile(rf" ?(?:{after})", re.I))


# The negated forms come first, since "no more than" ends in "more than".
_LIMIT_WORDS = [
    _limit_words(_Limit.UPPER, r"not? (?:more|later) than|not over", "을 넘[지을]"),
    _limit_words(_Limit.LOWER, r"not? (?:less|fewer|earlier) than|not under", "밑돌지"),
    _limit_words(
        _Limit.LOWER,
        r"(?:more|later|older) than|over|above|at least|after|minimum(?: of)?|최소",
        "이상|초과|이후|or more",
    ),
    _limit_words(
        _Limit.UPPER,
        r"(?:less|fewer|earlier|younger) than|under|below|at most|up to|within|before|maximum(?: of)?|최대",
        "이하|미만|이내|이전|or less",
    ),
]


def match_mentions(mentions: Sequence[Mention], accepted: Sequence[ParsedText]) -> Match:
    """Passes unless the output denies the answer, offers it as one of several, or says that it used to be so.

    `accepted` holds every right answer, since offering two of those is no hedge.
    """
    meant = [mention for mention in mentions if not mention.is_denied]
    if not meant:
        return Match(
            Strength.CONTRADICTED,
            tr("The output denies “{answer}”.", answer=quoted(mentions[0].text)),
            mentions[0].text,
        )
    if all(_has_alternative(mention, accepted) for mention in meant):
        return one_of_several(meant[0].text)
    if all(mention.is_former for mention in meant):
        return unsure(tr("The output says that “{answer}” used to be so.", answer=quoted(meant[0].text)))
    return passed(meant[0].text)


def match_quantity(
    expected: Mention,
    mentions: Sequence[Mention],
    question: ParsedText,
    output: ParsedText,
    accepted: Sequence[ParsedText],
) -> Match:
    """Does what `match_mentions` does, and checks that a quantity is meant as the reference means it.

    `expected` is where the reference gives the quantity, and `mentions` where the output does.
    """
    match = match_mentions(mentions, accepted)
    quantity = expected.term.quantity
    if match.strength is not Strength.PASSED or quantity is None:
        return match
    given = mentions[0].text
    if _is_opposite_limit(expected, mentions):
        reason = tr("The output has “{answer}” as the opposite limit.", answer=quoted(given))
        # "Not after 14 days" says what "within 14 days" says.
        is_denied = output.has_denial or any(answer.has_denial for answer in accepted)
        return Match(Strength.UNSURE if is_denied else Strength.NOT_FOUND, reason)
    # A bare number among other words is often part of a name, as in "Apollo 11".
    if not is_measured(quantity) and len(expected.sentence.key_terms) > 1:
        return match
    if is_measured(quantity) and not _is_in_range(expected) and all(map(_is_in_range, mentions)):
        return unsure(tr("The output gives “{answer}” only as one end of a range.", answer=quoted(given)))
    if names_a_version(question) and all(mention.text != expected.text for mention in mentions):
        return differs(expected.text, given, Strength.UNSURE)
    # A right answer often goes on to other dates.
    if isinstance(quantity, Date) or (isinstance(quantity, Amount) and quantity.year):
        return match
    return _said_of_something_else(quantity, mentions, question, output, accepted) or match


def _said_of_something_else(
    quantity: Quantity,
    mentions: Sequence[Mention],
    question: ParsedText,
    output: ParsedText,
    accepted: Sequence[ParsedText],
) -> Match | None:
    """Unsure if another quantity has more of the question's words beside it, or if the output declines."""
    given = mentions[0].text
    question_words = {stem for mention in mentions for stem in subject_of(mention) & question.stems}
    for other in mentions_of_quantity(quantity, output, Relation.DIFFERENT):
        is_known = question.has(other.term) or any(answer.has(other.term) for answer in accepted)
        # "One" is more often a word than a count.
        if not is_known and other.text != "1" and question_words < (subject_of(other) & question.stems):
            reason = tr(
                "The output mentions “{answer}”, but may be answering with “{other}”.",
                answer=quoted(given),
                other=quoted(other.text),
            )
            return unsure(reason)
    is_bare_number = isinstance(quantity, Amount) and not quantity.unit
    if is_bare_number and not question_words and has_decline(output.text):
        return unsure(tr("The output has “{answer}”, but may say it of something else.", answer=given))
    return None


def _has_alternative(mention: Mention, accepted: Sequence[ParsedText]) -> bool:
    """Whether "or" offers another answer beside the mention, which is not a right one too."""
    own = mention.term
    other = mention.alternative()
    if other is None or any(answer.has(other) for answer in accepted):
        return False
    if own.quantity:
        # In "14 or 30 days" only the second has the unit.
        are_amounts = isinstance(own.quantity, Amount) and isinstance(other.quantity, Amount)
        if are_amounts and own.quantity.text.replace(",", "").isdecimal():
            return True
        return other.quantity is not None and own.quantity.relation_of(other.quantity) is Relation.DIFFERENT
    # In a longer sentence, "or" between ordinary words mostly brings in a synonym.
    is_bare_list = len(mention.sentence.key_terms) <= _LONGEST_BARE_LIST
    return other.quantity is None and (is_bare_list or (own.is_name and other.is_name))


def _is_opposite_limit(expected: Mention, mentions: Sequence[Mention]) -> bool:
    limit = _limit_of(expected)
    if limit is None:
        return False
    opposite = _Limit.UPPER if limit is _Limit.LOWER else _Limit.LOWER
    return all(_limit_of(mention) is opposite for mention in mentions)


def _limit_of(mention: Mention) -> _Limit | None:
    for words in _LIMIT_WORDS:
        if words.before.search(mention.before) or words.after.match(mention.after):
            return words.limit
    return None


def is_measured(quantity: Quantity | None) -> bool:
    """Whether it has a unit or is a time of day. Bare numbers and years are everywhere, so they prove less."""
    return isinstance(quantity, Time) or (isinstance(quantity, Amount) and quantity.unit is not None)


def subject_of(mention: Mention) -> set[str]:
    """What a quantity is said of: the words since the quantity before it, and up to the end of its clause."""
    stems = set()
    for term in reversed(mention.sentence.terms[: mention.first]):
        if term.quantity and term.quantity.relation_of(mention.term.quantity or term.quantity) is Relation.DIFFERENT:
            break
        stems.add(term.stem)
    for term in mention.sentence.terms[mention.last + 1 :]:
        if term.role is Role.BREAK or term.quantity or term.stem == "and":
            break
        stems.add(term.stem)
    return stems


def _is_in_range(mention: Mention) -> bool:
    """Whether it is one end of a range of amounts. Opening hours are a range too, and yet say when it opens."""
    quantities = (term.quantity for term in mention.sentence.terms[mention.last :] if term.quantity)
    this_and_next = islice(quantities, 2)
    return any(isinstance(quantity, Amount) and quantity.ends_range for quantity in this_and_next)


def is_named_in_denial(mention: Mention, question: ParsedText) -> bool:
    """Whether the output names it only to deny something of it: "the Pro plan has no audit logs"."""
    if question.has_denial:
        return False
    if _NOT_SO.match(mention.after):
        return True
    clause = next((clause for clause in mention.sentence.clauses if mention.term in clause), [mention.term])
    rest = clause[clause.index(mention.term) + 1 :]
    repeated = {term.stem for term in rest} & question.stems
    return bool(repeated) and len(repeated) >= len(question.stems) / 2 and is_negative(rest)
