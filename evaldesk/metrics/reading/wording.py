"""A text as sentences of terms, ready to be searched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

from evaldesk.domain.text.tokens import sentences
from evaldesk.metrics.reading.english import english_terms
from evaldesk.metrics.reading.korean import korean_terms
from evaldesk.metrics.reading.number_words import HANGUL, with_digits
from evaldesk.metrics.reading.quantities import Quantity, Relation
from evaldesk.metrics.reading.quantity_parser import quantities_in
from evaldesk.metrics.reading.terms import Role, Term


@dataclass(frozen=True)
class Sentence:
    written: str
    text: str
    """With its numbers in digits. The terms' positions are in this."""
    terms: list[Term]
    is_korean: bool

    @cached_property
    def keys(self) -> list[Term]:
        return [term for term in self.terms if term.is_key]

    @cached_property
    def stems(self) -> set[str]:
        return {term.stem for term in self.terms if term.role is Role.WORD}

    @cached_property
    def quantities(self) -> list[Quantity]:
        return [term.quantity for term in self.terms if term.quantity]

    @cached_property
    def clauses(self) -> list[list[Term]]:
        runs = groupby(self.terms, lambda term: term.role is Role.BREAK)
        return [list(terms) for is_break, terms in runs if not is_break]

    @cached_property
    def letters(self) -> str:
        return "".join(term.spelling for term in self.terms)

    def is_name(self, term: Term) -> bool:
        """Any English word has a capital at the start of a sentence."""
        return term.is_name and (self.is_korean or term is not self.terms[0])

    def quote(self, first: Term, last: Term) -> str:
        return self.text[first.start : last.end]


@dataclass(frozen=True)
class Wording:
    text: str
    sentences: list[Sentence]

    @cached_property
    def keys(self) -> list[Term]:
        return [term for sentence in self.sentences for term in sentence.keys]

    @cached_property
    def stems(self) -> set[str]:
        return {term.stem for term in self.keys if term.role is Role.WORD}

    @cached_property
    def quantities(self) -> list[Quantity]:
        """Each spelling once."""
        return list({term.quantity.text: term.quantity for term in self.keys if term.quantity}.values())

    @cached_property
    def has_denial(self) -> bool:
        return any(is_negative(clause) for sentence in self.sentences for clause in sentence.clauses)

    @cached_property
    def _unspaced(self) -> str:
        return "".join(self.text.split())

    def has(self, term: Term) -> bool:
        if term.quantity:
            return any(term.quantity.relation_of(other) is Relation.SAME for other in self.quantities)
        # A Korean compound is not split the same way in every sentence.
        spellings = (term.stem, term.compound) if is_korean(term) else ()
        return term.stem in self.stems or any(len(part) > 1 and part in self._unspaced for part in spellings)


def is_korean(term: Term) -> bool:
    return "가" <= term.stem[:1] <= "힣"


def is_negative(clause: Sequence[Term]) -> bool:
    """Two negations cancel out. "Not only" and "without" deny no statement."""
    spellings = [term.spelling for term in clause] + [""]
    negations = [
        term
        for term, following in zip(clause, spellings[1:], strict=True)
        if term.role is Role.NEGATION and term.spelling not in ("without", "없이", "nor") and following != "only"
    ]
    return len(negations) % 2 == 1


@lru_cache(maxsize=32)
def wording_of(text: str) -> Wording:
    """Of a plain text. A case's metrics, and its several references, ask for the same texts in turn."""
    return Wording(text, [_sentence(written) for written in sentences(text)])


def _sentence(written: str) -> Sentence:
    text = with_digits(written)
    in_korean = HANGUL.search(text) is not None
    terms = list(_korean(text) if in_korean else _english(text))
    return Sentence(written, text, terms, in_korean)


def _english(text: str) -> Iterator[Term]:
    position = 0
    for quantity in quantities_in(text):
        yield from english_terms(text, position, quantity.start)
        yield _term_for(quantity)
        position = quantity.end
    yield from english_terms(text, position, len(text))


def _korean(text: str) -> Iterator[Term]:
    """Morphemes depend on their neighbours, so the sentence is analysed whole, and quantities then replace theirs."""
    waiting = quantities_in(text)[::-1]
    covered_until = 0
    for term in korean_terms(text):
        while waiting and waiting[-1].start < term.end:
            covered_until = waiting[-1].end
            yield _term_for(waiting.pop())
        if term.start >= covered_until:
            yield term
    yield from map(_term_for, reversed(waiting))


def _term_for(quantity: Quantity) -> Term:
    spelling = quantity.text.casefold().replace(" ", "")
    return Term(Role.QUANTITY, spelling, spelling, quantity.start, quantity.end, quantity=quantity)
