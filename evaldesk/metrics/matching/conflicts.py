"""Where an output speaks of one of the reference's points, and says something else.

Each rule gives the conflict that it finds, or None. `closest` is the output's sentence that is most like the point.
"""

from collections.abc import Sequence
from itertools import combinations, product

from rapidfuzz.distance import LCSseq

from evaldesk.domain.i18n import tr
from evaldesk.metrics.matching.coverage import COVERED, Point
from evaldesk.metrics.matching.match import Match, Strength, differs, perhaps_opposite, quoted, unsure
from evaldesk.metrics.matching.questions import has_many_answers
from evaldesk.metrics.reading.parsed_text import ParsedText, Sentence, is_negative, stems_of
from evaldesk.metrics.reading.quantities import Amount, Relation
from evaldesk.metrics.reading.terms import Term

# Two sentences say the same, apart from what conflicts, from this share of the reference's words.
_SAME_STATEMENT = 0.75
# Every pair of terms is tried, which takes quadratic time.
_MOST_COMPARED = 30
_SHORTEST_COMPOUND_NAME = 4
# The last syllables of a Korean name say what kind of thing it is: 적금, 공항.
_KIND_SYLLABLES = 2


def closest_sentence(point: Sentence, output: ParsedText) -> Sentence:
    """The output's sentence that shares the most words and quantities with the point."""
    quantities = {term.stem for term in point.key_terms if term.quantity}

    def shared_terms(sentence: Sentence) -> int:
        return len(sentence.stems & point.stems) + sum(term.stem in quantities for term in sentence.key_terms)

    return max(output.sentences, key=shared_terms)


def is_same_statement(point: Point, closest: Sentence) -> bool:
    """Whether the sentence has the point's words, apart from its names and quantities."""
    words = point.sentence.stems - {term.stem for term in point.facts}
    return len(words & closest.stems) >= max(1, _SAME_STATEMENT * len(words))


def other_quantity(point: Point, closest: Sentence, question: ParsedText, reference: ParsedText) -> Match | None:
    """The output lacks one of the point's quantities, and has another of its kind in that place."""
    for term in point.missing:
        if not term.quantity:
            continue
        for other in closest.key_terms:
            is_different = other.quantity and term.quantity.relation_of(other.quantity) is Relation.DIFFERENT
            if is_different and is_new(other, question, reference):
                return differs(point.sentence.quote(term), closest.quote(other))
    return None


def is_new(term: Term, question: ParsedText, reference: ParsedText) -> bool:
    """Whether a term of the output is in neither the question nor the reference."""
    return not question.has(term) and not reference.has(term)


def other_name(point: Point, closest: Sentence, question: ParsedText, reference: ParsedText) -> Match | None:
    """The output has another name in the place of one of the point's.

    It might be another name for the same thing, so a judge may overturn it.
    """
    new_terms = [term for term in closest.key_terms if is_new(term, question, reference)]
    for term, other in product(point.missing, new_terms):
        are_names = point.sentence.is_name(term) and closest.is_name(other)
        if _are_sibling_compounds(term, other) or (are_names and _share_a_neighbour(term, point, other, closest)):
            expected = _name_at(term, point.sentence)
            given = _name_at(other, closest)
            # 인천국제공항 may be 인천공항 in full.
            is_longer_form = LCSseq.similarity(expected, given) == min(len(expected), len(given))
            may_be_right = is_longer_form or has_many_answers(question) or reference.has_denial
            return differs(expected, given, Strength.UNSURE if may_be_right else Strength.NOT_FOUND)
    return None


def asserts_what_is_denied(point: Point, closest: Sentence, question: ParsedText, output: ParsedText) -> Match | None:
    """The reference says that there is no such thing, and the output names one, or gives its amount."""
    denied = [stem for clause in point.sentence.clauses if is_negative(clause) for stem in stems_of(clause)]
    if not denied or output.has_denial or sum(stem in closest.stems for stem in denied) < COVERED * len(denied):
        return None
    for term in closest.key_terms:
        is_fact = closest.is_name(term) or (isinstance(term.quantity, Amount) and term.quantity.value != 0)
        if is_fact and not question.has(term) and term.stem not in {key.stem for key in point.sentence.key_terms}:
            return differs(f"“{point.sentence.written}”", _name_at(term, closest), Strength.NOT_FOUND)
    return None


def opposite(point: Sentence, closest: Sentence, question: ParsedText) -> Match | None:
    """One of the two sentences denies what the other states."""
    if not closest.clauses:
        return None
    for clause in point.clauses:
        stems = stems_of(clause)
        # Of equal clauses the last, where Korean has its main one.
        counterpart = max(reversed(closest.clauses), key=lambda other: len(stems & stems_of(other)))
        if not stems & stems_of(counterpart) or is_negative(clause) == is_negative(counterpart):
            continue
        further_words = stems_of(counterpart) - point.stems - question.stems
        if is_negative(counterpart):
            is_clear = len(further_words) <= 1
        else:
            # Any further word may be the output's way to deny it: "free", "waived", "without".
            is_clear = not further_words and not closest.has_negation
        if is_clear and _repeats_clause(clause, point, closest):
            reason = tr("The output says the opposite: “{sentence}”", sentence=quoted(closest.written))
            return Match(Strength.CONTRADICTED, reason)
        return perhaps_opposite(closest.written)
    return None


def _repeats_clause(clause: Sequence[Term], point: Sentence, closest: Sentence) -> bool:
    """Whether the output has every key term of this clause, and most words of the whole point."""
    said = {term.stem for term in closest.key_terms}
    has_quantities = all(term.stem in said for term in clause if term.quantity)
    has_most_of_point = len(point.stems & closest.stems) >= _SAME_STATEMENT * len(point.stems)
    return stems_of(clause) <= closest.stems and has_quantities and has_most_of_point


def replaced_word(point: Point, closest: Sentence) -> Match | None:
    """Another word stands where one of the point's does. It may be a synonym, or the opposite."""
    new_terms = [term for term in closest.key_terms if term.stem not in point.sentence.stems]
    for term in point.missing:
        for other in new_terms:
            if _neighbours(term, point.sentence) == _neighbours(other, closest):
                return differs(_name_at(term, point.sentence), _name_at(other, closest), Strength.UNSURE)
    return None


def further_name(point: Point, closest: Sentence, question: ParsedText, output: ParsedText) -> Match | None:
    """The output adds a name to the point's list, or speaks of another one that the question has."""
    names = [term for term in point.sentence.key_terms if point.sentence.is_name(term)]
    lacks_a_name = not all(map(output.has, names))
    is_list = len(names) > 1 and " and " in point.sentence.text
    for other in closest.key_terms:
        if not closest.is_name(other) or other.stem in point.sentence.stems:
            continue
        is_suspect = lacks_a_name if question.has(other) else is_list
        if is_suspect:
            return unsure(tr("The output names “{name}”, which the reference does not.", name=_name_at(other, closest)))
    return None


def exchanged(point: Sentence, closest: Sentence) -> Match | None:
    """The output has the same words, with two of them in each other's places: "B beat A" for "A beat B"."""
    in_output = {term.stem: term for term in closest.key_terms}
    shared = [term for term in point.key_terms if term.stem in in_output][:_MOST_COMPARED]
    for first, second in combinations(shared, 2):
        first_marker = _role_marker(first, point)
        second_marker = _role_marker(second, point)
        if (
            first_marker != second_marker
            and _role_marker(in_output[first.stem], closest) == second_marker
            and _role_marker(in_output[second.stem], closest) == first_marker
        ):
            return perhaps_opposite(closest.written)
    return None


def _role_marker(term: Term, sentence: Sentence) -> str:
    """What gives a word its role: the particle after it in Korean, and the word before it in English."""
    position = sentence.terms.index(term)
    if sentence.is_korean:
        beside = sentence.terms[position + 1 :]
    else:
        beside = [earlier for earlier in reversed(sentence.terms[:position]) if earlier.stem not in ("a", "an", "the")]
    return beside[0].stem if beside else ""


def _neighbours(term: Term, sentence: Sentence) -> tuple[str, str]:
    """The stems of the key terms before and after it. At an end of the sentence, that stem is empty."""
    stems = ["", *(key.stem for key in sentence.key_terms), ""]
    position = sentence.key_terms.index(term) + 1
    return stems[position - 1], stems[position + 1]


def _share_a_neighbour(term: Term, point: Point, other: Term, closest: Sentence) -> bool:
    """Whether the two have the same key term before or after them. A term that stands alone fits any place."""
    before, after = _neighbours(term, point.sentence)
    if not before and not after:
        return True
    other_before, other_after = _neighbours(other, closest)
    return (before != "" and before == other_before) or (after != "" and after == other_after)


def _are_sibling_compounds(term: Term, other: Term) -> bool:
    """Whether they are in Korean names of one kind, whose parts are ordinary words: 청년도약적금 and 청년희망적금."""
    are_long = min(len(term.compound), len(other.compound)) >= _SHORTEST_COMPOUND_NAME
    return are_long and term.compound[-_KIND_SYLLABLES:] == other.compound[-_KIND_SYLLABLES:]


def _name_at(term: Term, sentence: Sentence) -> str:
    """The whole of the name or compound that the term is part of."""
    if term.compound:
        return term.compound
    if not term.is_name:
        return sentence.quote(term)
    terms = sentence.terms
    first = last = terms.index(term)
    while first > 0 and terms[first - 1].is_name:
        first -= 1
    while last + 1 < len(terms) and terms[last + 1].is_name:
        last += 1
    return sentence.quote(terms[first], terms[last])
