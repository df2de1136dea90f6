"""How much of a reference an output covers. Each sentence of the reference is a point."""

from collections.abc import Sequence
from typing import NamedTuple

from evaldesk.metrics.reading.terms import Term
from evaldesk.metrics.reading.wording import Sentence, Wording

# A point counts as made from this share of its key words.
COVERED = 0.5


class Point(NamedTuple):
    sentence: Sentence
    keys: list[Term]
    """Its words and quantities, each once, without the question's: repeating a question answers nothing."""
    missing: list[Term]

    @property
    def share(self) -> float:
        return 1 - len(self.missing) / len(self.keys)

    @property
    def quantities(self) -> list[Term]:
        return [term for term in self.keys if term.quantity]

    @property
    def facts(self) -> list[Term]:
        """Its names and quantities, which have no synonyms."""
        return [term for term in self.keys if term.quantity or self.sentence.is_name(term)]

    @property
    def missing_words(self) -> list[str]:
        return [self.sentence.quote(term, term) for term in self.missing]


def points_of(question: Wording, reference: Wording, output: Wording) -> list[Point]:
    adds_something = not all(map(question.has, reference.keys))
    points = []
    for sentence in reference.sentences:
        distinct = {term.stem: term for term in sentence.keys}.values()
        if keys := [term for term in distinct if not (adds_something and question.has(term))]:
            points.append(Point(sentence, keys, [term for term in keys if not output.has(term)]))
    return points


def coverage(points: Sequence[Point]) -> float:
    """The share of the points' key words that the output has. A word that several points use counts once."""
    keys = {term.stem for point in points for term in point.keys}
    missing = {term.stem for point in points for term in point.missing}
    return 1 - len(missing) / len(keys) if keys else 0.0
