"""The rules for a reference that is a sentence, and for one that is several."""

import re

from evaldesk.domain.i18n import tr
from evaldesk.metrics.matching import conflicts
from evaldesk.metrics.matching.coverage import COVERED, Point, coverage, points_of
from evaldesk.metrics.matching.match import Match, Strength, listed, not_found, perhaps_opposite, softened, unsure
from evaldesk.metrics.matching.mentions import Mention, mentions_of_term
from evaldesk.metrics.matching.questions import asks_for_explanation, asks_for_quantity, is_open
from evaldesk.metrics.matching.weighing import is_measured, weigh_quantity
from evaldesk.metrics.reading.wording import Sentence, Wording

# The share of a long reference's key words from which an output conveys it.
_CONVEYED = 0.7
# Unrelated texts share up to this much of either one's words by chance.
_CHANCE = 0.2
# In a longer output, a number that differs may be about something else.
_MOST_SENTENCES_OF_SHORT_OUTPUT = 2
# Fewer words cannot show that an output is about something else.
_FEWEST_KEYS_OFF_TOPIC = 4
_CONTRAST = re.compile(r"\b(?:but|however|while|although|whereas|despite|instead of|rather than)\b", re.I)


def match_sentence(question: Wording, reference: Wording, output: Wording) -> Match:
    if not (points := points_of(question, reference, output)):
        return not_found(reference.text)
    point = _without_verbs(points[0], question)
    closest = conflicts.closest_sentence(point.sentence, output)
    is_same = conflicts.is_same_statement(point, closest)
    if is_same or len(output.sentences) <= _MOST_SENTENCES_OF_SHORT_OUTPUT:
        if conflict := conflicts.other_quantity(point, closest, question, reference):
            return conflict
        if conflict := conflicts.other_name(point, closest, question, reference):
            return conflict
        if is_open(question) and (conflict := conflicts.asserts_what_is_denied(point, closest, question, output)):
            return conflict
    if conflict := conflicts.opposite(point.sentence, closest, question) or conflicts.exchanged(
        point.sentence, closest
    ):
        return conflict
    if _is_conveyed(point, question):
        return _doubt(point, closest, question, reference, output) or _conveys()
    if point.quantities and asks_for_quantity(question) and not output.quantities:
        return not_found(point.sentence.quote(point.quantities[0], point.quantities[0]))
    may_agree = reference.has_denial and output.has_denial
    is_off_topic = not output.stems & reference.stems and len(output.stems & question.stems) <= 1
    if point.share == 0 and is_off_topic and len(output.keys) >= _FEWEST_KEYS_OFF_TOPIC and not may_agree:
        return _unrelated()
    return _partly([point])


def match_long_answer(question: Wording, reference: Wording, output: Wording) -> Match:
    if not (points := points_of(question, reference, output)):
        return not_found(reference.text)
    # The central point is the one that takes up the question.
    central = max(points, key=lambda point: len(point.sentence.stems & question.stems))
    conflict = _conflict(central, question, reference, output)
    is_asked_for = bool(central.quantities) and asks_for_quantity(question)
    if is_asked_for and not conflict and not any(map(output.has, central.quantities)):
        answering = conflicts.closest_sentence(question.sentences[-1], output)
        if answering.stems & question.stems or len(output.sentences) == 1:
            conflict = conflicts.other_quantity(central, answering, question, reference)
    if conflict and conflict.strength is Strength.CONTRADICTED:
        return conflict
    if _touches_no_point(points, question, reference, output):
        return _unrelated()
    has_what_was_asked = is_asked_for and all(map(output.has, central.quantities))
    if coverage(points) < (COVERED if has_what_was_asked else _CONVEYED) or central.share < COVERED:
        return _partly(points)
    if is_asked_for and not has_what_was_asked:
        return _partly([central])
    for point in points:
        closest = conflicts.closest_sentence(point.sentence, output)
        if conflict := _conflict(point, question, reference, output) or conflicts.replaced_word(point, closest):
            return conflict if conflict.strength is Strength.UNSURE else softened(conflict)
    return _conveys()


def _is_conveyed(point: Point, question: Wording) -> bool:
    """Every key word is there, or else every name and number of an answer that they carry."""
    if not point.missing:
        return True
    if not point.facts or any(term in point.missing for term in point.facts):
        return False
    return (bool(point.quantities) and asks_for_quantity(question)) or (is_open(question) and point.share >= COVERED)


def _doubt(point: Point, closest: Sentence, question: Wording, reference: Wording, output: Wording) -> Match | None:
    """What speaks against an output that has the reference's words."""
    if reference.has_denial and not output.has_denial:
        return perhaps_opposite(closest.written)
    for term in () if reference.has_denial else point.facts:
        if mentions := mentions_of_term(term, output):
            weighed = weigh_quantity(Mention.of(term, point.sentence), mentions, question, output, [reference])
            if weighed.strength is not Strength.PASSED:
                return weighed
    if point.quantities and asks_for_quantity(question):
        return None
    adds_words = bool(closest.stems - reference.stems - question.stems)
    is_only_the_question = all(map(question.has, point.keys)) and not reference.has_denial
    turns_away = _CONTRAST.search(closest.text) and not _CONTRAST.search(reference.text) and not point.quantities
    if adds_words and (is_only_the_question or turns_away):
        return perhaps_opposite(closest.written)
    return conflicts.replaced_word(point, closest) or conflicts.further_name(point, closest, question, output)


def _touches_no_point(points: list[Point], question: Wording, reference: Wording, output: Wording) -> bool:
    """A terse answer covers little of a long reference, so its own words must be strange to the reference too."""
    if coverage(points) > _CHANCE or any(point.share >= COVERED for point in points):
        return False
    measures = [term for point in points for term in point.quantities if is_measured(term.quantity)]
    if measures and all(map(output.has, measures)):
        return False
    own = {term.stem: term for term in output.keys if not question.has(term)}.values()
    shared = [term for term in own if reference.has(term)]
    is_on_topic = len(output.stems & question.stems) * 2 >= len(question.stems)
    allowed = 0 if is_on_topic else _CHANCE * len(own)
    return len(shared) <= allowed


def _conflict(point: Point, question: Wording, reference: Wording, output: Wording) -> Match | None:
    """Only in a sentence that otherwise says the same. Elsewhere, a number or a negation proves nothing."""
    closest = conflicts.closest_sentence(point.sentence, output)
    if not conflicts.is_same_statement(point, closest):
        return None
    return (
        conflicts.other_quantity(point, closest, question, reference)
        or conflicts.other_name(point, closest, question, reference)
        or conflicts.opposite(point.sentence, closest, question)
    )


def _without_verbs(point: Point, question: Wording) -> Point:
    """Asked who, what or where, the nouns are the answer, whichever verb carries them."""
    nouns = [term for term in point.keys if not term.is_verb]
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
