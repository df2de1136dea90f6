"""The rules for a reference that is a sentence, and for one that is several."""

import re

from evaldesk.domain.i18n import tr
from evaldesk.metrics.matching import conflicts
from evaldesk.metrics.matching.coverage import COVERED, Point, coverage, points_of
from evaldesk.metrics.matching.match import Match, Strength, listed, not_found, perhaps_opposite, softened, unsure
from evaldesk.metrics.matching.mentions import Mention, mentions_of_term
from evaldesk.metrics.matching.questions import asks_for_explanation, asks_for_quantity, is_open
from evaldesk.metrics.matching.stance import is_measured, match_quantity
from evaldesk.metrics.reading.parsed_text import ParsedText, Sentence

# The share of a long reference's key words from which an output conveys it.
_CONVEYED = 0.7
# Unrelated texts share up to this much of either one's words by chance.
_CHANCE = 0.2
# In a longer output, a number that differs may be about something else.
_MOST_SENTENCES_OF_SHORT_OUTPUT = 2
# Fewer words cannot show that an output is about something else.
_FEWEST_KEY_TERMS_OFF_TOPIC = 4
_CONTRAST = re.compile(r"\b(?:but|however|while|although|whereas|despite|instead of|rather than)\b", re.I)


def match_sentence(question: ParsedText, reference: ParsedText, output: ParsedText) -> Match:
    """Matches against a reference of one sentence. A paraphrase is unsure; only a conflict or another topic fails."""
    points = points_of(question, reference, output)
    if not points:
        return not_found(reference.text)
    point = _without_verbs(points[0], question)
    closest = conflicts.closest_sentence(point.sentence, output)
    conflict = (
        _other_fact(point, closest, question, reference, output)
        or conflicts.opposite(point.sentence, closest, question)
        or conflicts.exchanged(point.sentence, closest)
    )
    if conflict:
        return conflict
    if _is_conveyed(point, question):
        return _counter_evidence(point, closest, question, reference, output) or _conveys()
    if point.quantities and asks_for_quantity(question) and not output.quantities:
        return not_found(point.sentence.quote(point.quantities[0]))
    if point.share == 0 and _is_off_topic(question, reference, output):
        return _unrelated()
    return _partly([point])


def match_long_answer(question: ParsedText, reference: ParsedText, output: ParsedText) -> Match:
    """Matches against a reference of several points. Only a conflict in the central one fails the output."""
    points = points_of(question, reference, output)
    if not points:
        return not_found(reference.text)
    # The central point is the one that takes up the question.
    central = max(points, key=lambda point: len(point.sentence.stems & question.stems))
    asked_quantities = central.quantities if asks_for_quantity(question) else []
    conflict = _conflict_in_restatement(central, question, reference, output)
    if not conflict and asked_quantities and not any(map(output.has, asked_quantities)):
        conflict = _other_quantity_as_answer(central, question, reference, output)
    if conflict and conflict.strength is Strength.CONTRADICTED:
        return conflict
    if _touches_no_point(points, question, reference, output):
        return _unrelated()

    has_asked_quantities = bool(asked_quantities) and all(map(output.has, asked_quantities))
    needed_coverage = COVERED if has_asked_quantities else _CONVEYED
    if coverage(points) < needed_coverage or central.share < COVERED:
        return _partly(points)
    if asked_quantities and not has_asked_quantities:
        return _partly([central])

    for point in points:
        closest = conflicts.closest_sentence(point.sentence, output)
        conflict = _conflict_in_restatement(point, question, reference, output) or conflicts.replaced_word(
            point, closest
        )
        if conflict:
            return conflict if conflict.strength is Strength.UNSURE else softened(conflict)
    return _conveys()


def _other_fact(
    point: Point, closest: Sentence, question: ParsedText, reference: ParsedText, output: ParsedText
) -> Match | None:
    """Another quantity or name than the point's, in an output that is short or that restates the point."""
    if len(output.sentences) > _MOST_SENTENCES_OF_SHORT_OUTPUT and not conflicts.is_same_statement(point, closest):
        return None
    if conflict := conflicts.other_quantity(point, closest, question, reference):
        return conflict
    if conflict := conflicts.other_name(point, closest, question, reference):
        return conflict
    return conflicts.asserts_what_is_denied(point, closest, question, output) if is_open(question) else None


def _other_quantity_as_answer(
    point: Point, question: ParsedText, reference: ParsedText, output: ParsedText
) -> Match | None:
    """Another quantity than the point's, in the output's sentence that takes up the question."""
    answering = conflicts.closest_sentence(question.sentences[-1], output)
    if answering.stems & question.stems or len(output.sentences) == 1:
        return conflicts.other_quantity(point, answering, question, reference)
    return None


def _is_off_topic(question: ParsedText, reference: ParsedText, output: ParsedText) -> bool:
    if len(output.key_terms) < _FEWEST_KEY_TERMS_OFF_TOPIC:
        return False
    # Two denials may agree with no word in common.
    if reference.has_denial and output.has_denial:
        return False
    return not output.stems & reference.stems and len(output.stems & question.stems) <= 1


def _is_conveyed(point: Point, question: ParsedText) -> bool:
    """Whether the output has every key term, or every name and number where those are what was asked for."""
    if not point.missing:
        return True
    if not point.facts or any(term in point.missing for term in point.facts):
        return False
    if point.quantities and asks_for_quantity(question):
        return True
    return is_open(question) and point.share >= COVERED


def _counter_evidence(
    point: Point, closest: Sentence, question: ParsedText, reference: ParsedText, output: ParsedText
) -> Match | None:
    """What speaks against an output that has the reference's words."""
    if reference.has_denial and not output.has_denial:
        return perhaps_opposite(closest.written)
    # Where the reference denies something, the output may rightly deny its facts too.
    if not reference.has_denial:
        for term in point.facts:
            if mentions := mentions_of_term(term, output):
                match = match_quantity(Mention.of(term, point.sentence), mentions, question, output, [reference])
                if match.strength is not Strength.PASSED:
                    return match
    if point.quantities and asks_for_quantity(question):
        return None
    adds_words = bool(closest.stems - reference.stems - question.stems)
    is_only_the_question = all(map(question.has, point.key_terms)) and not reference.has_denial
    turns_away = _CONTRAST.search(closest.text) and not _CONTRAST.search(reference.text) and not point.quantities
    if adds_words and (is_only_the_question or turns_away):
        return perhaps_opposite(closest.written)
    return conflicts.replaced_word(point, closest) or conflicts.further_name(point, closest, question, output)


def _touches_no_point(points: list[Point], question: ParsedText, reference: ParsedText, output: ParsedText) -> bool:
    """Whether the output is unrelated to a long reference.

    A terse answer covers little of it too, so the output's own words must also be missing from the reference.
    """
    if coverage(points) > _CHANCE or any(point.share >= COVERED for point in points):
        return False
    measures = [term for point in points for term in point.quantities if is_measured(term.quantity)]
    if measures and all(map(output.has, measures)):
        return False
    own_terms = {term.stem: term for term in output.key_terms if not question.has(term)}.values()
    shared = [term for term in own_terms if reference.has(term)]
    is_on_topic = len(output.stems & question.stems) >= len(question.stems) / 2
    allowed = 0 if is_on_topic else _CHANCE * len(own_terms)
    return len(shared) <= allowed


def _conflict_in_restatement(
    point: Point, question: ParsedText, reference: ParsedText, output: ParsedText
) -> Match | None:
    """A conflict in a sentence that otherwise says the same. Elsewhere, a number or a negation proves nothing."""
    closest = conflicts.closest_sentence(point.sentence, output)
    if not conflicts.is_same_statement(point, closest):
        return None
    return (
        conflicts.other_quantity(point, closest, question, reference)
        or conflicts.other_name(point, closest, question, reference)
        or conflicts.opposite(point.sentence, closest, question)
    )


def _without_verbs(point: Point, question: ParsedText) -> Point:
    """Drops a point's verbs if the question asks who, what or where: the nouns answer it, with whichever verb."""
    nouns = [term for term in point.key_terms if not term.is_verb]
    if not nouns or not is_open(question) or asks_for_explanation(question):
        return point
    return Point(point.sentence, nouns, [term for term in point.missing if not term.is_verb])


def _conveys() -> Match:
    return Match(Strength.PASSED, tr("The output says what the reference says."))


def _unrelated() -> Match:
    return Match(Strength.NOT_FOUND, tr("The output touches none of the reference's points."))


def _partly(points: list[Point]) -> Match:
    words = listed([word for point in points for word in point.missing_words])
    return unsure(tr("The output may say it in other words, but lacks these: {words}.", words=words))
