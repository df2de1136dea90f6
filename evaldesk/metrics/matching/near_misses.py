"""A second look at an output that has the reference's words. A near miss has nearly all of them too."""

import re
from itertools import pairwise, permutations

from evaldesk.domain.i18n import tr
from evaldesk.metrics.matching.conflicts import closest_sentence, is_new
from evaldesk.metrics.matching.match import Match, Strength, differs, perhaps_opposite, quoted, unsure
from evaldesk.metrics.matching.mentions import Mention, mentions_of_term
from evaldesk.metrics.matching.stance import subject_of
from evaldesk.metrics.reading.contrasts import PERIOD, contrasts_in, sides_of
from evaldesk.metrics.reading.parsed_text import ParsedText, Sentence
from evaldesk.metrics.reading.quantities import Amount, Relation

_ONLY = re.compile(r"^only\b|\bonly\W*$|[가-힣]만(?: |\W*$)", re.I)
_ANYONE = re.compile(r"\b(?:any(?:one|body)?|every(?:one|body)?|all)\b|누구나|모든|모두", re.I)
# Every pair of amounts is tried, which takes quadratic time.
_MOST_QUANTITIES = 6


def near_miss(question: ParsedText, reference: ParsedText, output: ParsedText) -> Match | None:
    """The first sign that an output which would pass says something else. None if there is none."""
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
    point: Sentence, closest: Sentence, question: ParsedText, reference: ParsedText, output: ParsedText
) -> Match | None:
    """The output takes the other side of a contrast: per year for per month, or optional for required."""
    stated_in = dict.fromkeys(contrasts_in(point.text), point)
    if point.quantities:
        # "How often a month?" gives the period of a bare number.
        stated_in.setdefault(PERIOD, question.sentences[-1])
    for contrast, source in stated_in.items():
        expected = sides_of(contrast, source.text)
        if not expected:
            continue
        given = sides_of(contrast, closest.text)
        if not given or expected & given or _takes_a_side(reference, contrast, given):
            continue
        # "Not optional" says what "required" says, and a longer text may give the right side elsewhere.
        may_be_right = (
            len(reference.sentences) > 1
            or reference.has_denial
            or output.has_denial
            or _takes_a_side(output, contrast, expected)
        )
        return differs(source.written, closest.written, Strength.UNSURE if may_be_right else Strength.NOT_FOUND)
    return None


def _takes_a_side(text: ParsedText, contrast: str, sides: set[int]) -> bool:
    return any(sides & sides_of(contrast, sentence.text) for sentence in text.sentences)


def _swapped_amounts(point: Sentence, output: ParsedText) -> Match | None:
    """Each amount is there, but one is said of what another belongs to."""
    amounts = [(term, term.quantity) for term in point.key_terms if isinstance(term.quantity, Amount)]
    for (term, amount), (other_term, other_amount) in permutations(amounts[:_MOST_QUANTITIES], 2):
        if amount.relation_of(other_amount) is not Relation.DIFFERENT:
            continue
        subject = subject_of(Mention.of(term, point)) & point.stems
        other_subject = subject_of(Mention.of(other_term, point)) & point.stems
        right_words = subject - other_subject
        wrong_words = other_subject - subject
        in_output = [subject_of(mention) for mention in mentions_of_term(term, output)]
        if in_output and right_words and all(said & wrong_words and not said & right_words for said in in_output):
            reason = tr("The output has “{answer}”, but may say it of something else.", answer=point.quote(term))
            return unsure(reason)
    return None


def _other_actor(
    point: Sentence, closest: Sentence, question: ParsedText, reference: ParsedText, output: ParsedText
) -> Match | None:
    """Where the output restates the reference, another word has the answer's place. The answer is in some aside."""
    if len(closest.clauses) < 2 or not point.stems & question.stems:
        return None
    restatement = [term for term in closest.closest_clause(point.stems) if term.is_key]
    restated_stems = {term.stem for term in restatement}
    for term, following in pairwise(point.key_terms):
        if term.quantity or following.is_name or question.has(term):
            continue
        is_only_in_aside = term.stem not in restated_stems and output.has(term)
        if is_only_in_aside and any(
            after_other.stem == following.stem and is_new(other, question, reference)
            for other, after_other in pairwise(restatement)
        ):
            return perhaps_opposite(closest.written)
    return None


def _widened(point: Sentence, closest: Sentence) -> Match | None:
    """The reference says "only", and the output says "anyone"."""
    if _ONLY.search(point.text) and _ANYONE.search(closest.text) and not re.search("only|만", closest.text, re.I):
        return unsure(tr("The output may allow more than “{answer}”.", answer=quoted(point.written)))
    return None
