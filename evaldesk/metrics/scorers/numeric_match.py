import re
from collections import deque
from decimal import Decimal

from pydantic import Field

from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text import one_line
from evaldesk.metrics.base import OUTPUT, REFERENCE, Attempt, PlainMetric, Settings

_NUMBER = re.compile(
    # A hyphen that joins (10-20, COVID-19, (a)-3) is not a sign; one after Hangul (답은-3) is.
    r"(?P<minus>(?<![0-9A-Za-z)\]%-])[-−–－][$€£¥₩]?)?"
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.)\]])\.\d+)"
    r"(?P<exponent>[eE][-+]?\d{1,3}(?![0-9A-Za-z]))?"
)


class NumberSettings(Settings):
    tolerance: float = Field(default=0, ge=0, title=later("Allowed difference"))
    relative_tolerance: float = Field(default=0, ge=0, title=later("Or as a share of the reference, such as 0.01"))


def last_number(text: str) -> Decimal | None:
    last = deque(_NUMBER.finditer(text), maxlen=1)
    if not last:
        return None
    match = last[0]
    return Decimal(("-" if match["minus"] else "") + match["digits"].replace(",", "") + (match["exponent"] or ""))


def score(attempt: Attempt, settings: NumberSettings) -> Score:
    expected = last_number(attempt.case.expected_output)
    if expected is None:
        return Score.not_applicable(tr("The reference answer holds no number."))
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
    needs=(
        OUTPUT,
        REFERENCE,
    ),
    threshold=1.0,
    settings=NumberSettings,
    score=score,
)
