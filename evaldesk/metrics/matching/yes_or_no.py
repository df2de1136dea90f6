"""Whether a text answers a question with yes or with no."""

import re

from evaldesk.metrics.matching.questions import is_yes_or_no
from evaldesk.metrics.reading.parsed_text import ParsedText, is_negative
from evaldesk.metrics.reading.terms import Role

_GREETING = (
    r"(?:(?:hello|hi|well|actually|unfortunately|sorry|in short|thanks?[^.!]{0,30}"
    r"|안녕하세요|고객님|죄송하지만|죄송합니다)\W+){0,4}"
)
_ENDS_WORD = r"(?=\s*(?:[,.!;:—\n-]|$))"
_YES = re.compile(
    rf"\W*+{_GREETING}(?:yes\b|(?:yeah|true|correct|absolutely|네|예|맞습니다|맞아요|그렇습니다|물론입니다){_ENDS_WORD}"
    # "네, 고객님" only greets.
    r"(?!\W+(?:고객님|안녕|문의|질문|감사|알겠|확인해)))",
    re.I,
)
_NO = re.compile(
    rf"\W*+{_GREETING}(?:(?:no|nope|false|incorrect){_ENDS_WORD}(?!\. ?\d|-\w)"
    r"|no (?:it|you|they|we|there|i)\b|아니[요오]|아뇨|아닙니다)",
    re.I,
)
# A restatement repeats at least this share of the question's words.
_RESTATED = 0.6


def opening_answer(text: str) -> bool | None:
    """True if the text opens with a yes, False with a no, and None with neither."""
    if _NO.match(text):
        return False
    if _YES.match(text):
        return True
    return None


def is_only_yes_or_no(text: str) -> bool:
    opening = _NO.match(text) or _YES.match(text)
    return opening is not None and not re.search(r"\w", text[opening.end() :])


def answer_to(question: ParsedText, reply: ParsedText) -> bool | None:
    """Whether a reply says yes or no, by how it opens or else by how it restates the question. None if neither."""
    opening = opening_answer(reply.text)
    return _restated_answer(question, reply) if opening is None else opening


def _restated_answer(question: ParsedText, reply: ParsedText) -> bool | None:
    """To "Is parking free?", "Parking is free" says yes, and "Parking is not free" says no."""
    asked = question.sentences[-1]
    if not is_yes_or_no(question) or not asked.stems or any(map(is_negative, asked.clauses)):
        return None
    sentence = max(reply.sentences, key=lambda sentence: len(sentence.stems & asked.stems))
    if not sentence.clauses:
        return None
    # A Korean sentence ends on its main clause.
    clause = sentence.clauses[-1] if sentence.is_korean else sentence.closest_clause(asked.stems)
    # Both languages put what is asked about last.
    focus = next(term for term in reversed(asked.terms) if term.role is Role.WORD)
    has_focus = any(term.stem == focus.stem for term in clause)
    is_restated = len(sentence.stems & asked.stems) >= _RESTATED * len(asked.stems)
    if is_negative(clause):
        return False if has_focus or is_restated else None
    # Any further word may be a denial of its own, such as "waived" or "excluded".
    adds_nothing = sentence.stems <= asked.stems
    if has_focus and is_restated and adds_nothing and not sentence.has_negation:
        return True
    return None
