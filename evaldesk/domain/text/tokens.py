"""Text as tokens and sentences, in any script."""

import re
import unicodedata

from evaldesk.domain.text.normalization import composed

# Hangul, kana, Han, Thai, Lao, Myanmar and Khmer: words take endings, or have no spaces between them.
_BY_CHARACTER = "가-힣ㄱ-ㅣ\u3041-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_CHARACTER_TOKEN = re.compile(f"[{_BY_CHARACTER}]")
# Vowel signs and accents are no word characters to `re`, and would split Indic and Arabic words.
# The range runs from the combining accents up to Thai, which goes by character.
_MARKS = "".join(chr(code) for code in range(0x300, 0xE00) if unicodedata.category(chr(code)).startswith("M"))
WORD_PATTERN = f"[{_BY_CHARACTER}]|(?:[^\\W_{_BY_CHARACTER}]+|[{_MARKS}])++"
_TOKEN = re.compile(WORD_PATTERN)
_ASCII_TOKEN = re.compile("[a-z0-9]+")
_DIFF_TOKEN = re.compile(f"[{_BY_CHARACTER}]|(?:[^\\W{_BY_CHARACTER}]|[{_MARKS}])+|\\s+|.", re.S)

_CITATION_MARKS = r"(?: ?\[\^?\d{1,3}\^?(?:, ?\d{1,3})*\])*+"
_MAY_END_SENTENCE = re.compile(
    # A stop, then any closing quotes and citation marks, then whitespace.
    rf"""(?<![.!?])(?P<stop>[.!?]++)["'”’)\]*_]*+{_CITATION_MARKS}(?:[ \t]++|(?=[\r\n]))"""
    # A full-width stop, or a Korean sentence ending with no space after its stop.
    r"|[。！？]+|(?<=[다요죠까][.!?])(?=[가-힣])"
    r"|(?P<line>[\r\n]\s*+)"
)
_TITLES = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Rev|Inc|Ltd|Co|Corp|vs|v|e\\.g|i\\.e|cf|al"
_ABBREVIATION = re.compile(rf"\b(?:{_TITLES}|(?:[A-Za-z]\.)*[A-Z])$")
# A full stop after one of these ends no sentence if a number follows, as in "Fig. 3" or "2024. 3".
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
# Characters before a stop that are looked at: enough for the longest abbreviation or date above.
_LOOK_BACK = 16


def words(text: str) -> list[str]:
    """Split text into lower-case words. Korean goes by syllable, so 서울은 and 서울이 mostly agree."""
    if text.isascii():
        return _ASCII_TOKEN.findall(text.lower())
    return _TOKEN.findall(composed(text).lower())


def with_spaced_syllables(text: str) -> str:
    """Put spaces around each character of the scripts that go by character, for tools that split at spaces."""
    return text if text.isascii() else _CHARACTER_TOKEN.sub(r" \g<0> ", composed(text))


def pieces(text: str) -> list[str]:
    """Split text into words, syllables, spaces and signs, which join up to the text again."""
    return _DIFF_TOKEN.findall(text)


def sentences(text: str) -> list[str]:
    """Split text into sentences, each an exact part of it.

    A line is a sentence even with no full stop, unless the next line continues it.
    """
    found = []
    start = 0
    for match in _MAY_END_SENTENCE.finditer(text):
        if _ends_sentence(match, start):
            found.append(text[start : match.end()])
            start = match.end()
    found.append(text[start:])
    return [sentence.strip() for sentence in found if re.search(r"\w", sentence)] or [text.strip()]


def _ends_sentence(match: re.Match[str], start: int) -> bool:
    """Decide whether a match of `_MAY_END_SENTENCE` ends the sentence that began at `start`."""
    text = match.string
    end = match.end()
    goes_on = _LOWER_CASE_WORD.match(text, end) is not None
    before = text[max(start, match.start() - _LOOK_BACK) : match.start()]
    if match["line"]:
        # Text from a PDF has line breaks in the middle of its sentences.
        is_wrapped = goes_on and match[0].count("\n") == 1 and " " in before.strip() and before[-1] not in ".!?:"
        if not is_wrapped:
            return True
        # The lower-case word may be the letter of a list item, as in "a) ".
        return text.startswith((". ", ") "), end + 1)
    if not match["stop"]:
        # Full-width stops and Korean endings are never part of an abbreviation.
        return True
    if goes_on:
        return False
    if match["stop"] != ".":
        return True
    if _LIST_MARKER.fullmatch(text, start, match.start()) or _DOTTED_DATE.search(before):
        return False
    if text[end : end + 1].isdecimal() and _BEFORE_A_NUMBER.search(before):
        return False
    if _ABBREVIATION.search(before):
        return _OPENER.match(text, end) is not None
    return True
