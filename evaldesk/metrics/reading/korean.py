"""The terms of Korean, from its morphemes. The tags are those of the Sejong corpus, as Kiwi gives them."""

import re
from bisect import bisect_right
from functools import cache
from itertools import groupby
from typing import Any

from evaldesk.metrics.reading.english import english_terms
from evaldesk.metrics.reading.terms import Role, Term

# The one stem for every way to say that something can be done.
_POSSIBLE = "가능"
_WORD = re.compile("[가-힣]+|[^가-힣]+")
# Common and proper nouns, numerals, verbs, adjectives, roots, Chinese characters, digits, prefixes and unknown words.
_MEANINGFUL_TAGS = ("NNG", "NNP", "NR", "VV", "VA", "XR", "SH", "SN", "XPN", "UN")
_VERB_TAGS = ("VV", "VA")
# Suffixes that make a verb or an adjective of the noun before them, as 하 does in 신청하다.
_VERB_SUFFIX_TAGS = ("XSV", "XSA")
_PROPER_NOUN_TAG = "NNP"
_CONNECTIVE_ENDING_TAG = "EC"
_LATIN_TAG = "SL"
# How the tags begin for addresses and the like, and for symbols.
_WEB_TAG_PREFIX = "W_"
_SYMBOL_TAG_PREFIX = "S"
# The 수 of 할 수 있다, which says what 가능하다 says.
_CAN = ("수", "NNB")
# A polite "you", which the analyser would read as the noun "customer".
_DEAR_CUSTOMER = "고객님"
# Verbs that only carry a noun, and nouns that only carry a clause.
_FILLERS = frozenset(["하", "되", "있", "드리", "받", "주", "보", "같", "대하", "위하", "통하", "경우", "때"])
_NEGATIONS = {
    ("않", "VX"),
    ("않", "VV"),
    ("못하", "VX"),
    ("못하", "VV"),
    ("말", "VX"),
    ("안", "MAG"),
    ("못", "MAG"),
    ("없", "VA"),
    ("없이", "MAG"),
    ("아니", "VCN"),
    ("안되", "VV"),
    ("안되", "VA"),
    *((prefix, "XPN") for prefix in "불부미비무"),
}
_IMPOSSIBLE = ("불가", "불가능", "금지")
# Endings that join a verb to its auxiliary, and so end no clause.
_JOINING_ENDINGS = ("지", "어", "아", "게", "어야", "아야", "여야")


def korean_terms(text: str) -> list[Term]:
    """Splits one sentence into terms."""
    terms: list[Term] = []
    for token in _analyser().tokenize(text):
        form = token.form.replace(" ", "")
        # After a hyphen, a tag says whether the verb is regular.
        tag = token.tag.partition("-")[0]
        start = token.start
        end = token.end
        if tag == _LATIN_TAG or tag.startswith(_WEB_TAG_PREFIX):
            terms += english_terms(text, start, end)
        elif form in _IMPOSSIBLE:
            terms.append(Term(Role.NEGATION, "", "불", start, start))
            terms.append(Term(Role.WORD, form, _POSSIBLE, start, end))
        elif text.startswith(_DEAR_CUSTOMER, start):
            terms.append(Term(Role.FILLER, form, form, start, end))
        elif (form, tag) == _CAN:
            terms.append(Term(Role.WORD, form, _POSSIBLE, start, end, is_verb=True))
        else:
            role = _role(form, tag)
            if role is Role.FILLER and tag.startswith(_SYMBOL_TAG_PREFIX):
                continue
            if tag in _VERB_SUFFIX_TAGS and terms:
                terms[-1].is_verb = True
            terms.append(Term(role, form, form, start, end, is_name=tag == _PROPER_NOUN_TAG, is_verb=tag in _VERB_TAGS))
    _note_compounds(terms, text)
    return terms


def _note_compounds(terms: list[Term], text: str) -> None:
    """Gives the nouns that share a written word their `compound`."""
    nouns = (term for term in terms if term.role is Role.WORD and not term.is_verb)
    word_starts = [word.start() for word in _WORD.finditer(text)]
    for _, group in groupby(nouns, lambda term: bisect_right(word_starts, term.start)):
        parts = list(group)
        for part in parts:
            part.compound = text[parts[0].start : parts[-1].end]


def _role(form: str, tag: str) -> Role:
    if (form, tag) in _NEGATIONS:
        return Role.NEGATION
    if tag in _MEANINGFUL_TAGS:
        return Role.FILLER if form in _FILLERS else Role.WORD
    if form in ",;:()" or (tag == _CONNECTIVE_ENDING_TAG and form not in _JOINING_ENDINGS):
        return Role.BREAK
    return Role.FILLER


@cache
def _analyser() -> Any:
    """Loads Kiwi. That takes about a second and 300 MB, so it waits for the first Korean text."""
    from kiwipiepy import Kiwi

    return Kiwi(num_workers=1, load_multi_dict=False, load_typo_dict=False)
