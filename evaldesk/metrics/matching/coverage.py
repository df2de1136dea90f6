"""How much of a reference an output covers. Each sentence of the reference is a point."""

from collections.abc import Sequence
from typing import NamedTuple

from evaldesk.metrics.reading.parsed_text import ParsedText, Sentence
from evaldesk.metrics.reading.terms import Term

# A point counts as made from this share of its key words.
COVERED = 0.5


class Point(NamedTuple):
    """One sentence of a reference, and what an output lacks of it."""

    sentence: Sentence
    key_terms: list[Term]
    """Its words and quantities, each once, without the question's: repeating a question answers nothing."""
    missing: list[Term]

    @property
    def share(self) -> float:
        """The share of its key terms that the output has."""
        return 1 - len(self.missing) / len(self.key_terms)

    @property
    def quantities(self) -> list[Term]:
        return [term for term in self.key_terms if term.quantity]

    @property
    def facts(self) -> list[Term]:
        """Its names and quantities, which have no synonyms."""
        return [term for term in self.key_terms if term.quantity or self.sentence.is_name(term)]

    @property
    def missing_words(self) -> list[str]:
        return [self.sentence.quote(term) for term in self.missing]


def points_of(question: ParsedText, reference: ParsedText, output: ParsedText) -> list[Point]:
    """A point for each sentence of the reference that has key terms."""
    # A reference that only restates the question keeps the question's words, or nothing would be left of it.
    adds_to_question = not all(map(question.has, reference.key_terms))
    points = []
    for sentence in reference.sentences:
        terms = list({term.stem: term for term in sentence.key_terms}.values())
        if adds_to_question:
            terms = [term for term in terms if not question.has(term)]
        if terms:
            points.append(Point(sentence, terms, missing=[term for term in terms if not output.has(term)]))
    return points


def coverage(points: Sequence[Point]) -> float:
    """The share of the points' key words that the output has. A word that several points use counts once."""
    wanted = {term.stem for point in points for term in point.key_terms}
    missing = {term.stem for point in points for term in point.missing}
    return 1 - len(missing) / len(wanted) if wanted else 0.0
