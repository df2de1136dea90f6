"""Shows a spreadsheet cell as its author sees it: 15% is not 0.15, and 04524 is not 4524."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from openpyxl.utils.escape import unescape

# Excel keeps 15 digits; beyond them lies only binary noise.
_SIGNIFICANT_DIGITS = 15
# With the digits before the point, this fills the 28 digits that `Decimal` computes with.
_MAX_DECIMALS = 12

_NUMBER_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"'
    r"|\\(?P<escaped>.)"
    r"|\[\$(?P<currency>[^\]-]*)[^\]]*\]"  # [$₩-412]
    r"|\[[^\]]*\]"  # A colour or a condition
    r"|[_*]."  # Padding
    r"|(?P<digits>[#0?][#0?,]*(?:\.[#0?]*)?)"  # #,##0.00
    r"|(?P<symbol>.)"
)
_DATE_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"'
    r"|\\(?P<escaped>.)"
    r"|\[[^\]]*\]"  # A locale or a colour
    r"|(?P<field>y+|m+|d+)"
    r"|(?P<symbol>.)",
    re.IGNORECASE,
)
_SCIENTIFIC_FRACTION_OR_TEXT = re.compile("[Ee/@]")


def displayed_text(value: object, number_format: str | None) -> str:
    """The text that a cell with this value and Excel number format shows."""
    if value is None:
        return ""
    if isinstance(value, str):
        return unescape(value)
    number_format = number_format or ""
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case int():
            return _number(Decimal(value), number_format)
        case float():
            return _number(Decimal(f"{value:.{_SIGNIFICANT_DIGITS}g}"), number_format)
        case datetime() if value.time() == time.min:
            return _date(value.date(), number_format)
        case time() if "AM/PM" in number_format.upper() and not value.second:
            return _twelve_hour_time(value)
        case datetime() | time():
            return _iso_time(value, number_format)
        case timedelta():
            return _duration(value, number_format)
    return str(value)


def _number(value: Decimal, number_format: str) -> str:
    """The number in its format, or as plain digits where the format is one that is not followed."""
    # The first section is for positive numbers, and the second for negative ones.
    sections = number_format.split(";")
    if value < 0 and len(sections) > 1 and _has_parentheses(sections[1]):
        return _number(-value, sections[1])

    tokens = _tokens(_NUMBER_TOKEN, sections[0])
    patterns = [token["digits"] for token in tokens if token["digits"]]
    plain = f"{value:f}"
    if not patterns:
        return plain
    symbols = "".join(token["symbol"] for token in tokens if token["symbol"])
    is_in_thousands = patterns[-1].endswith(",")
    if is_in_thousands or _SCIENTIFIC_FRACTION_OR_TEXT.search(symbols):
        return plain

    if "%" in symbols:
        value *= 100
    if len(patterns) > 1:
        groups = _digit_groups(abs(value), patterns)
    elif value.adjusted() <= _SIGNIFICANT_DIGITS:
        groups = [_rounded(abs(value), patterns[0])]
    else:
        groups = None
    if groups is None:
        return plain

    text = "".join([groups.pop(0) if token["digits"] else _literal(token) for token in tokens]).strip()
    return f"-{text}" if value < 0 else text


def _has_parentheses(section: str) -> bool:
    # "_(" is only a space as wide as a parenthesis.
    return "(" in section.replace("_(", "")


def _digit_groups(value: Decimal, patterns: list[str]) -> list[str] | None:
    """The digits for each part of a format such as 000-0000-0000, filled from the right. None with decimals."""
    all_patterns = "".join(patterns)
    digits = f"{value:f}".zfill(all_patterns.count("0"))
    if "." in digits or "." in all_patterns:
        return None
    groups: list[str] = []
    for pattern in reversed(patterns[1:]):
        groups.insert(0, digits[-len(pattern) :])
        digits = digits[: -len(pattern)]
    return [digits, *groups]


def _rounded(value: Decimal, pattern: str) -> str:
    """The digits for a pattern such as #,##0.00, in which a 0 is always shown and a # only if it counts."""
    integer_pattern, _, decimals_pattern = pattern.partition(".")
    places = min(len(decimals_pattern), _MAX_DECIMALS)
    rounded = value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
    text = f"{rounded:,f}" if "," in integer_pattern else f"{rounded:f}"
    integer, _, decimals = text.partition(".")
    integer = integer.zfill(integer_pattern.count("0"))
    decimals = decimals.rstrip("0").ljust(decimals_pattern.count("0"), "0")
    return f"{integer}.{decimals}" if decimals else integer


def _date(value: date, number_format: str) -> str:
    """The date in its format if that is year-first or Korean. Others depend on the locale, so they become ISO."""
    tokens = _tokens(_DATE_TOKEN, number_format.partition(";")[0])
    field_texts = {
        "yyyy": f"{value.year}",
        "m": f"{value.month}",
        "mm": f"{value.month:02}",
        "d": f"{value.day}",
        "dd": f"{value.day:02}",
    }
    fields = [token["field"].lower() for token in tokens if token["field"]]
    if not fields or not set(fields) <= field_texts.keys() or "h" in number_format.lower():
        return value.isoformat()
    is_korean = "년" in number_format or "월" in number_format
    if fields[0] != "yyyy" and not is_korean:
        return value.isoformat()
    return "".join([field_texts[token["field"].lower()] if token["field"] else _literal(token) for token in tokens])


@lru_cache
def _tokens(token_pattern: re.Pattern[str], section: str) -> tuple[re.Match[str], ...]:
    """The tokens of one section of a number format. A sheet has few formats, each used by many cells."""
    return tuple(token_pattern.finditer(section))


def _literal(token: re.Match[str]) -> str:
    """The text that a token stands for. Colours, conditions and padding match no group, and show nothing."""
    return token[token.lastgroup] if token.lastgroup else ""


def _twelve_hour_time(value: time) -> str:
    hour = value.hour % 12 or 12
    half_of_day = "AM" if value.hour < 12 else "PM"
    return f"{hour}:{value.minute:02} {half_of_day}"


def _iso_time(value: datetime | time, number_format: str) -> str:
    shows_seconds = value.second or "s" in number_format
    return value.isoformat(timespec="seconds" if shows_seconds else "minutes").replace("T", " ")


def _duration(value: timedelta, number_format: str) -> str:
    minutes, seconds = divmod(round(value.total_seconds()), 60)
    if number_format and "h" not in number_format.lower():
        return f"{minutes}:{seconds:02}"
    hours, minutes = divmod(minutes, 60)
    if seconds or "s" in number_format:
        return f"{hours}:{minutes:02}:{seconds:02}"
    return f"{hours}:{minutes:02}"
