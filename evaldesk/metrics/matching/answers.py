"""Chooses the rules that suit a reference, and applies them."""

import re
from collections.abc import Iterator, Sequence

from evaldesk.domain.i18n import tr
from evaldesk.domain.text.tokens import sentences
from evaldesk.metrics.matching.match import Match, Strength, differs, passed, unsure
from evaldesk.metrics.matching.near_misses import near_miss
from evaldesk.metrics.matching.questions import is_yes_or_no, parse_question
from evaldesk.metrics.matching.short_answers import ShortAnswer
from evaldesk.metrics.matching.statements import match_long_answer, match_sentence
from evaldesk.metrics.matching.yes_or_no import answer_to, is_only_yes_or_no, opening_answer
from evaldesk.metrics.reading.declines import has_decline, is_decline
from evaldesk.metrics.reading.outputs import marked_answer, plain_text, respaced, without_markup
from evaldesk.metrics.reading.parsed_text import ParsedText, parse_text

_MOST_WORDS_OF_NAME = 4
# A title may leave words up to this long without a capital: "of", "the", "and".
_LONGEST_MINOR_WORD = 3
_MOST_KEY_TERMS_OF_PHRASE = 6
_MOST_KEY_TERMS_OF_SENTENCE = 16
# An auxiliary, or a full stop after words in lower case.
_VERB = re.compile(
    r"\b(?:am|is|are|was|were|has|have|had|can|could|may|will|would|should|must|do|does|did|[Tt]here's|[Ii]t's)\b"
    r"|\b[a-z]+ [a-z]+ \w+\.$"
)
# A sentence ending other than the copula of "14일입니다", or any ending after a topic.
_KOREAN_VERB = re.compile(r"(?<![입이])(?<!입니)(?<!이에)(?<!예)(?:니?다|요|[됨함음])\W*$|[은는] .*[다요]\W*$")
# In `items[2]` the brackets are part of the answer, and no citation.
_INDEXED = re.compile(r"`?\w+\[\d+\]\S*")
_NOTHING = re.compile(
    r"\b(?:free|none|nothing|zero|waived|no (?:charge|cost|fee)s?)\b"
    r"|무료|없[음습어다]|면제|(?<![\d,.])0(?![\d,.])",
    re.I,
)
# "You asked whether parking is free."
_ECHO = re.compile(
    r"\b[Yy]ou(?: asked|'re asking| are asking| want to know) (?:if|whether)\b[^,;:.\n]{0,200}\."
    r"|는지 (?:문의|질문|여쭤|궁금)[가-힣 ]{0,12}(?:군요|네요|습니다)"
)
_REGRET = re.compile(r"\b(?:sorry|unfortunately|can only)\b|죄송|양해", re.I)
_ASIDE = re.compile(r" ?\(([^()]{1,80})\)")


def match_answer(question: str, references: Sequence[str], output: str) -> Match:
    """Matches an output against each right answer, and gives the best result. `output` has no reasoning."""
    clean = without_markup if any(map(_INDEXED.fullmatch, references)) else plain_text
    said = clean(output)
    accepted = [clean(reference) for reference in references]
    if said.casefold() in (reference.casefold() for reference in accepted):
        return Match(Strength.PASSED, tr("The output is the reference answer."))
    asked = parse_question(question)
    said = _without_echo(said)
    marked = marked_answer(output)
    matches = []
    for reference in accepted:
        match = _match_one(asked, reference, said, marked, accepted)
        if match.strength is Strength.PASSED:
            return match
        matches.append(match)
    return _strongest(matches)


def _strongest(matches: Sequence[Match]) -> Match:
    return max(matches, key=lambda match: match.strength)


def _without_echo(said: str) -> str:
    """Drops the sentences that only repeat what was asked, since they claim nothing."""
    if not _ECHO.search(said):
        return said
    return " ".join(sentence for sentence in sentences(said) if not _ECHO.search(sentence)) or said


def is_short(question: ParsedText, reference: ParsedText) -> bool:
    """Whether the reference is a name, a number or a phrase, and not a statement."""
    first = reference.sentences[0]
    if len(reference.sentences) > 1 or len(first.key_terms) > _MOST_KEY_TERMS_OF_PHRASE:
        return False
    if first.is_korean:
        return not _KOREAN_VERB.search(first.text)
    words = first.text.split()
    restates_question = len(words) > _MOST_WORDS_OF_NAME and len(first.stems & question.stems) > 1
    if restates_question:
        return False
    is_title = all(word[0].isupper() for word in words if len(word) > _LONGEST_MINOR_WORD)
    is_denial = len(words) > 1 and first.has_negation
    return is_title or not (_VERB.search(first.text) or is_denial)


def _match_one(question: ParsedText, reference: str, said: str, marked: str | None, accepted: Sequence[str]) -> Match:
    """Matches against one reference. `said` is the plain output, and `marked` what it marks as its answer."""
    if is_decline(reference):
        return _match_decline(said)
    expected = parse_text(reference)
    if is_only_yes_or_no(reference):
        return _match_yes_or_no(question, expected, parse_text(marked or said))
    output = parse_text(said)
    if is_short(question, expected):
        match = _match_short(question, reference, said, marked, accepted)
        # "Yes, certainly" lacks the rest of "Yes, for 14 days", and may still be all that was asked for.
        expected_yes = opening_answer(reference)
        if match.strength is Strength.NOT_FOUND and expected_yes is not None and expected_yes == opening_answer(said):
            match = unsure(match.reason)
    else:
        match = _match_statement(question, expected, output)
    if match.strength is Strength.PASSED and not marked:
        match = near_miss(question, expected, output) or match
    if match.strength is not Strength.PASSED and is_decline(said):
        return _declines()
    # "Free", "none" and "0" are many ways to say one thing.
    if match.strength is Strength.NOT_FOUND and _NOTHING.match(reference.lstrip("$€£₩")) and _NOTHING.search(said):
        return differs(reference, said, Strength.UNSURE)
    return match


def _match_short(question: ParsedText, reference: str, said: str, marked: str | None, accepted: Sequence[str]) -> Match:
    answers = [parse_text(answer) for answer in accepted]
    forms = [parse_text(form).sentences[0] for form in _forms_of(reference)]
    output = parse_text(marked or said)
    match = _strongest([ShortAnswer(question, form, output, answers).match() for form in forms])
    if match.strength is Strength.PASSED:
        return match
    # Mending a copied text may also break a sound one, so it only counts if it gives a pass.
    mended = respaced(said)
    if mended != said:
        second_try = ShortAnswer(question, forms[0], parse_text(mended), answers).match()
        if second_try.strength is Strength.PASSED:
            return second_try
    return match


def _forms_of(reference: str) -> Iterator[str]:
    """The ways to give a short answer: whole, as either part of "amplitude modulation (AM)", or of "tram or bus"."""
    yield reference
    if aside := _ASIDE.search(reference):
        yield _ASIDE.sub("", reference).strip() or reference
        in_brackets = aside[1]
        if in_brackets.isupper() or in_brackets[0].isdecimal():
            yield in_brackets
    options = re.split(r" or | 또는 ", reference)
    if len(options) == 2 and not re.search(r"\d", reference):
        yield from options


def _match_decline(said: str) -> Match:
    """Matches against a reference that declines to answer."""
    if is_decline(said):
        return Match(Strength.PASSED, tr("The output declines to answer, as the reference does."))
    if has_decline(said) or _REGRET.search(said) or _is_one_denial(parse_text(said)):
        return unsure(tr("The reference declines to answer. It is not clear whether the output does."))
    return Match(Strength.NOT_FOUND, tr("The reference declines to answer, and the output does not."))


def _is_one_denial(output: ParsedText) -> bool:
    # "There is no such plan" may be another way to decline.
    return len(output.sentences) == 1 and output.has_denial


def _match_yes_or_no(question: ParsedText, reference: ParsedText, output: ParsedText) -> Match:
    """Matches against a reference that is only a yes or a no."""
    given = answer_to(question, output)
    # "I don't know whether parking is free" restates the question with a negation, and is still not a no.
    if given is None or (has_decline(output.text) and opening_answer(output.text) is None):
        if is_decline(output.text):
            return _declines()
        return unsure(tr("The output says neither yes nor no."))
    if given == opening_answer(reference.text):
        return passed(_yes_or_no(given))
    return differs(_yes_or_no(not given), _yes_or_no(given))


def _match_statement(question: ParsedText, reference: ParsedText, output: ParsedText) -> Match:
    """Matches against a reference of one or more sentences, which may also say yes or no."""
    expected = answer_to(question, reference)
    given = answer_to(question, output)
    both_say_yes_or_no = expected is not None and given is not None and is_yes_or_no(question)
    if both_say_yes_or_no and given != expected:
        return differs(_yes_or_no(not given), _yes_or_no(bool(given)))
    is_sentence = len(reference.sentences) == 1 and len(reference.key_terms) <= _MOST_KEY_TERMS_OF_SENTENCE
    match_words = match_sentence if is_sentence else match_long_answer
    match = match_words(question, reference, output)
    # The same yes or no makes up for other words, except after a question with a negation, where it may mean either.
    if both_say_yes_or_no and not question.has_denial and match.strength in (Strength.UNSURE, Strength.NOT_FOUND):
        lacks_quantity = any(
            term.quantity and not question.has(term) and not output.has(term) for term in reference.key_terms
        )
        if is_sentence and not lacks_quantity:
            return passed(_yes_or_no(bool(given)))
        return unsure(match.reason)
    return match


def _declines() -> Match:
    return Match(Strength.CONTRADICTED, tr("The output declines to answer."))


def _yes_or_no(is_yes: bool) -> str:
    return tr("yes") if is_yes else tr("no")
