"""Where an output mentions something, and whether it means it."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from evaldesk.metrics.reading.parsed_text import ParsedText, Sentence, is_korean
from evaldesk.metrics.reading.quantities import Quantity, Relation
from evaldesk.metrics.reading.terms import Role, Term

_DENIED_BEFORE = re.compile(
    r"(?:\b(?:not|never|neither|nor|no longer|instead of|rather than|unlike|except)|n't)"
    r"(?: (?:be|been|a|an|the|in|on|at|by|from|to|for|within|actually|really|called))*"
    r"(?: \w+ n?or)? [\"“']?$",
    re.I,
)
_DENIED_AFTER = re.compile(
    r"[\"”']?(?: (?:is|was|are|were)(?: not|n't) (?:the|correct|right|it)\b| is (?:wrong|incorrect)\b"
    r"|(?:[이가은는도]|에서[가는]|[으]?로[가는])? ?(?:아니|아닙|아닌|아님|아녜|말고|대신))"
)
_FORMER_BEFORE = re.compile(r"(?:\b(?:used to (?:be|cost|take)|(?:up|down) from)|(?:기존|예전|이전)에는) $", re.I)
_FORMER_AFTER = re.compile(r"이?었으나|였으나|이?었지만|였지만|에서 \S+ ?[으]?로 (?:변경|인상|인하|조정)")
_OR_BEFORE = re.compile(
    r"(?:\bor|또는|혹은|아니면|[가-힣\d]이?나) (?:(?:maybe|perhaps|possibly|in|on|the|a|an) )*$", re.I
)
_OR_AFTER = re.compile(
    r"(?:, [^,.]{1,25}){0,4}?,? (?:or|또는|혹은|아니면) (?:(?:maybe|perhaps|possibly) )?|이?나 |[이일]거나 ", re.I
)
# Two words are taken for forms of one if they share this many letters, and differ by a short ending at most.
_SHORTEST_ROOT = 8
_LONGEST_ENDING = 2
# How much of the text around a mention the patterns see. More follows it, since a list may stand before its "or".
_CHARACTERS_BEFORE = 60
_CHARACTERS_AFTER = 120
# An "of" or an "and" may stand between the words of a full name.
_MOST_WORDS_WITHOUT_INITIAL = 2
# Enough to find one that is meant, in an output that repeats itself without end.
_MOST_MENTIONS = 50
# A place is the same place with or without one of these.
_PLACE_SUFFIX = re.compile("(?:특별자치|특별|광역)?[시도군구]")
_COPULA = re.compile(r"(?:입니다|이에요|예요|이다)?[.!]?$")
_KOREAN_WORD_START = re.compile("(?<![가-힣0-9A-Za-z])")
_KOREAN_NOUN_END = re.compile(
    r"(?:입니다|이?에요|예요|이?라고|이?[며고다]|[이였]었?[다습]\w*|[이가은는을를의와과도]"
    r"|에(?:서|게서?)?[는도]?|으?로(?:서|부터)?)?(?![가-힣0-9A-Za-z])"
)


class Mention(NamedTuple):
    """A run of terms in a sentence, with the means to read what stands around it."""

    sentence: Sentence
    first: int
    last: int
    """Both are positions among the sentence's terms."""

    @classmethod
    def of(cls, term: Term, sentence: Sentence) -> Mention:
        position = sentence.terms.index(term)
        return cls(sentence, position, position)

    @property
    def term(self) -> Term:
        """Its last term, which stands for the whole."""
        return self.sentence.terms[self.last]

    @property
    def text(self) -> str:
        return self.sentence.quote(self.sentence.terms[self.first], self.sentence.terms[self.last])

    @property
    def before(self) -> str:
        start = self.sentence.terms[self.first].start
        return self.sentence.text[max(0, start - _CHARACTERS_BEFORE) : start]

    @property
    def after(self) -> str:
        end = self.sentence.terms[self.last].end
        return self.sentence.text[end : end + _CHARACTERS_AFTER]

    @property
    def is_denied(self) -> bool:
        """Whether it is named as what the answer is not: "not Lisbon", "서울이 아니라"."""
        previous = self.sentence.terms[max(0, self.first - 1)]
        # In 불가능, a prefix denies 가능.
        if previous.role is Role.NEGATION and previous.end == self.sentence.terms[self.first].start:
            return True
        return bool(_DENIED_BEFORE.search(self.before) or _DENIED_AFTER.match(self.after))

    @property
    def is_former(self) -> bool:
        """Whether it is named as what used to be so."""
        return bool(_FORMER_BEFORE.search(self.before) or _FORMER_AFTER.match(self.after))

    def alternative(self) -> Term | None:
        """What "or" offers beside it, if anything."""
        terms = self.sentence.terms
        if link := _OR_BEFORE.search(self.before):
            # Past the "maybe" of "or maybe". A Korean link begins within the other option's own word.
            link_start = terms[self.first].start - len(link[0])
            earlier = reversed(terms[: self.first])
            return next((term for term in earlier if term.is_key and term.start <= link_start), None)
        if link := _OR_AFTER.match(self.after):
            beyond = terms[self.last].end + link.end()
            return next((term for term in terms[self.last :] if term.is_key and term.start >= beyond), None)
        return None

    def joined_before(self) -> Term | None:
        """The key term that stands right before it, as a first name or a modifier does."""
        if self.first == 0:
            return None
        neighbour = self.sentence.terms[self.first - 1]
        return neighbour if neighbour.is_key and self._are_joined(neighbour, self.sentence.terms[self.first]) else None

    def joined_after(self) -> Term | None:
        """The key term that stands right after it."""
        if self.last + 1 == len(self.sentence.terms):
            return None
        neighbour = self.sentence.terms[self.last + 1]
        return neighbour if neighbour.is_key and self._are_joined(self.term, neighbour) else None

    def _are_joined(self, left: Term, right: Term) -> bool:
        return self.sentence.text[left.end : right.start] in ("", " ", "-")


def mentions_of_term(term: Term, output: ParsedText) -> list[Mention]:
    """Where the output has this quantity, or this word by its stem, by its letters or by its root."""
    if term.quantity:
        return mentions_of_quantity(term.quantity, output, Relation.SAME)
    found = (
        Mention(sentence, position, position)
        for sentence in output.sentences
        if term.stem in sentence.stems
        for position, other in enumerate(sentence.terms)
        if other.stem == term.stem and other.role is Role.WORD
    )
    return list(islice(found, _MOST_MENTIONS)) or mentions_of_phrase([term], output) or _mentions_by_root(term, output)


def _mentions_by_root(term: Term, output: ParsedText) -> list[Mention]:
    """Finds a long word with another ending, which the stemmer does not know: epithelial for epithelium."""
    root = term.stem[: max(_SHORTEST_ROOT, len(term.stem) - _LONGEST_ENDING)]
    if len(root) < _SHORTEST_ROOT or not term.stem.isalpha() or root not in output.text.casefold():
        return []
    found = (
        Mention(sentence, position, position)
        for sentence in output.sentences
        for position, other in enumerate(sentence.terms)
        if other.stem.startswith(root) and abs(len(other.stem) - len(term.stem)) <= _LONGEST_ENDING
    )
    return list(islice(found, _MOST_MENTIONS))


def mentions_of_quantity(quantity: Quantity, output: ParsedText, relation: Relation) -> list[Mention]:
    """Where the output has a quantity that stands in this relation to the given one."""
    found = (
        Mention(sentence, position, position)
        for sentence in output.sentences
        if sentence.quantities
        for position, other in enumerate(sentence.terms)
        if other.quantity and quantity.relation_of(other.quantity) is relation
    )
    return list(islice(found, _MOST_MENTIONS))


def mentions_of_phrase(terms: Sequence[Term], output: ParsedText) -> list[Mention]:
    """Finds the same letters, however they are spaced, beginning and ending where the output's terms do."""
    letters = "".join(term.spelling for term in terms)
    found = (mention for sentence in output.sentences for mention in _spelled(letters, sentence))
    return list(islice(found, _MOST_MENTIONS)) if letters else []


def mentions_of_korean(phrase: Sentence, output: ParsedText) -> list[Mention]:
    """Finds a Korean phrase by its letters alone, since the analyser splits an unknown name differently each time."""
    letters = "".join(_COPULA.sub("", phrase.text).split())
    if len(letters) < 2 or phrase.quantities:
        return []
    found = []
    for sentence in output.sentences:
        for start, end in islice(_unspaced_spans(letters, sentence.text), _MOST_MENTIONS):
            if _KOREAN_WORD_START.match(sentence.text, start) and _KOREAN_NOUN_END.match(sentence.text, end):
                inside = [
                    position for position, term in enumerate(sentence.terms) if term.start < end and term.end > start
                ]
                if inside:
                    found.append(Mention(sentence, inside[0], inside[-1]))
    return found


def _unspaced_spans(letters: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the text has these letters, with or without spaces between them."""
    unspaced = text.replace(" ", "")
    start = unspaced.find(letters)
    if start < 0:
        return
    positions = [position for position, character in enumerate(text) if character != " "]
    while start >= 0:
        yield positions[start], positions[start + len(letters) - 1] + 1
        start = unspaced.find(letters, start + 1)


def mentions_by_initials(name: Sentence, output: ParsedText) -> list[Mention]:
    """Finds an acronym for a full name, or a full name for an acronym."""
    initials = "".join(term.spelling[:1] for term in name.key_terms)
    if len(initials) > 1:
        return _acronyms(initials, output)
    if initials and name.written.isupper() and len(name.key_terms[0].spelling) > 1:
        return _full_names(name.key_terms[0].spelling, output)
    return []


def _acronyms(initials: str, output: ParsedText) -> list[Mention]:
    return [
        Mention(sentence, position, position)
        for sentence in output.sentences
        for position, term in enumerate(sentence.terms)
        if term.is_name and term.spelling == initials and sentence.quote(term).isupper()
    ]


def _full_names(acronym: str, output: ParsedText) -> list[Mention]:
    found = []
    for sentence in output.sentences:
        name_positions = [position for position, term in enumerate(sentence.terms) if term.is_name]
        start = "".join(sentence.terms[position].spelling[:1] for position in name_positions).find(acronym)
        if start < 0:
            continue
        first = name_positions[start]
        last = name_positions[start + len(acronym) - 1]
        other_words = last - first + 1 - len(acronym)
        if other_words <= _MOST_WORDS_WITHOUT_INITIAL:
            found.append(Mention(sentence, first, last))
    return found


def _spelled(letters: str, sentence: Sentence) -> Iterator[Mention]:
    """The runs of whole terms that spell these letters. A Korean place may also add its suffix: 서울특별시."""
    start = sentence.letters.find(letters)
    if start < 0:
        return
    offsets = list(accumulate((len(term.spelling) for term in sentence.terms), initial=0))
    position_at = {offset: position for position, offset in enumerate(offsets)}
    while start >= 0:
        end = start + len(letters)
        if start in position_at:
            first = position_at[start]
            rest_of_term = sentence.letters[end : offsets[first + 1]]
            if end in position_at:
                yield Mention(sentence, first, position_at[end] - 1)
            elif is_korean(sentence.terms[first]) and _PLACE_SUFFIX.fullmatch(rest_of_term):
                yield Mention(sentence, first, first)
        start = sentence.letters.find(letters, start + 1)
