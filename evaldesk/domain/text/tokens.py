"""Text as tokens and sentences, in any script."""

import re
import unicodedata

from evaldesk.domain.text.normalization import composed

# Hangul, kana, Han, Thai, Lao, Myanmar and Khmer: words take endings, or have no spaces between them.
_BY_CHARACTER = "가-힣ㄱ-ㅣ\u3041-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_CHARACTER_TOKEN = re.compile(f"[{_BY_CHARACTER}]")
# Vowel signs and accents are no word characters to `re`, and would split Indic and Arabic words.
_MARKS = "".join(chr(code) for code in range(0x300, 0xE00) if unicodedata.category(chr(code))[0] == "M")
WORD_PATTERN = f"[{_BY_CHARACTER}]|(?:[^\\W_{_BY_CHARACTER}]+|[{_MARKS}])++"
_TOKEN = re.compile(WORD_PATTERN)
_ASCII_TOKEN = re.compile("[a-z0-9]+")
_DIFF_TOKEN = re.compile(f"[{_BY_CHARACTER}]|(?:[^\\W{_BY_CHARACTER}]|[{_MARKS}])+|\\s+|.", re.S)

_CITATION_MARKS = r"(?: ?\[\^?\d{1,3}\^?(?:, ?\d{1,3})*\])*+"
_MAY_END_SENTENCE = re.compile(
    rf"""(?<![.!?])(?P<stop>[.!?]++)["'”’)\]*_]*+{_CITATION_MARKS}(?:[ \t]++|(?=[\r\n]))"""
    r"|[。！？]+|(?<=[다요죠까][.!?])(?=[가-힣])|(?P<line>[\r\n]\s*+)"
)
_TITLES = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Rev|Inc|Ltd|Co|Corp|vs|v|e\\.g|i\\.e|cf|al"
_ABBREVIATION = re.compile(rf"\b(?:{_TITLES}|(?:[A-Za-z]\.)*[A-Z])$")
_BEFORE_A_NUMBER = re.compile(
    r"(?:\b(?:no|fig|vol|pp?|ch|sec|art|approx|ca?|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
    r"|\b\d{4}|\d\. ?\d\d?)$",
    re.I,
)
_DOTTED_DATE = re.compile(r"\b\d{4}\. ?\d\d?\. ?\d\d?$")
_LIST_MARKER = re.compile(r"\W*(?:\d{1,3}|[a-z가나다라마바사아자차카타파하])")
# After an abbreviation, one of these shows that a new sentence has begun.
_OPENER = re.compile(r"(?:It|The|This|That|These|There|They|He|She|We|You|If|In|However)\b")
_LOWER_CASE_WORD = re.compile(r"[a-z]++(?![A-Z])")
_LOOK_BACK = 16


def words(text: str) -> list[str]:
    """Lower-case words. Korean goes by syllable, so 서울은 and 서울이 mostly agree."""
    if text.isascii():
        return _ASCII_TOKEN.findall(text.lower())
    return _TOKEN.findall(composed(text).lower())


def with_spaced_syllables(text: str) -> str:
    return text if text.isascii() else _CHARACTER_TOKEN.sub(r" \g<0> ", composed(text))


def pieces(text: str) -> list[str]:
    """Words, syllables, spaces and signs, which join up to the text again."""
    return _DIFF_TOKEN.findall(text)


def sentences(text: str) -> list[str]:
    """Exact parts of the text. A line is a sentence even with no full stop, unless the next line continues it."""
    found, start = [], 0
    for match in _MAY_END_SENTENCE.finditer(text):
        if _ends_sentence(match, start):
            found.append(text[start : match.end()])
            start = match.end()
    found.append(text[start:])
    return [sentence.strip() for sentence in found if re.search(r"\w", sentence)] or [text.strip()]


def _ends_sentence(match: re.Match[str], start: int) -> bool:
    """`start` is where the sentence began."""
    text, end = match.string, match.end()
    goes_on = _LOWER_CASE_WORD.match(text, end) is not None
    before = text[max(start, match.start() - _LOOK_BACK) : match.start()]
    if match["line"]:
        # As text from a PDF is wrapped.
        is_wrapped = goes_on and match[0].count("\n") == 1 and " " in before.strip() and before[-1] not in ".!?:"
        return not is_wrapped or text.startswith((". ", ") "), end + 1)
    if not match["stop"]:
        return True
    if goes_on:
        return False
    if match["stop"] != ".":
        return True
    if _LIST_MARKER.fullmatch(text, start, match.start()) or _DOTTED_DATE.search(before):
        return False
    if text[end : end + 1].isdecimal() and _BEFORE_A_NUMBER.search(before):
        return False
    return not _ABBREVIATION.search(before) or _OPENER.match(text, end) is not None
