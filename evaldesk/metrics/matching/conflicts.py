"""Where an output speaks of one of the reference's points, and says something else."""

from collections.abc import Sequence
from itertools import combinations

from rapidfuzz.distance import LCSseq

from evaldesk.domain.i18n import tr
from evaldesk.metrics.matching.coverage import COVERED, Point
from evaldesk.metrics.matching.match import Match, Strength, differs, perhaps_opposite, quoted, unsure
from evaldesk.metrics.matching.questions import has_many_answers
from evaldesk.metrics.reading.quantities import Amount, Relation
from evaldesk.metrics.reading.terms import Role, Term
from evaldesk.metrics.reading.wording import Sentence, Wording, is_negative

# Two sentences say the same, apart from what conflicts, from this share of the reference's words.
_SAME_STATEMENT = 0.75
_MOST_COMPARED = 30
_SHORTEST_COMPOUND_NAME = 4


def closest_sentence(point: Sentence, output: Wording) -> Sentence:
    quantities = {term.stem for term in point.keys if term.quantity}
    return max(
        output.sentences,
        key=lambda sentence: len(sentence.stems & point.stems) + sum(term.stem in quantities for term in sentence.keys),
    )


def is_same_statement(point: Point, closest: Sentence) -> bool:
    """Apart from the point's names and quantities."""
    words = point.sentence.stems - {term.stem for term in point.facts}
    return len(words & closest.stems) >= max(1, _SAME_STATEMENT * len(words))


def other_quantity(point: Point, closest: Sentence, question: Wording, reference: Wording) -> Match | None:
    """The output lacks one of the point's quantities, and has another of its kind in that place."""
    for term in point.missing:
        for other in closest.keys if term.quantity else ():
            is_rival = (
                term.quantity and other.quantity and term.quantity.relation_of(other.quantity) is Relation.DIFFERENT
            )
            if is_rival and not question.has(other) and not reference.has(other):
                return differs(point.sentence.quote(term, term), closest.quote(other, other))
    return None


def other_name(point: Point, closest: Sentence, question: Wording, reference: Wording) -> Match | None:
    """It might be another name for the same thing, so a judge may overturn it."""
    strangers = [term for term in closest.keys if not question.has(term) and not reference.has(term)]
    for term in point.missing:
        for other in strangers:
            are_names = point.sentence.is_name(term) and closest.is_name(other)
            if _are_rival_compounds(term, other) or (are_names and _share_a_neighbour(term, point, other, closest)):
                ours, theirs = _name_at(term, point.sentence), _name_at(other, closest)
                # 인천국제공항 may be 인천공항 in full, and a question that asks for examples has many answers.
                is_open = LCSseq.similarity(ours, theirs) == min(len(ours), len(theirs)) or has_many_answers(question)
                return differs(ours, theirs, Strength.UNSURE if is_open or reference.has_denial else Strength.NOT_FOUND)
    return None


def asserts_what_is_denied(point: Point, closest: Sentence, question: Wording, output: Wording) -> Match | None:
    """The reference says that there is no such thing, and the output names one, or gives its amount."""
    denied = [stem for clause in point.sentence.clauses if is_negative(clause) for stem in _stems(clause)]
    if not denied or output.has_denial or sum(stem in closest.stems for stem in denied) < COVERED * len(denied):
        return None
    for term in closest.keys:
        is_fact = closest.is_name(term) or (isinstance(term.quantity, Amount) and term.quantity.value != 0)
        if is_fact and not question.has(term) and term.stem not in {key.stem for key in point.sentence.keys}:
            return differs(f"“{point.sentence.written}”", _name_at(term, closest), Strength.NOT_FOUND)
    return None


def opposite(point: Sentence, closest: Sentence, question: Wording) -> Match | None:
    """One of the two denies what the other states."""
    for clause in point.clauses:
        stems = _stems(clause)
        if not stems or not closest.clauses:
            continue
        # Of equal clauses the last, where Korean has its main one.
        twin = max(reversed(closest.clauses), key=lambda other: len(stems & _stems(other)))
        if not stems & _stems(twin) or is_negative(clause) == is_negative(twin):
            continue
        is_same = len(point.stems & closest.stems) >= _SAME_STATEMENT * len(point.stems)
        has_quantities = all(term.stem in {key.stem for key in closest.keys} for term in clause if term.quantity)
        # Where the output has no negation, a further word may be its denial: "free", "waived", "without".
        further = _stems(twin) - point.stems - question.stems
        has_negation = any(term.role is Role.NEGATION for term in closest.terms)
        is_plain = len(further) <= 1 if is_negative(twin) else not further and not has_negation
        if is_same and has_quantities and stems <= closest.stems and is_plain:
            reason = tr("The output says the opposite: “{sentence}”", sentence=quoted(closest.written))
            return Match(Strength.CONTRADICTED, reason)
        return perhaps_opposite(closest.written)
    return None


def replaced_word(point: Point, closest: Sentence) -> Match | None:
    """Another word stands where one of the point's does. It may be a synonym, or the opposite."""
    strangers = [term for term in closest.keys if term.stem not in point.sentence.stems]
    for term in point.missing:
        for other in strangers:
            if _neighbours(term, point.sentence) == _neighbours(other, closest):
                return differs(_name_at(term, point.sentence), _name_at(other, closest), Strength.UNSURE)
    return None


def further_name(point: Point, closest: Sentence, question: Wording, output: Wording) -> Match | None:
    """The output adds a name to the point's list, or speaks of another one that the question has."""
    names = [term for term in point.sentence.keys if point.sentence.is_name(term)]
    lacks_one = not all(map(output.has, names))
    is_list = len(names) > 1 and " and " in point.sentence.text
    for other in closest.keys:
        is_further = closest.is_name(other) and other.stem not in point.sentence.stems
        if is_further and (lacks_one if question.has(other) else is_list):
            return unsure(tr("The output names “{name}”, which the reference does not.", name=_name_at(other, closest)))
    return None


def exchanged(point: Sentence, closest: Sentence) -> Match | None:
    """The same words, with two of them in each other's places: "B beat A" for "A beat B"."""
    ours = [term for term in point.terms if term.is_key]
    theirs = {term.stem: term for term in closest.keys}
    shared = [term for term in ours if term.stem in theirs][:_MOST_COMPARED]
    for first, second in combinations(shared, 2):
        one, other = theirs[first.stem], theirs[second.stem]
        markers = _marker(first, point), _marker(second, point)
        if markers[0] != markers[1] and markers == (_marker(other, closest), _marker(one, closest)):
            return perhaps_opposite(closest.written)
    return None


def _marker(term: Term, sentence: Sentence) -> str:
    """What gives a word its role: the particle after it in Korean, and the word before it in English."""
    position = sentence.terms.index(term)
    if sentence.is_korean:
        beside = sentence.terms[position + 1 :]
    else:
        beside = [each for each in reversed(sentence.terms[:position]) if each.stem not in ("a", "an", "the")]
    return beside[0].stem if beside else ""


def _stems(terms: Sequence[Term]) -> set[str]:
    return {term.stem for term in terms if term.role is Role.WORD}


def _neighbours(term: Term, sentence: Sentence) -> tuple[str, str]:
    """The key words before and after it."""
    stems = ["", *(key.stem for key in sentence.keys), ""]
    position = sentence.keys.index(term) + 1
    return stems[position - 1], stems[position + 1]


def _share_a_neighbour(term: Term, point: Point, other: Term, closest: Sentence) -> bool:
    pairs = zip(_neighbours(term, point.sentence), _neighbours(other, closest), strict=True)
    return any(ours == theirs != "" for ours, theirs in pairs) or _neighbours(term, point.sentence) == ("", "")


def _are_rival_compounds(term: Term, other: Term) -> bool:
    """Of Korean names such as 청년도약적금 and 청년희망적금, whose parts are ordinary words."""
    ours, theirs = term.compound, other.compound
    is_long = min(len(ours), len(theirs)) >= _SHORTEST_COMPOUND_NAME
    return is_long and ours[-2:] == theirs[-2:]


def _name_at(term: Term, sentence: Sentence) -> str:
    """The whole of the name or compound that the term is part of."""
    if term.compound or not term.is_name:
        return term.compound or sentence.quote(term, term)
    terms = sentence.terms
    first = last = terms.index(term)
    while first > 0 and terms[first - 1].is_name:
        first -= 1
    while last + 1 < len(terms) and terms[last + 1].is_name:
        last += 1
    return sentence.quote(terms[first], terms[last])
