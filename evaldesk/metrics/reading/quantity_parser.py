"""Finds the quantities in a text whose numbers are in digits."""

import re
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from evaldesk.metrics.reading.number_words import AFTER_KOREAN_UNIT, HANGUL, LARGE_SCALES, SMALL_SCALES
from evaldesk.metrics.reading.quantities import Amount, Code, Date, Quantity, Time
from evaldesk.metrics.reading.units import UNITS

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?(?!\d)"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_MONTH_NUMBER = r"(?P<month>1[0-2]|0?[1-9])"
_DATES = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_YEAR}(?P<mark>[-./]) ?{_MONTH_NUMBER}(?P=mark) ?{_DAY}",
        rf"{_MONTH_NUMBER}/{_DAY}/{_YEAR}",
        rf"{_DAY}[./]{_MONTH_NUMBER}[./]{_YEAR}",
        rf"(?:{_YEAR} ?년 ?)?{_MONTH_NUMBER} ?월(?: ?{_DAY} ?일)?",
        rf"{_YEAR} ?년(?P<decade>대)?",
        rf"{_YEAR}'?(?P<decade>s)\b",
        rf"{_DAY} (?:of )?{_MONTH}(?: ?,? ?{_YEAR})?",
        rf"{_MONTH} (?:the )?{_DAY}\b(?: ?,? ?{_YEAR})?",
        rf"{_MONTH} ?,? (?:of )?{_YEAR}",
    )
]
_HOUR = r"(?P<hour>2[0-4]|[01]?\d)"
# The half of the day that each word names, as the "a" of a.m. or the "p" of p.m.
_KOREAN_HALVES = {"오전": "a", "아침": "a", "새벽": "a", "오후": "p", "저녁": "p", "밤": "p"}
_KOREAN_HALF = rf"(?:(?P<half>{'|'.join(_KOREAN_HALVES)}) ?)?"
_TIMES = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_HOUR}(?:[:.](?P<minute>[0-5]\d))? ?(?P<half>[ap])\.? ?m\b",
        rf"{_KOREAN_HALF}{_HOUR}:(?P<minute>[0-5]\d)(?::00)?(?!:?\d)",
        rf"{_KOREAN_HALF}{_HOUR} ?시(?![간즌리])(?: ?(?:(?P<minute>[0-5]?\d) ?분|(?P<past>반)(?!드)))?",
        rf"{_HOUR} o'clock",
    )
]
# 010-1234-5678, 1.2.3 or 16:9. Two numbers with a hyphen, `first` and `second`, may also be a range.
_CODE = re.compile(r"\d++(?:[-/:]\d++){2,}|\d++(?:\.\d++){2,}|\d++:\d++|(?P<first>\d++)-(?P<second>\d++)(?![.,]\d)")

_FIGURE = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d{1,3}(?: \d{3})+(?![\d-]|[.,]\d)|\d+(?:\.\d+)?|\.\d+"
_NUMBER = re.compile(
    rf"(?P<minus>-)?(?P<currency>[$€£¥₩])? ?"
    rf"(?:(?:(?P<whole>\d{{1,6}}) )?(?P<above>\d{{1,9}})/(?P<below>[1-9]\d{{0,8}})(?!\d)"
    rf"|(?P<figure>{_FIGURE})"
    rf"(?:(?:e| ?[x×*] ?10\^)(?P<exponent>[-+]?\d{{1,3}})(?![0-9a-z])|\^(?P<power>-?\d{{1,2}})(?!\d))?)"
    r"(?P<ordinal>(?:st|nd|rd|th)\b| ?번째)?",
    re.I,
)
_ENGLISH_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_ENGLISH_SCALES |= {"trillion": 10**12}
_ENGLISH_SCALE = re.compile(rf" ?({'|'.join(_ENGLISH_SCALES)})\b", re.I)
# Only after a currency sign, since "2m" alone is a length.
_SCALE_LETTERS = {"k": 10**3, "m": 10**6, "b": 10**9, "bn": 10**9}
_SCALE_LETTER = re.compile(r"(?:[kmb]|bn)\b", re.I)
_KOREAN_SCALE = re.compile(r"(?=[십백천만억조])(?P<small>[십백천]?)(?P<large>만(?!큼)|억|조(?![각건항])|)")
_NEXT_FIGURE = re.compile(rf" ?({_FIGURE})")
_LONGEST_FIRST = sorted(UNITS, key=len, reverse=True)
_LATIN_UNITS = "|".join(re.escape(unit) for unit in _LONGEST_FIRST if not HANGUL.match(unit))
_KOREAN_UNITS = "|".join(unit for unit in _LONGEST_FIRST if HANGUL.match(unit))
_UNIT = re.compile(rf"[ -]?({_LATIN_UNITS})(?![a-z0-9])| ?({_KOREAN_UNITS}){AFTER_KOREAN_UNIT}", re.I)
# Where a quantity may begin.
_BEGINNING = re.compile(
    # A hyphen that joins (10-20, COVID-19) is no sign, and digits after a Latin letter are part of a word.
    r"(?<![0-9a-z)\]%-])-(?=[$€£¥₩]?\.?\d)|[$€£¥₩](?= ?\.?\d)|(?<![0-9a-z^])\d|(?<![\w.)\]])\.(?=\d)"
    rf"|\b(?:{'|'.join(_MONTHS)})(?=[a-z]{{0,6}}\.? ?,? (?:the |of )?\d)|(?:{'|'.join(_KOREAN_HALVES)})(?= ?\d)",
    re.I,
)
_RANGE = re.compile(r" ?(?:-|~|to|until|through|부터|에서) ?", re.I)
# 5G is a name, and not five grams.
_NETWORK = re.compile(r"[2-6]G(?![A-Za-z])")
_DIGIT = re.compile(r"\d")


def quantities_in(text: str) -> list[Quantity]:
    """The quantities of a text, in order. The text has been through `with_digits`."""
    found: list[Quantity] = []
    if not _DIGIT.search(text):
        return found
    position = 0
    while beginning := _BEGINNING.search(text, position):
        start = beginning.start()
        if _NETWORK.match(text, start):
            position = beginning.end()
            continue
        quantity = _date(text, start) or _time(text, start) or _code(text, start) or _amount(text, start)
        if not quantity:
            position = beginning.end()
            continue
        position = quantity.end
        if found and (joined := _joined(found[-1], quantity, text)):
            found[-1] = joined
        else:
            found.append(quantity)
    for first, second in pairwise(found):
        _link_range(first, second, text)
    return found


def _date(text: str, start: int) -> Date | None:
    for pattern in _DATES:
        if match := pattern.match(text, start):
            year, month, day, decade = map(match.groupdict().get, ("year", "month", "day", "decade"))
            if month and not month.isdecimal():
                month = str(_MONTHS.index(month[:3].casefold()) + 1)
            return Date(
                text=match[0],
                start=start,
                end=match.end(),
                year=int(year) if year else None,
                month=int(month) if month else None,
                day=int(day) if day else None,
                is_decade=bool(decade),
            )
    return None


def _time(text: str, start: int) -> Time | None:
    for pattern in _TIMES:
        if match := pattern.match(text, start):
            parts = match.groupdict()
            half = parts.get("half")
            hour = _hour_of_day(int(parts["hour"]), half)
            # 반 is "half past".
            minute = 30 if parts.get("past") else int(parts.get("minute") or 0)
            is_certain = bool(half) or hour > 12 or parts["hour"].startswith("0")
            return Time(text=match[0], start=start, end=match.end(), minutes=hour * 60 + minute, is_certain=is_certain)
    return None


def _hour_of_day(hour: int, half: str | None) -> int:
    """The hour on the 24-hour clock. `half` is the word or letter for the half of the day, if there is one."""
    if not half:
        return hour
    # "12 at night".
    if hour == 12 and half == "밤":
        return 0
    is_after_noon = _KOREAN_HALVES.get(half, half.lower()) == "p"
    return hour % 12 + 12 if is_after_noon else hour % 12


def _code(text: str, start: int) -> Code | None:
    match = _CODE.match(text, start)
    if not match or (match["first"] and _is_range(match["first"], match["second"])):
        return None
    # The points of a version matter, and the hyphens of a phone number do not.
    digits = match[0] if "." in match[0] else re.sub(r"\D", "", match[0])
    return Code(text=match[0], start=start, end=match.end(), digits=digits)


def _is_range(first: str, second: str) -> bool:
    """Whether two numbers around a hyphen are a range, as 10-20 and the season 2019-20 are."""
    if first.startswith("0"):
        return False
    # Compared as text, since `int` refuses a very long number.
    rises = (len(first), first) < (len(second), second) and not second.startswith("0")
    is_season = len(first) == 4 and len(second) == 2
    return rises or is_season


def _amount(text: str, start: int) -> Amount | None:
    if not (match := _NUMBER.match(text, start)):
        return None
    if match["above"]:
        value = Decimal(match["whole"] or 0) + Decimal(match["above"]) / Decimal(match["below"])
    elif match["exponent"]:
        value = _figure(f"{match['figure']}e{match['exponent']}")
    else:
        value = _figure(match["figure"])
    if match["power"] and value:
        value **= int(match["power"])
    amount = Amount(text="", start=start, end=match.end(), value=value, unit=UNITS.get(match["currency"]))
    # In 제3조, 조 means "article".
    amount.is_ordinal = bool(match["ordinal"]) or text.endswith("제", 0, start)
    if not amount.is_ordinal:
        _read_scale(amount, text)
        if not amount.unit and (unit := _UNIT.match(text, amount.end)):
            amount.unit = UNITS.get((unit[1] or unit[2]).lower())
            amount.end = unit.end()
    if match["minus"]:
        amount.value = amount.value.copy_negate()
    amount.text = text[start : amount.end]
    return amount


def _figure(spelling: str) -> Decimal:
    return Decimal(spelling.replace(",", "").replace(" ", ""))


def _read_scale(amount: Amount, text: str) -> None:
    """Extends the amount over the scale that follows it, as in "2.5 million", "$3k" and "5만"."""
    if match := _ENGLISH_SCALE.match(text, amount.end):
        amount.scale = _ENGLISH_SCALES[match[1].casefold()]
    elif amount.unit and (match := _SCALE_LETTER.match(text, amount.end)):
        amount.scale = _SCALE_LETTERS[match[0].casefold()]
    else:
        _read_korean_scales(amount, text)
        return
    amount.value *= amount.scale
    amount.end = match.end()


def _read_korean_scales(amount: Amount, text: str) -> None:
    """Extends the amount over all of "1억 2천 5백만", for as long as each part is smaller than the scale before it."""
    total = Decimal(0)
    # The parts with a small scale, which wait for a large one to multiply them.
    group = Decimal(0)
    figure = amount.value
    scale = _korean_scale(text, amount.end)
    while scale:
        group += figure * scale.small
        if scale.is_large:
            total += group * scale.large
            group = Decimal(0)
        amount.value = total + group
        amount.scale = scale.small * scale.large
        amount.end = scale.end

        following = _NEXT_FIGURE.match(text, amount.end)
        if not following:
            return
        figure = _figure(following[1])
        next_scale = _korean_scale(text, following.end())
        if not _is_lesser_part(figure, next_scale, after=scale):
            return
        if not next_scale:
            amount.value += figure
            amount.end = following.end()
        scale = next_scale


class _KoreanScale(NamedTuple):
    """What multiplies one figure: 천만 has a small scale of 1,000 and a large one of 10,000. A missing one is 1."""

    small: int
    large: int
    end: int

    @property
    def is_large(self) -> bool:
        return self.large > 1


def _korean_scale(text: str, start: int) -> _KoreanScale | None:
    match = _KOREAN_SCALE.match(text, start)
    if not match or not match[0]:
        return None
    return _KoreanScale(SMALL_SCALES.get(match["small"], 1), LARGE_SCALES.get(match["large"], 1), match.end())


def _is_lesser_part(figure: Decimal, scale: _KoreanScale | None, after: _KoreanScale) -> bool:
    """Whether a figure goes on with the amount before it.

    In 1천 2백만 it does, and the large scale covers both parts. In 1만 2만 a new amount begins.
    """
    if after.is_large:
        worth = figure * scale.small * scale.large if scale else figure
        return worth < after.large
    worth = figure * scale.small if scale else figure
    return worth < after.small


def _joined(earlier: Quantity, later: Quantity, text: str) -> Amount | None:
    """The one amount that "1 hour 30 minutes" is. None if the two are not such parts."""
    if not (isinstance(earlier, Amount) and isinstance(later, Amount) and earlier.unit and later.unit):
        return None
    is_next = text[earlier.end : later.start] in ("", " ", " and ")
    has_smaller_unit = later.unit.dimension == earlier.unit.dimension and later.unit.size < earlier.unit.size
    if not (is_next and has_smaller_unit and later.value * later.unit.size < earlier.unit.size):
        return None
    value = earlier.value * earlier.unit.size / later.unit.size + later.value
    return replace(earlier, value=value, unit=later.unit, end=later.end, text=text[earlier.start : later.end])


def _link_range(first: Quantity, second: Quantity, text: str) -> None:
    """Marks two neighbours as a range if they are one, and gives each end what only the other spells out."""
    link = text[first.end : second.start]
    is_between = link == " and " and text[max(0, first.start - len("between ")) : first.start].lower() == "between "
    second.ends_range = is_between or _RANGE.fullmatch(link) is not None
    if not (second.ends_range and isinstance(first, Amount) and isinstance(second, Amount)):
        return
    # The century, in "2019-20".
    if first.year and link == "-" and len(second.text) == 2:
        second.value += first.year // 100 * 100
        second.text = str(second.value)
    # The scale, in "2 to 3 million".
    if first.scale == 1 and not first.unit and first.value * second.scale < second.value:
        first.value *= second.scale
    # The unit, in "3 to 5 days" and "$3 to 5".
    first.unit = first.unit or second.unit
    second.unit = second.unit or first.unit
