"""A second look at an output that has the reference's words. A near miss has nearly all of them too."""

import re
from itertools import pairwise, permutations

from evaldesk.domain.i18n import tr
from evaldesk.metrics.matching.conflicts import closest_sentence
from evaldesk.metrics.matching.match import Match, Strength, differs, perhaps_opposite, quoted, unsure
from evaldesk.metrics.matching.mentions import Mention, mentions_of_term
from evaldesk.metrics.matching.weighing import subject_of
from evaldesk.metrics.reading.contrasts import PERIOD, contrasts_in, sides_of
from evaldesk.metrics.reading.quantities import Amount, Relation
from evaldesk.metrics.reading.wording import Sentence, Wording

_ONLY = re.compile(r"^only\b|\bonly\W*$|[가-힣]만(?: |\W*$)", re.I)
_ANYONE = re.compile(r"\b(?:any(?:one|body)?|every(?:one|body)?|all)\b|누구나|모든|모두", re.I)
_MOST_QUANTITIES = 6


def objection(question: Wording, reference: Wording, output: Wording) -> Match | None:
    for point in reference.sentences:
        closest = closest_sentence(point, output)
        found = (
            _other_side(point, closest, question, reference, output)
            or _swapped_amounts(point, output)
            or _other_actor(point, closest, question, reference, output)
            or _widened(point, closest)
        )
        if found:
            return found
    return None


def _other_side(
    point: Sentence, closest: Sentence, question: Wording, reference: Wording, output: Wording
) -> Match | None:
    """Per year for per month, or optional for required."""
    stated = dict.fromkeys(contrasts_in(point.text), point)
    if point.quantities:
        # "How often a month?" gives the period of a bare number.
        stated.setdefault(PERIOD, question.sentences[-1])
    for contrast, source in stated.items():
        ours = sides_of(contrast, source.text)
        theirs = sides_of(contrast, closest.text) if ours else {}
        if not theirs or ours.keys() & theirs.keys():
            continue
        if any(theirs.keys() & sides_of(contrast, other.text).keys() for other in reference.sentences):
            continue
        # "Not optional" says what "required" says, and a longer text may give the right side elsewhere.
        is_elsewhere = any(ours.keys() & sides_of(contrast, other.text).keys() for other in output.sentences)
        is_plain = len(reference.sentences) == 1 and not (is_elsewhere or reference.has_denial or output.has_denial)
        return differs(source.written, closest.written, Strength.NOT_FOUND if is_plain else Strength.UNSURE)
    return None


def _swapped_amounts(point: Sentence, output: Wording) -> Match | None:
    """Each amount is there, but said of what the other belongs to."""
    amounts = [term for term in point.keys if isinstance(term.quantity, Amount)][:_MOST_QUANTITIES]
    for one, other in permutations(amounts, 2):
        assert one.quantity and other.quantity
        if one.quantity.relation_of(other.quantity) is not Relation.DIFFERENT:
            continue
        own, others = (subject_of(Mention.of(term, point)) & point.stems for term in (one, other))
        subjects = [subject_of(mention) for mention in mentions_of_term(one, output)]
        if subjects and own - others and all(said & (others - own) and not said & (own - others) for said in subjects):
            reason = tr("The output has “{answer}”, but may say it of something else.", answer=point.quote(one, one))
            return unsure(reason)
    return None


def _other_actor(
    point: Sentence, closest: Sentence, question: Wording, reference: Wording, output: Wording
) -> Match | None:
    """Where the output restates the reference, another word has the answer's place. The answer is in some aside."""
    if len(closest.clauses) < 2 or not point.stems & question.stems:
        return None
    clause = max(closest.clauses, key=lambda clause: sum(term.stem in point.stems for term in clause))
    keys = [term for term in clause if term.is_key]
    for term, following in pairwise(point.keys):
        if term.quantity or question.has(term) or any(key.stem == term.stem for key in keys):
            continue
        for other, next_key in pairwise(keys):
            is_stranger = not question.has(other) and not reference.has(other)
            if next_key.stem == following.stem and is_stranger and output.has(term) and not following.is_name:
                return perhaps_opposite(closest.written)
    return None


def _widened(point: Sentence, closest: Sentence) -> Match | None:
    if _ONLY.search(point.text) and _ANYONE.search(closest.text) and not re.search("only|만", closest.text, re.I):
        return unsure(tr("The output may allow more than “{answer}”.", answer=quoted(point.written)))
    return None
