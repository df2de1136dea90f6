import re
from collections import deque
from decimal import Decimal

from pydantic import Field

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text import one_line
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings

_NUMBER = re.compile(
    # The lookahead lets the search skip plain text quickly.
    r"(?=[-−–－.\d])"
    # A hyphen that joins (10-20, COVID-19, (a)-3) is not a sign; one after Hangul (답은-3) is.
    r"(?P<minus>(?<![0-9A-Za-z)\]%-])[-−–－][$€£¥₩]?)?"
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.)\]])\.\d+)"
    r"(?P<exponent>[eE][-+]?\d{1,3}(?![0-9A-Za-z]))?"
)
_SMALL_UNITS, _LARGE_UNITS = {"십": 10, "백": 100, "천": 1000}, {"만": 10**4, "억": 10**8, "조": 10**12}
_UNITS = re.compile(r"[십백천]?(?:만(?!큼)|억|조(?![각건항]))|[십백천]")
# A fraction, date or time, whose last part alone says little.
_JOINED = re.compile(r"(?<!\d)\d++(?:[/:-]\d++)+")
_LONGEST_AMOUNT = 16
_LONGEST_FIGURE = 30


class NumberSettings(Settings):
    tolerance: float = Field(default=0, ge=0, title=later("Allowed difference"))
    relative_tolerance: float = Field(default=0, ge=0, title=later("Or as a share of the reference, such as 0.01"))


def last_number(text: str) -> Decimal | None:
    """With its Korean units: 1만 5천 is 15,000."""
    recent = deque(_NUMBER.finditer(text), maxlen=_LONGEST_AMOUNT)
    if not recent:
        return None
    parts = [recent.pop()]
    while recent and _continues(recent[-1], parts[0]):
        parts.insert(0, recent.pop())
    if len(parts) == 1 and not _unit_of(parts[0]):
        # Arithmetic would round a long number.
        return _figure(parts[0]).copy_negate() if parts[0]["minus"] else _figure(parts[0])
    total = group = Decimal(0)
    for part in parts:
        unit = _unit_of(part)
        group += _figure(part) * _SMALL_UNITS.get(unit[:1], 1)
        if large := _LARGE_UNITS.get(unit[-1:]):
            total, group = total + group * large, Decimal(0)
    return -(total + group) if parts[0]["minus"] else total + group


def _figure(match: re.Match[str]) -> Decimal:
    return Decimal(match["digits"].replace(",", "") + (match["exponent"] or ""))


def _unit_of(match: re.Match[str]) -> str:
    is_ordinal = match.string.endswith("제", 0, match.start())
    if is_ordinal or len(match[0]) > _LONGEST_FIGURE:
        return ""
    return unit[0] if (unit := _UNITS.match(match.string, match.end())) else ""


def _continues(earlier: re.Match[str], following: re.Match[str]) -> bool:
    unit, own = _unit_of(earlier), _unit_of(following)
    if not unit or following["minus"] or earlier.string[earlier.end() + len(unit) : following.start()] not in ("", " "):
        return False
    worth = (_SMALL_UNITS | _LARGE_UNITS)[unit[-1]]
    # In 1천 2백만 the large unit covers both parts.
    own_large = _LARGE_UNITS.get(own[-1:], 1) if unit[-1] in _LARGE_UNITS else 1
    return (
        len(following[0]) <= _LONGEST_FIGURE and _figure(following) * _SMALL_UNITS.get(own[:1], 1) * own_large < worth
    )


def _last_joined(text: str) -> list[str]:
    """The parts of the text's last number, if that is a fraction, date or time."""
    last = deque(_JOINED.finditer(text), maxlen=1)
    if not last or _NUMBER.search(text, last[0].end()):
        return []
    return [part.lstrip("0") for part in re.split(r"\D", last[0][0])]


def score(attempt: Attempt, settings: NumberSettings) -> Score:
    expected = last_number(attempt.case.expected_output)
    if expected is None:
        return Score.not_applicable(tr("The reference answer holds no number."))
    if parts := _last_joined(attempt.case.expected_output):
        recent = deque(re.finditer(r"\d+", attempt.output), maxlen=len(parts))
        if parts == [match[0].lstrip("0") for match in recent]:
            return Score.of(1)
        return Score.of(0, tr("The output does not end on the reference's fraction, date or time."))
    found = last_number(attempt.output)
    if found is None:
        return Score.of(0, tr("The output holds no number."))
    allowed = max(Decimal(str(settings.tolerance)), Decimal(str(settings.relative_tolerance)) * abs(expected))
    if found == expected or (allowed and abs(found - expected) <= allowed):
        return Score.of(1)
    shown = {"found": one_line(f"{found:,}", 40), "expected": one_line(f"{expected:,}", 40)}
    return Score.of(0, tr("The output's last number is {found}; the reference's is {expected}.", **shown))


METRIC = PlainMetric(
    kind="numeric_match",
    title=later("Numeric match"),
    summary=later("The output's last number equals the reference answer's last number."),
    needs=(OUTPUT, REFERENCE),
    threshold=1.0,
    settings=NumberSettings,
    score=score,
)
