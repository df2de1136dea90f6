"""Chooses the rules that suit a reference, and applies them."""

import re
from collections.abc import Iterator, Sequence

from evaldesk.domain.i18n import tr
from evaldesk.domain.text.tokens import sentences
from evaldesk.metrics.matching.match import Match, Strength, differs, passed, unsure
from evaldesk.metrics.matching.objections import objection
from evaldesk.metrics.matching.questions import is_yes_or_no, wording_of_question
from evaldesk.metrics.matching.short_answers import ShortAnswer
from evaldesk.metrics.matching.statements import match_long_answer, match_sentence
from evaldesk.metrics.matching.yes_or_no import answer_to, is_only_yes_or_no, opening_answer
from evaldesk.metrics.reading.declines import has_decline, is_decline
from evaldesk.metrics.reading.outputs import marked_answer, plain_text, respaced, without_markup
from evaldesk.metrics.reading.terms import Role
from evaldesk.metrics.reading.wording import Wording, wording_of

_MOST_WORDS_OF_NAME = 4
_MOST_KEYS_OF_PHRASE = 6
_MOST_KEYS_OF_SENTENCE = 16
_VERB = re.compile(
    r"\b(?:am|is|are|was|were|has|have|had|can|could|may|will|would|should|must|do|does|did|[Tt]here's|[Ii]t's)\b"
    r"|\b[a-z]+ [a-z]+ \w+\.$"
)
_KOREAN_VERB = re.compile(r"(?<![입이])(?<!입니)(?<!이에)(?<!예)(?:니?다|요|[됨함음])\W*$|[은는] .*[다요]\W*$")
_INDEXED = re.compile(r"`?\w+\[\d+\]\S*")
_NOTHING = re.compile(
    r"\b(?:free|none|nothing|zero|waived|no (?:charge|cost|fee)s?)\b"
    r"|무료|없[음습어다]|면제|(?<![\d,.])0(?![\d,.])",
    re.I,
)
_ECHO = re.compile(
    r"\b[Yy]ou(?: asked|'re asking| are asking| want to know) (?:if|whether)\b[^,;:.\n]{0,200}\."
    r"|는지 (?:문의|질문|여쭤|궁금)[가-힣 ]{0,12}(?:군요|네요|습니다)"
)
_REGRET = re.compile(r"\b(?:sorry|unfortunately|can only)\b|죄송|양해", re.I)
_ASIDE = re.compile(r" ?\(([^()]{1,80})\)")


def match_answer(question: str, references: Sequence[str], output: str) -> Match:
    """Against the reference that suits the output best. `output` has no reasoning."""
    # In `items[2]` the brackets are part of the answer.
    read = without_markup if any(map(_INDEXED.fullmatch, references)) else plain_text
    said = read(output)
    plain = [read(reference) for reference in references]
    if said.casefold() in (reference.casefold() for reference in plain):
        return Match(Strength.PASSED, tr("The output is the reference answer."))
    asked, said = wording_of_question(question), _without_echo(said)
    marked = marked_answer(output)
    best = None
    for reference in plain:
        match = _match_one(asked, reference, said, marked, plain)
        if match.strength is Strength.PASSED:
            return match
        if best is None or match.strength > best.strength:
            best = match
    assert best, "a case with no reference is not scored"
    return best


def _without_echo(said: str) -> str:
    """A sentence that only repeats what was asked claims nothing."""
    if not _ECHO.search(said):
        return said
    return " ".join(sentence for sentence in sentences(said) if not _ECHO.search(sentence)) or said


def is_short(question: Wording, reference: Wording) -> bool:
    """A name, a number or a phrase, and not a statement."""
    first = reference.sentences[0]
    if len(reference.sentences) > 1 or len(first.keys) > _MOST_KEYS_OF_PHRASE:
        return False
    if first.is_korean:
        return not _KOREAN_VERB.search(first.text)
    words = first.text.split()
    is_denial = len(words) > 1 and any(term.role is Role.NEGATION for term in first.terms)
    restates_question = len(words) > _MOST_WORDS_OF_NAME and len(first.stems & question.stems) > 1
    is_title = all(word[0].isupper() for word in words if len(word) > 3) and not restates_question
    return is_title or not (_VERB.search(first.text) or is_denial or restates_question)


def _match_one(question: Wording, reference: str, said: str, marked: str | None, accepted: Sequence[str]) -> Match:
    if is_decline(reference):
        return _match_decline(said)
    expected, output = wording_of(reference), wording_of(said)
    if is_only_yes_or_no(reference):
        return _match_yes_or_no(question, expected, wording_of(marked or said))
    if is_short(question, expected):
        answers = [wording_of(answer) for answer in accepted]
        forms = [wording_of(form).sentences[0] for form in _forms_of(reference)]
        matches = [ShortAnswer(question, form, wording_of(marked or said), answers).match() for form in forms]
        match = max(matches, key=lambda match: match.strength)
        if match.strength is not Strength.PASSED and (mended := respaced(said)) != said:
            again = ShortAnswer(question, forms[0], wording_of(mended), answers).match()
            match = again if again.strength is Strength.PASSED else match
    else:
        match = _match_statement(question, expected, output)
    if match.strength is Strength.PASSED and not marked:
        match = objection(question, expected, output) or match
    if match.strength is not Strength.PASSED and is_decline(said):
        return Match(Strength.CONTRADICTED, tr("The output declines to answer."))
    # "Free", "none" and "0" are many ways to say one thing.
    if match.strength is Strength.NOT_FOUND and _NOTHING.match(reference.lstrip("$€£₩")) and _NOTHING.search(said):
        return differs(reference, said, Strength.UNSURE)
    return match


def _forms_of(reference: str) -> Iterator[str]:
    """Either part of "amplitude modulation (AM)" gives it, and so does either word of "tram or bus"."""
    yield reference
    if aside := _ASIDE.search(reference):
        yield _ASIDE.sub("", reference).strip() or reference
        if aside[1].isupper() or aside[1][0].isdecimal():
            yield aside[1]
    if len(options := re.split(r" or | 또는 ", reference)) == 2 and not re.search(r"\d", reference):
        yield from options


def _match_decline(said: str) -> Match:
    if is_decline(said):
        return Match(Strength.PASSED, tr("The output declines to answer, as the reference does."))
    # "There is no such plan" may be another way to decline.
    if (
        has_decline(said)
        or _REGRET.search(said)
        or (len(wording_of(said).sentences) == 1 and wording_of(said).has_denial)
    ):
        return unsure(tr("The reference declines to answer. It is not clear whether the output does."))
    return Match(Strength.NOT_FOUND, tr("The reference declines to answer, and the output does not."))


def _match_yes_or_no(question: Wording, reference: Wording, output: Wording) -> Match:
    expected, given = opening_answer(reference.text), answer_to(question, output)
    if given is None or (has_decline(output.text) and opening_answer(output.text) is None):
        if is_decline(output.text):
            return Match(Strength.CONTRADICTED, tr("The output declines to answer."))
        return unsure(tr("The output says neither yes nor no."))
    return passed(_yes_or_no(given)) if given == expected else differs(_yes_or_no(not given), _yes_or_no(given))


def _match_statement(question: Wording, reference: Wording, output: Wording) -> Match:
    expected, given = answer_to(question, reference), answer_to(question, output)
    if given is not None and expected is not None and given != expected and is_yes_or_no(question):
        return differs(_yes_or_no(expected), _yes_or_no(given))
    is_sentence = len(reference.sentences) == 1 and len(reference.keys) <= _MOST_KEYS_OF_SENTENCE
    match = (match_sentence if is_sentence else match_long_answer)(question, reference, output)
    agrees = given is not None and given == expected and is_yes_or_no(question) and not question.has_denial
    if agrees and match.strength in (Strength.UNSURE, Strength.NOT_FOUND):
        adds_quantity = any(
            term.quantity and not question.has(term) and not output.has(term) for term in reference.keys
        )
        return passed(_yes_or_no(bool(given))) if is_sentence and not adds_quantity else unsure(match.reason)
    return match


def _yes_or_no(is_yes: bool) -> str:
    return tr("yes") if is_yes else tr("no")
