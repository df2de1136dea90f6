"""What kind of answer a question asks for."""

import re

from evaldesk.metrics.reading.parsed_text import ParsedText, parse_text

_AUXILIARY = r"(?:am|is|are|was|were|do|does|did|can|could|will|would|shall|should|may|must|has|have|had)(?:n't)?"
_YES_OR_NO = re.compile(rf"(?:^|, ){_AUXILIARY} (?!you (?:tell|explain|know|name|list)\b)", re.I)
_OPEN = re.compile(r"(?:^|, )(?:\w+ )?(?:who|whom|whose|what|which|when|where|why|how)\b", re.I)
_KOREAN_OPEN = re.compile("누[구가]|무[엇슨]|[뭐뭔뭘]|어[느디떤떻때]|언제(?!든)|왜|얼마|몇|며칠|방법|알려")
_KOREAN_ASKS = re.compile(r"(?:[나가까]요|니까|[돼되어해]요 ?\?|죠 ?\?)\W*$")
_CHOICE = re.compile(r"\bor\b|중(?:에서?)? (?:어[느디떤]|무엇|뭐|누)|아니면", re.I)
_QUANTITY = re.compile(
    r"\bhow (?:much|many|long|old|far|often|soon|big|high)\b|\bwhen\b|\bwhat (?:time|year|date|age|percent)"
    r"|얼마|몇|며칠|언제",
    re.I,
)
_PAST = re.compile(r"\bwhen (?:did|was|were)\b", re.I)
_MANY = re.compile(
    r"\b(?:examples?|some|name an?)\b|\b(?:which|what) (?:other\b|(?:\w+ )?(?!is |was |does |has |happens )\w+s\b)"
    r"|예를|예시|것들",
    re.I,
)
_EXPLANATION = re.compile(r"\bwhy\b|\bhow (?:do|does|did|can|should|to)\b|\bwhat happens\b|왜|어떻게 (?!되)|방법", re.I)
_VERSION = re.compile(r"\bversion\b|버전", re.I)
_LONGEST_READ = 4000


def parse_question(question: str) -> ParsedText:
    """Parses a question, or only the end of a long one, which is where it asks."""
    return parse_text(question[-_LONGEST_READ:])


def is_yes_or_no(question: ParsedText) -> bool:
    last = question.sentences[-1]
    if offers_choices(question):
        return False
    if last.is_korean:
        return bool(_KOREAN_ASKS.search(last.text)) and not _KOREAN_OPEN.search(last.text)
    return bool(_YES_OR_NO.search(last.text)) and not _OPEN.search(last.text)


def offers_choices(question: ParsedText) -> bool:
    return _CHOICE.search(question.sentences[-1].text) is not None


def asks_for_quantity(question: ParsedText) -> bool:
    return _QUANTITY.search(question.sentences[-1].text) is not None


def asks_for_explanation(question: ParsedText) -> bool:
    return _EXPLANATION.search(question.sentences[-1].text) is not None


def is_open(question: ParsedText) -> bool:
    """Whether it asks who, what, where or the like."""
    last = question.sentences[-1]
    return (_KOREAN_OPEN if last.is_korean else _OPEN).search(last.text) is not None


def asks_about_the_past(question: ParsedText) -> bool:
    return _PAST.search(question.sentences[-1].text) is not None


def has_many_answers(question: ParsedText) -> bool:
    """Whether it asks for examples, so that the reference may be only one of the right answers."""
    return _MANY.search(question.sentences[-1].text) is not None


def names_a_version(question: ParsedText) -> bool:
    """Whether it asks about a version, where 3.10 is not 3.1."""
    return _VERSION.search(question.sentences[-1].text) is not None
