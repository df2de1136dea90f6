"""Words that rule each other out, such as "monthly" and "yearly". One of them can turn a right answer wrong."""

import re
from functools import lru_cache


def _per(english: str, korean: str) -> str:
    """A pattern for a rate, as in "per month", "/month" and "$5 a month", or in its Korean form."""
    return rf"(?:\bper |\bevery |\beach |/ ?|\d\S* an? ){english}|{korean}"


def _korean_period(every: str, one: str, bare: str) -> str:
    """A pattern for the three Korean ways to give a period, as in 매월, 1개월에 and 월 3만 원."""
    return rf"매(?:{every})|(?<![\d.])1 ?(?:{one})(?:에|당| 최대)|(?<![가-힣\d])(?<!\d ){bare}간? (?=최대|\d)"


PERIOD = "period"
# By contrast: a pattern for each of its sides, in English and Korean.
_SIDES = {
    PERIOD: [
        _per(r"sec(?:ond)?\b", "초당"),
        _per(r"min(?:ute)?\b", "(?<![가-힣])분당 (?=최대|\\d)"),
        _per(r"h(?:ou)?r\b|\bhourly", "시간당"),
        _per(r"day\b|\bdaily", _korean_period("일", "일", "일")),
        _per(r"week\b|\bweekly", _korean_period("주", "주일?", "주")),
        _per(r"mo(?:nth)?\b|\bmonthly", _korean_period("월|달", "달|개월", "월")),
        _per(r"quarter\b|\bquarterly", "분기(?:마다|당|별)"),
        _per(r"y(?:ea)?r\b|\byearly|\bannual", _korean_period("년", "년", "연")),
    ],
    "day": [
        r"\bmondays?\b|월요일",
        r"\btuesdays?\b|화요일",
        r"\bwednesdays?\b|수요일",
        r"\bthursdays?\b|목요일",
        r"\bfridays?\b|금요일",
        r"\bsaturdays?\b|토요일",
        r"\bsundays?\b|일요일",
    ],
    "part of the week": [r"\bweekdays?\b|평일|주중", r"\bweekends?\b|주말"],
    "time zone": [
        r"\b(?:utc|gmt)\b",
        r"\b(?:p[sd]t|pacific time)\b",
        r"\b(?:e[sd]t|eastern time)\b",
        r"\bces?t\b",
        r"\bkst\b|한국 ?시간",
    ],
    "price": [r"\bfree\b|무료|무상", r"\bpaid\b|유료|유상"],
    "duty": [r"\b(?:required|mandatory|compulsory)\b|필수", r"\b(?:optional|voluntary)\b|선택 ?사항"],
    "effort": [r"\bautomatic|자동", r"\bmanual(?:ly)?\b|수동|직접"],
    "scope": [r"\binclud|포함", r"\bexclud|제외|별도"],
    "state": [r"\benabled\b|(?<!비)활성화", r"\bdisabled\b|비활성화"],
    "permission": [r"\b(?:allowed|permitted)\b|허용", r"\b(?:prohibited|forbidden|banned|blocked)\b|금지|차단"],
    "change": [r"\b(?:increas|ris(?:e|es|ing)\b)|증가|인상|상승", r"\b(?:decreas|reduc|falls?\b)|감소|인하|하락"],
    "reach": [r"\b(?:domestic)|국내", r"\b(?:international|overseas|abroad)|해외|국외"],
    "channel": [r"\bonline\b|온라인|비대면", r"\b(?:offline|in person)\b|오프라인|(?<!비)대면"],
    "time of paying": [r"\bprepaid\b|선불", r"\bpostpaid\b|후불|착불"],
    "extent": [r"\b(?:full|fully)\b|전액", r"\bpartial|일부|부분"],
}
_PATTERNS = {contrast: [re.compile(side, re.I) for side in sides] for contrast, sides in _SIDES.items()}
_ANY = re.compile("|".join(side for sides in _SIDES.values() for side in sides), re.I)


@lru_cache(maxsize=32)
def contrasts_in(text: str) -> list[str]:
    """The names of the contrasts on which the text takes a side."""
    if not _ANY.search(text):
        return []
    return [contrast for contrast in _PATTERNS if sides_of(contrast, text)]


def sides_of(contrast: str, text: str) -> set[int]:
    """The sides that the text takes, by their positions in the contrast. The text has its numbers in digits."""
    return {side for side, pattern in enumerate(_PATTERNS[contrast]) if pattern.search(text)}
