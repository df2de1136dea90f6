"""The terms of English, and of other languages that put spaces between words."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from typing import Any

from evaldesk.domain.text.tokens import WORD_PATTERN
from evaldesk.metrics.reading.terms import Role, Term

_FILLERS = """a an the this that these those some any each every such other another same own
i me my we us our you your he him his she her it its they them their there here itself themselves
who whom whose which what when where why how whether
am is are was were be been being do does did done doing have has had having get gets got
will would shall should can could may might must
of in on at to for from by with about as into onto over under between among through during per via upon
within around up out off than and or so then also too very just quite rather really actually simply
both either one yes please well etc s d ll ve re m"""
_NEGATIONS = "not no never none nothing nobody nowhere neither nor cannot non without unable"
_CONJUNCTIONS = "but however although though because if unless while whereas since"
_ROLES = {
    word: role
    for role, words in ((Role.FILLER, _FILLERS), (Role.NEGATION, _NEGATIONS), (Role.BREAK, _CONJUNCTIONS))
    for word in words.split()
}
_TOKEN = re.compile(
    r"https?://[^\s<>()]*[\w/]|[A-Za-z0-9][\w.+-]{0,63}+@[\w.-]*\w"
    # Initials such as U.S., a word with what an apostrophe adds to it, or punctuation that ends a clause.
    rf"|(?:[A-Za-z]\.){{2,}}+(?![a-z])|(?:{WORD_PATTERN})(?:'[A-Za-z]+|\+\+|#)?|(?P<mark>[,;:()!?—])"
)
_LATIN_ACCENTS = re.compile("[\u0300-\u036f]")
_LONGEST_STEMMED = 40
# The stemmer keeps the word that it is working on in itself.
_stemmer_lock = threading.Lock()


def english_terms(text: str, start: int, end: int) -> list[Term]:
    """Splits a stretch of one sentence into terms."""
    terms = []
    for token in _TOKEN.finditer(text, start, end):
        written = token[0]
        if token["mark"]:
            terms.append(Term(Role.BREAK, written, written, token.start(), token.end()))
        else:
            role, spelling, stem = _read_word(written)
            # The capital may be the second letter, as in iPhone.
            is_name = role is Role.WORD and written[:2] != written[:2].lower()
            terms.append(Term(role, spelling, stem, token.start(), token.end(), is_name))
    return terms


@lru_cache(maxsize=100_000)
def _read_word(word: str) -> tuple[Role, str, str]:
    """The role, the spelling and the stem of a word."""
    spelling = word.casefold().replace(".", "")
    if spelling.endswith("n't"):
        return Role.NEGATION, "not", "not"
    spelling = re.sub(r"'(?:s|d|ll|ve|re|m)$|'", "", spelling)
    if not spelling.isascii():
        spelling = unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", spelling)))
    role = _ROLES.get(spelling, Role.WORD)
    # US, WHO and IT are names.
    if role is Role.FILLER and len(word) > 1 and word.isupper():
        role = Role.WORD
    if role is not Role.WORD or len(spelling) > _LONGEST_STEMMED:
        return role, spelling, spelling
    with _stemmer_lock:
        return role, spelling, _stemmer().stemWord(spelling)


@cache
def _stemmer() -> Any:
    # The package's own `stemmer` function would load every language.
    from snowballstemmer.english_stemmer import EnglishStemmer

    return EnglishStemmer()
