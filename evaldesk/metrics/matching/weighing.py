"""Whether an output means what it mentions: it may deny it, hedge it, or say it of something else."""

import re
from collections.abc import Sequence
from itertools import islice

from evaldesk.domain.i18n import tr
from evaldesk.metrics.matching.match import Match, Strength, differs, one_of_several, passed, quoted, unsure
from evaldesk.metrics.matching.mentions import Mention, mentions_of_quantity
from evaldesk.metrics.matching.questions import names_a_version
from evaldesk.metrics.reading.declines import has_decline
from evaldesk.metrics.reading.quantities import Amount, Date, Quantity, Relation, Time
from evaldesk.metrics.reading.terms import Role
from evaldesk.metrics.reading.wording import Wording, is_negative

_LONGEST_BARE_LIST = 5
_NOT_SO = re.compile(
    r" (?:is|are)(?: not(?! only)|n't| no longer) \w+(?:ed|able|ary)\b"
    r"|(?:[은는이가도]|까지)? ?(?:[가-힣]+ )?"
    r"(?:필요(?:하지 않|[가는]? ?없)|(?:지원|사용|이용|적용)(?:되지|하지) 않|불가)"
)
# Each row: whether the quantity is a lower limit, and the words that say so before it or after it.
_LIMITS = [
    (False, r"not? (?:more|later) than|not over", "을 넘[지을]"),
    (True, r"not? (?:less|fewer|earlier) than|not under", "밑돌지"),
    (True, r"(?:more|later|older) than|over|above|at least|after|minimum(?: of)?|최소", "이상|초과|이후|or more"),
    (
        False,
        r"(?:less|fewer|earlier|younger) than|under|below|at most|up to|within|before|maximum(?: of)?|최대",
        "이하|미만|이내|이전|or less",
    ),
]
_LIMIT_PATTERNS = [
    (is_lower, re.compile(rf"\b(?:{before}) ?$", re.I), re.compile(rf" ?(?:{after})", re.I))
    for is_lower, before, after in _LIMITS
]


def weigh(mentions: Sequence[Mention], accepted: Sequence[Wording]) -> Match:
    """One `accepted` answer is no rival to another."""
    meant = [mention for mention in mentions if not mention.is_denied]
    if not meant:
        return Match(Strength.CONTRADICTED, tr("The output denies “{answer}”.", answer=quoted(mentions[0].text)))
    if all(_has_rival(mention, accepted) for mention in meant):
        return one_of_several(meant[0].text)
    if all(mention.is_former for mention in meant):
        return unsure(tr("The output says that “{answer}” used to be so.", answer=quoted(meant[0].text)))
    return passed(meant[0].text)


def weigh_quantity(
    expected: Mention, mentions: Sequence[Mention], question: Wording, output: Wording, accepted: Sequence[Wording]
) -> Match:
    """`expected` is where the reference gives the quantity, and `mentions` where the output does."""
    weighed = weigh(mentions, accepted)
    quantity = expected.term.quantity
    if weighed.strength is not Strength.PASSED or quantity is None:
        return weighed
    limit = _is_lower_limit(expected)
    if limit is not None and all(_is_lower_limit(mention) == (not limit) for mention in mentions):
        reason = tr("The output has “{answer}” as the opposite limit.", answer=quoted(mentions[0].text))
        # "Not after 14 days" says what "within 14 days" says.
        is_denied = output.has_denial or any(answer.has_denial for answer in accepted)
        return Match(Strength.UNSURE if is_denied else Strength.NOT_FOUND, reason)
    if not is_measured(quantity) and len(expected.sentence.keys) > 1:
        return weighed
    if is_measured(quantity) and not _is_in_range(expected) and all(map(_is_in_range, mentions)):
        return unsure(tr("The output gives “{answer}” only as one end of a range.", answer=quoted(mentions[0].text)))
    if names_a_version(question) and all(mention.text != expected.text for mention in mentions):
        return differs(expected.text, mentions[0].text, Strength.UNSURE)
    if isinstance(quantity, Date) or (isinstance(quantity, Amount) and quantity.year):
        return weighed
    own = set().union(*(subject_of(mention) & question.stems for mention in mentions))
    for rival in mentions_of_quantity(quantity, output, Relation.DIFFERENT):
        is_given = question.has(rival.term) or any(answer.has(rival.term) for answer in accepted)
        # "One" is more often a word than a count.
        if not is_given and rival.text != "1" and own < subject_of(rival) & question.stems:
            reason = tr(
                "The output mentions “{answer}”, but may be answering with “{other}”.",
                answer=quoted(mentions[0].text),
                other=quoted(rival.text),
            )
            return Match(Strength.UNSURE, reason)
    if not own and has_decline(output.text) and not is_measured(quantity) and isinstance(quantity, Amount):
        return unsure(tr("The output has “{answer}”, but may say it of something else.", answer=mentions[0].text))
    return weighed


def _has_rival(mention: Mention, accepted: Sequence[Wording]) -> bool:
    own, other = mention.term, mention.alternative()
    if other is None or any(answer.has(other) for answer in accepted):
        return False
    if own.quantity:
        # In "14 or 30 days" only the second has the unit.
        are_amounts = isinstance(own.quantity, Amount) and isinstance(other.quantity, Amount)
        if are_amounts and own.quantity.text.replace(",", "").isdecimal():
            return True
        return other.quantity is not None and own.quantity.relation_of(other.quantity) is Relation.DIFFERENT
    # In a longer sentence, "or" between ordinary words mostly brings in a synonym.
    is_bare_list = len(mention.sentence.keys) <= _LONGEST_BARE_LIST
    return other.quantity is None and (is_bare_list or (own.is_name and other.is_name))


def _is_lower_limit(mention: Mention) -> bool | None:
    """False for an upper limit, and None for no limit."""
    for is_lower, before, after in _LIMIT_PATTERNS:
        if before.search(mention.before) or after.match(mention.after):
            return is_lower
    return None


def is_measured(quantity: Quantity | None) -> bool:
    """It has a unit. Bare numbers and years are everywhere."""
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
    """As an amount. Opening hours are a range, and yet say when it opens."""
    following = (term.quantity for term in mention.sentence.terms[mention.last :] if term.quantity)
    return any(isinstance(quantity, Amount) and quantity.ends_range for quantity in islice(following, 2))


def is_said_not_to(mention: Mention, question: Wording) -> bool:
    """The output names it only to deny something of it: "the Pro plan has no audit logs", "PayPal isn't taken"."""
    clause = next((clause for clause in mention.sentence.clauses if mention.term in clause), [mention.term])
    rest = clause[clause.index(mention.term) + 1 :]
    if question.has_denial:
        return False
    if _NOT_SO.match(mention.after):
        return True
    repeated = {term.stem for term in rest} & question.stems
    return is_negative(rest) and len(repeated) * 2 >= len(question.stems) > 0
