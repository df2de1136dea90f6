"""Numbers that are spelled out, rewritten in digits."""

import re
import unicodedata

from evaldesk.metrics.reading.units import UNITS

HANGUL = re.compile("[가-힣]")

_SUPERSCRIPTS = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+")
_VULGAR_FRACTION = re.compile("(?<=[0-9])(?=[¼½¾⅓⅔])")
_PUNCTUATION = str.maketrans({"’": "'", "‘": "'", "−": "-", "–": "-", "⁄": "/", "∼": "~", "〜": "~"})

# A quick test by the first letters, which spares most texts the slow conversion.
_HAS_NUMBER_WORD = re.compile(
    r"\b(?:zero|on[ec]|tw|th[io]|thr|fo[ur]|fi[vfr]|six|se[vc]|eig|nin|ten|elev|hun|half|doz|an? [hmwdy])", re.I
)
# What the library does not read as a number, each with its replacement.
_PHRASES = [
    (re.compile(r"\b(?:half an|a half) hour\b", re.I), "30 minutes"),
    (re.compile(r"\bhalf a dozen\b", re.I), "6"),
    (re.compile(r"\ba (?=dozen|hundred|thousand|million|billion)", re.I), "one "),
    (
        re.compile(r"(^|\b(?:within|for|in|after|about|takes|than) )an? (?=(?:minute|hour|day|week|month|year)\b)"),
        r"\g<1>1 ",
    ),
    (re.compile(r"(?<=[a-z])-(?=(?:minute|hour|day|week|month|year)\b)"), " "),
    (re.compile(r"\btwice\b", re.I), "2 times"),
]
# Not numbers, or the scale of a number in digits, which is read with it.
_LEFT_ALONE = re.compile(
    r"(\b(?:no|any|some|every|which|this|that) one\b|\bone(?= (?:of|who|that|another|can|should|must|might)\b|'s)"
    r"|(?:\b(?:per|a|one|\w+ty)|\d)[ -]second\b|(?:\d|\bhalf) (?:hundred|thousand|[mb]illion|trillion)\b)",
    re.I,
)
# After a name, as in "Article II". I, V and X alone are too often something else.
_ROMAN = {"II": 2, "III": 3, "IV": 4, "VI": 6, "VII": 7, "VIII": 8, "IX": 9}
_ROMAN |= {"XI": 11, "XII": 12, "XIII": 13, "XIV": 14, "XV": 15, "XVI": 16}
_ROMAN_NUMBER = re.compile(rf"(?<=[a-z] )(?:{'|'.join(_ROMAN)})\b")
_AND_A_HALF = re.compile(r"(?<=\d) and a half\b")

# Korean has two sets of numerals: Sino-Korean (일, 이, 삼), and native (한, 두, 세) before a counter.
SMALL_SCALES = {"십": 10, "백": 100, "천": 1000}
LARGE_SCALES = {"만": 10**4, "억": 10**8, "조": 10**12}
_SINO_DIGITS = "영일이삼사오육칠팔구"
_NATIVE_ONES = {"한": 1, "두": 2, "세": 3, "네": 4, "다섯": 5, "여섯": 6, "일곱": 7, "여덟": 8, "아홉": 9}
_NATIVE_TENS = {"열": 10, "스무": 20, "스물": 20, "서른": 30, "마흔": 40, "쉰": 50, "예순": 60}
_DAYS = {"하루": 1, "이틀": 2, "사흘": 3, "나흘": 4, "닷새": 5, "엿새": 6, "일주일": 7, "열흘": 10, "보름": 15}
# What may follow a unit within its word: a particle, an ending or a suffix such as 간 or 당.
AFTER_KOREAN_UNIT = r"(?=[^가-힣]|$|[이가은는을를의에으로과와도만까부씩째간당짜입인임예였요쯤여내후전동마보정])"
_COUNTERS = "시간|시|달|주|살|번|차례|명|개|건|장|마리|권|가지|곳"
_NATIVE = re.compile(
    rf"(?<![가-힣])(?=[가-힣])({'|'.join(_NATIVE_TENS)})?({'|'.join(_NATIVE_ONES)})?(?<=[가-힣])"
    rf"(?= (?:{_COUNTERS}){AFTER_KOREAN_UNIT}|번{AFTER_KOREAN_UNIT}|시간|달{AFTER_KOREAN_UNIT})"
)
_KOREAN_UNITS = "|".join(unit for unit in UNITS if HANGUL.match(unit))
_SINO = re.compile(
    r"(?<![가-힣\d])(?<!\d )(?:[일이삼사오육칠팔구]?[십백천만억] ?){1,8}[일이삼사오육칠팔구]?"
    rf"(?:(?<= )(?=(?:{_KOREAN_UNITS}){AFTER_KOREAN_UNIT})|(?=(?: (?:{_KOREAN_UNITS})|원){AFTER_KOREAN_UNIT}))"
)
# 좋은 하루 is a greeting.
_NATIVE_DAYS = re.compile(rf"(?<![가-힣])(?<!좋은 )({'|'.join(_DAYS)}){AFTER_KOREAN_UNIT}")


def with_digits(text: str) -> str:
    """The text in plain characters, with "twenty-five" and "다섯 번" as "25" and "5 번"."""
    if not text.isascii():
        text = _VULGAR_FRACTION.sub(" ", _SUPERSCRIPTS.sub(r"^\g<0>", text))
        text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)
        if HANGUL.search(text):
            text = _NATIVE_DAYS.sub(lambda match: f"{_DAYS[match[1]]}일", text)
            text = _NATIVE.sub(_native_number, text)
            text = _SINO.sub(_sino_number, text)
    text = _ROMAN_NUMBER.sub(lambda match: str(_ROMAN[match[0]]), text)
    return _english_in_digits(text) if _HAS_NUMBER_WORD.search(text) else text


def _english_in_digits(text: str) -> str:
    from text_to_num import alpha2digit

    for pattern, replacement in _PHRASES:
        text = pattern.sub(replacement, text)
    parts = _LEFT_ALONE.split(text)
    # `split` puts what is left alone at the odd positions.
    parts[::2] = [alpha2digit(part, "en", threshold=0) for part in parts[::2]]
    return _AND_A_HALF.sub(".5", "".join(parts))


def _native_number(match: re.Match[str]) -> str:
    return str(_NATIVE_TENS.get(match[1], 0) + _NATIVE_ONES.get(match[2], 0))


def _sino_number(match: re.Match[str]) -> str:
    """Reads a number such as 삼만 오천. Small scales build a group below 10,000, which a large scale multiplies."""
    total = group = digit = 0
    for syllable in match[0].replace(" ", ""):
        if syllable in SMALL_SCALES:
            group += (digit or 1) * SMALL_SCALES[syllable]
            digit = 0
        elif syllable in LARGE_SCALES:
            total += (group + digit or 1) * LARGE_SCALES[syllable]
            group = digit = 0
        else:
            digit = _SINO_DIGITS.index(syllable)
    return str(total + group + digit)
