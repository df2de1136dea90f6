"""The terms of Korean, from its morphemes. The tags are those of the Sejong corpus, as Kiwi gives them."""

import re
from bisect import bisect_right
from functools import cache
from itertools import groupby
from typing import Any

from evaldesk.metrics.reading.english import english_terms
from evaldesk.metrics.reading.terms import Role, Term

POSSIBLE = "가능"
_WORD = re.compile("[가-힣]+|[^가-힣]+")
_MEANINGFUL_TAGS = ("NNG", "NNP", "NR", "VV", "VA", "XR", "SH", "SN", "XPN", "UN")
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
    """Of one sentence."""
    terms: list[Term] = []
    for token in _analyser().tokenize(text):
        form, tag, start, end = token.form.replace(" ", ""), token.tag.partition("-")[0], token.start, token.end
        if tag == "SL" or tag.startswith("W_"):
            terms += english_terms(text, start, end)
        elif form in _IMPOSSIBLE:
            terms += [Term(Role.NEGATION, "", "불", start, start), Term(Role.WORD, form, POSSIBLE, start, end)]
        elif text.startswith("고객님", start):
            terms.append(Term(Role.FILLER, form, form, start, end))
        elif (form, tag) == ("수", "NNB"):
            # 할 수 있다 says what 가능하다 says.
            terms.append(Term(Role.WORD, form, POSSIBLE, start, end, is_verb=True))
        elif (role := _role(form, tag)) is Role.BREAK or not tag.startswith("S") or tag in _MEANINGFUL_TAGS:
            terms.append(Term(role, form, form, start, end, is_name=tag == "NNP", is_verb=tag in ("VV", "VA")))
            if tag in ("XSV", "XSA") and len(terms) > 1:
                terms[-2].is_verb = True
    _note_compounds(terms, text)
    return terms


def _note_compounds(terms: list[Term], text: str) -> None:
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
    if form in ",;:()" or (tag == "EC" and form not in _JOINING_ENDINGS):
        return Role.BREAK
    return Role.FILLER


@cache
def _analyser() -> Any:
    """Takes about a second and 300 MB, so it waits for the first Korean text."""
    from kiwipiepy import Kiwi

    return Kiwi(num_workers=1, load_multi_dict=False, load_typo_dict=False)
