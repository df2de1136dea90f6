"""A spreadsheet cell as its author sees it: 15% is not 0.15, and 04524 is not 4524."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal

from openpyxl.utils.escape import unescape

_PART = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|([#0?][#0?,]*(?:\.[#0?]*)?)|(.)')
_DATE_PART = re.compile(r'"([^"]*)"|\\(.)|\[[^\]]*\]|(y+|m+|d+)|(.)', re.I)


def displayed(value: object, number_format: str | None) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        # Excel keeps 15 digits; beyond them lies only binary noise.
        return _number(Decimal(value if isinstance(value, int) else f"{value:.15g}"), number_format or "General")
    if isinstance(value, datetime) and value.time() == time():
        return _date(value.date(), number_format or "")
    if isinstance(value, datetime | time):
        if isinstance(value, time) and "AM/PM" in (number_format or "").upper() and not value.second:
            return f"{value.hour % 12 or 12}:{value.minute:02} {'AM' if value.hour < 12 else 'PM'}"
        text = value.isoformat(timespec="seconds" if value.second or "s" in (number_format or "") else "minutes")
        return text.replace("T", " ")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        if "h" not in (number_format or "h").lower():
            return f"{minutes}:{seconds:02}"
        return f"{minutes // 60}:{minutes % 60:02}" + f":{seconds:02}" * bool(seconds or "s" in (number_format or ""))
    return str(value)


def _number(value: Decimal, number_format: str) -> str:
    plain = f"{value:f}"
    sections = number_format.split(";")
    if value < 0 and len(sections) > 1 and "(" in sections[1].replace("_(", ""):
        return _number(-value, sections[1])
    parts = list(_PART.finditer(sections[0]))
    digits = [part[4] for part in parts if part[4]]
    symbols = "".join(part[5] for part in parts if part[5])
    if not digits or re.search("[Ee/@]", symbols) or digits[-1].endswith(","):
        return plain
    if "%" in symbols:
        value *= 100
    whole, _, fraction = digits[0].partition(".")
    if len(digits) > 1:
        # Groups such as 000-0000-0000, filled from the right.
        text = f"{abs(value):f}".zfill("".join(digits).count("0"))
        if "." in text or "." in "".join(digits):
            return plain
        groups = []
        for pattern in reversed(digits[1:]):
            groups.append(text[-len(pattern) :])
            text = text[: -len(pattern)]
        groups.append(text)
    else:
        if value.adjusted() > 15:
            return plain
        rounded = abs(value).quantize(Decimal(1).scaleb(-min(len(fraction), 12)), ROUND_HALF_UP)
        integer, _, decimals = (f"{rounded:,f}" if "," in whole else f"{rounded:f}").partition(".")
        decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
        groups = [integer.zfill(whole.count("0")) + ("." + decimals if decimals else "")]
    pieces = [groups.pop() if part[4] else part[1] or part[2] or part[3] or part[5] or "" for part in parts]
    return ("-" if value < 0 else "") + "".join(pieces).strip()


def _date(value: date, number_format: str) -> str:
    """A year-first pattern is followed. Others depend on the reader's locale, so they become ISO dates."""
    parts = list(_DATE_PART.finditer(number_format.split(";")[0]))
    fields = {
        "yyyy": f"{value.year}",
        "m": f"{value.month}",
        "mm": f"{value.month:02}",
        "d": f"{value.day}",
        "dd": f"{value.day:02}",
    }
    used = [part[3].lower() for part in parts if part[3]]
    spelled_out = "년" in number_format or "월" in number_format
    if (
        "h" in number_format.lower()
        or not used
        or not set(used) <= set(fields)
        or not (used[0] == "yyyy" or spelled_out)
    ):
        return value.isoformat()
    return "".join(fields[part[3].lower()] if part[3] else part[1] or part[2] or part[4] or "" for part in parts)
