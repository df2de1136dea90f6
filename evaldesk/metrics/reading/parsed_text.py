"""A text as sentences of terms, ready to be searched."""

from collections import deque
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

# These negate a word or go on with a denial, and deny no statement of their own.
_WEAK_NEGATIONS = ("without", "없이", "nor")


@dataclass(frozen=True)
class Sentence:
    """One sentence, split into terms."""

    written: str
    text: str
    """With its numbers in digits. The terms' positions are in this."""
    terms: list[Term]
    is_korean: bool

    @cached_property
    def key_terms(self) -> list[Term]:
        return [term for term in self.terms if term.is_key]

    @cached_property
    def stems(self) -> set[str]:
        return stems_of(self.terms)

    @cached_property
    def quantities(self) -> list[Quantity]:
        return [term.quantity for term in self.terms if term.quantity]

    @cached_property
    def clauses(self) -> list[list[Term]]:
        runs = groupby(self.terms, lambda term: term.role is Role.BREAK)
        return [list(terms) for is_break, terms in runs if not is_break]

    @cached_property
    def letters(self) -> str:
        """The spellings of all its terms, with nothing between them."""
        return "".join(term.spelling for term in self.terms)

    @property
    def has_negation(self) -> bool:
        """Whether it has any negating word, even one that denies no statement."""
        return any(term.role is Role.NEGATION for term in self.terms)

    def closest_clause(self, stems: set[str]) -> list[Term]:
        """The first of the clauses that use these stems most."""
        return max(self.clauses, key=lambda clause: sum(term.stem in stems for term in clause))

    def is_name(self, term: Term) -> bool:
        """Whether the term is a name. The first word of an English sentence has a capital anyway, so it is none."""
        return term.is_name and (self.is_korean or term is not self.terms[0])

    def quote(self, first: Term, last: Term | None = None) -> str:
        """The text of one term, or from one term to another."""
        return self.text[first.start : (last or first).end]


@dataclass(frozen=True)
class ParsedText:
    """A question, a reference or an output, split into sentences."""

    text: str
    sentences: list[Sentence]

    @cached_property
    def key_terms(self) -> list[Term]:
        return [term for sentence in self.sentences for term in sentence.key_terms]

    @cached_property
    def stems(self) -> set[str]:
        return stems_of(self.key_terms)

    @cached_property
    def quantities(self) -> list[Quantity]:
        """Its quantities, with each spelling once."""
        return list({term.quantity.text: term.quantity for term in self.key_terms if term.quantity}.values())

    @cached_property
    def has_denial(self) -> bool:
        return any(is_negative(clause) for sentence in self.sentences for clause in sentence.clauses)

    @cached_property
    def _unspaced(self) -> str:
        return "".join(self.text.split())

    def has(self, term: Term) -> bool:
        """Whether the text has this word or quantity of another text, in any form."""
        if term.quantity:
            return any(term.quantity.relation_of(other) is Relation.SAME for other in self.quantities)
        if term.stem in self.stems:
            return True
        # A Korean compound is not split the same way in every sentence.
        return is_korean(term) and any(len(part) > 1 and part in self._unspaced for part in (term.stem, term.compound))


def is_korean(term: Term) -> bool:
    return "가" <= term.stem[:1] <= "힣"


def is_negative(clause: Sequence[Term]) -> bool:
    """Whether a clause denies something. Two negations cancel out, and "not only" is none."""
    negations = 0
    for position, term in enumerate(clause):
        if term.role is Role.NEGATION and term.spelling not in _WEAK_NEGATIONS:
            is_not_only = position + 1 < len(clause) and clause[position + 1].spelling == "only"
            if not is_not_only:
                negations += 1
    return negations % 2 == 1


def stems_of(terms: Sequence[Term]) -> set[str]:
    """The stems of the words that carry meaning. Quantities are left out."""
    return {term.stem for term in terms if term.role is Role.WORD}


@lru_cache(maxsize=32)
def parse_text(text: str) -> ParsedText:
    """Parses a plain text. It is cached, since a case's metrics and references ask for the same texts in turn."""
    return ParsedText(text, [_sentence(written) for written in sentences(text)])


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
    # Morphemes depend on their neighbours, so the sentence is analysed whole, and quantities then replace theirs.
    waiting = deque(quantities_in(text))
    covered_until = 0
    for term in korean_terms(text):
        while waiting and waiting[0].start < term.end:
            quantity = waiting.popleft()
            covered_until = quantity.end
            yield _term_for(quantity)
        if term.start >= covered_until:
            yield term
    yield from map(_term_for, waiting)


def _term_for(quantity: Quantity) -> Term:
    spelling = quantity.text.casefold().replace(" ", "")
    return Term(Role.QUANTITY, spelling, spelling, quantity.start, quantity.end, quantity=quantity)
