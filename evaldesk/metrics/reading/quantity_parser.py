"""Finds the quantities in a text whose numbers are in digits."""

import re
from decimal import Decimal
from itertools import pairwise

from evaldesk.metrics.reading.number_words import AFTER_KOREAN_UNIT, LARGE_SCALES, SMALL_SCALES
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
_KOREAN_SCALE = re.compile(r"(?=[십백천만억조])([십백천]?)(만(?!큼)|억|조(?![각건항])|)")
_NEXT_FIGURE = re.compile(rf" ?({_FIGURE})")
_LONGEST_FIRST = sorted(UNITS, key=len, reverse=True)
_LATIN_UNITS = "|".join(re.escape(unit) for unit in _LONGEST_FIRST if not "가" <= unit[0] <= "힣")
_KOREAN_UNITS = "|".join(unit for unit in _LONGEST_FIRST if "가" <= unit[0] <= "힣")
_UNIT = re.compile(rf"[ -]?({_LATIN_UNITS})(?![a-z0-9])| ?({_KOREAN_UNITS}){AFTER_KOREAN_UNIT}", re.I)
_BEGINNING = re.compile(
    # A hyphen that joins (10-20, COVID-19) is no sign, and digits after a Latin letter are part of a word.
    r"(?<![0-9a-z)\]%-])-(?=[$€£¥₩]?\.?\d)|[$€£¥₩](?= ?\.?\d)|(?<![0-9a-z^])\d|(?<![\w.)\]])\.(?=\d)"
    rf"|\b(?:{'|'.join(_MONTHS)})(?=[a-z]{{0,6}}\.? ?,? (?:the |of )?\d)|(?:{'|'.join(_KOREAN_HALVES)})(?= ?\d)",
    re.I,
)
_RANGE = re.compile(r" ?(?:-|~|to|until|through|부터|에서) ?", re.I)
# A name, and not so many grams.
_NETWORK = re.compile(r"[2-6]G(?![A-Za-z])")
_DIGIT = re.compile(r"\d")


def quantities_in(text: str) -> list[Quantity]:
    """In order. The text has been through `with_digits`."""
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
        position = quantity.end if quantity else beginning.end()
        if quantity and not (found and _absorb(found[-1], quantity, text)):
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
            hour = int(parts["hour"])
            half = _KOREAN_HALVES.get(parts.get("half") or "") or (parts.get("half") or "").lower()
            if half:
                is_midnight = hour == 12 and parts["half"] == "밤"
                hour = hour % 12 + (12 if half == "p" and not is_midnight else 0)
            minute = 30 if parts.get("past") else int(parts.get("minute") or 0)
            is_certain = bool(half) or hour > 12 or parts["hour"].startswith("0")
            return Time(text=match[0], start=start, end=match.end(), minutes=hour * 60 + minute, is_certain=is_certain)
    return None


def _code(text: str, start: int) -> Code | None:
    if not (match := _CODE.match(text, start)):
        return None
    first, second = match["first"], match["second"]
    if first and not first.startswith("0"):
        rises = (len(first), first) < (len(second), second) and not second.startswith("0")
        is_season = len(first) == 4 and len(second) == 2
        if rises or is_season:
            return None
    digits = match[0] if "." in match[0] else re.sub(r"\D", "", match[0])
    return Code(text=match[0], start=start, end=match.end(), digits=digits)


def _amount(text: str, start: int) -> Amount | None:
    if not (match := _NUMBER.match(text, start)):
        return None
    if match["above"]:
        value = Decimal(match["whole"] or 0) + Decimal(match["above"]) / Decimal(match["below"])
    else:
        value = _figure(match["figure"] + (f"e{match['exponent']}" if match["exponent"] else ""))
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
    """Extends the amount over "2.5 million", or over all of "1억 2천 5백만"."""
    if word := _ENGLISH_SCALE.match(text, amount.end):
        amount.scale = _ENGLISH_SCALES[word[1].casefold()]
        amount.value *= amount.scale
        amount.end = word.end()
        return
    if amount.unit and (letter := _SCALE_LETTER.match(text, amount.end)):
        amount.scale = _SCALE_LETTERS[letter[0].casefold()]
        amount.value *= amount.scale
        amount.end = letter.end()
        return
    total = group = Decimal(0)
    figure, end = amount.value, amount.end
    while (scale := _KOREAN_SCALE.match(text, end)) and scale[0]:
        small, large = SMALL_SCALES.get(scale[1], 1), LARGE_SCALES.get(scale[2], 1)
        group += figure * small
        if scale[2]:
            total += group * large
            group = Decimal(0)
        amount.value, amount.end, amount.scale = total + group, scale.end(), small * large
        if not (following := _NEXT_FIGURE.match(text, amount.end)):
            return
        figure, end = _figure(following[1]), following.end()
        next_scale = _KOREAN_SCALE.match(text, end)
        worth = figure * SMALL_SCALES.get(next_scale[1], 1) if next_scale else figure
        # In 1천 2백만 the large scale covers both parts; in 1만 2만 a new amount begins.
        if next_scale and scale[2]:
            worth *= LARGE_SCALES.get(next_scale[2], 1)
        if worth >= (large if scale[2] else small):
            return
        if not next_scale or not next_scale[0]:
            amount.value, amount.end = amount.value + figure, end
            return


def _absorb(earlier: Quantity, later: Quantity, text: str) -> bool:
    """Makes one amount of "1 hour 30 minutes". False if the two are not such parts."""
    if not (isinstance(earlier, Amount) and isinstance(later, Amount) and earlier.unit and later.unit):
        return False
    is_next = text[earlier.end : later.start] in ("", " ", " and ")
    is_smaller = earlier.unit.dimension == later.unit.dimension and later.value * later.unit.size < earlier.unit.size
    if not (is_next and is_smaller and later.unit.size < earlier.unit.size):
        return False
    earlier.value = earlier.value * earlier.unit.size / later.unit.size + later.value
    earlier.unit, earlier.end, earlier.text = later.unit, later.end, text[earlier.start : later.end]
    return True


def _link_range(first: Quantity, second: Quantity, text: str) -> None:
    """In "3 to 5 days" the first amount takes the second's unit."""
    link = text[first.end : second.start]
    is_between = link == " and " and text[max(0, first.start - 8) : first.start].lower() == "between "
    second.ends_range = is_between or _RANGE.fullmatch(link) is not None
    if not (second.ends_range and isinstance(first, Amount) and isinstance(second, Amount)):
        return
    if first.year and link == "-" and len(second.text) == 2:
        second.value += first.year // 100 * 100
        second.text = str(second.value)
    if first.scale == 1 and not first.unit and first.value * second.scale < second.value:
        first.value *= second.scale
    first.unit = first.unit or second.unit
    second.unit = second.unit or first.unit
