import re
from collections import deque
from decimal import Decimal

from evaldesk.domain.cases import Content
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text import one_line
from evaldesk.metrics.base import Metric, Settings

_NUMBER = re.compile(
    # A hyphen that joins (10-20, COVID-19, (a)-3) is not a sign; one after Hangul (답은-3) is.
    r"(?P<minus>(?<![0-9A-Za-z)\]%-])[-−–－][$€£¥₩]?)?"
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.)\]])\.\d+)"
    r"(?P<exponent>[eE][-+]?\d{1,3}(?![0-9A-Za-z]))?"
)


def last_number(text: str) -> Decimal | None:
    last = deque(_NUMBER.finditer(text), maxlen=1)
    if not last:
        return None
    match = last[0]
    return Decimal(("-" if match["minus"] else "") + match["digits"].replace(",", "") + (match["exponent"] or ""))


def score(output: str, case: Content, settings: Settings) -> Score:
    expected = last_number(case.expected_output)
    if expected is None:
        return Score.not_applicable(tr("The reference answer holds no number."))
    found = last_number(output)
    if found is None:
        return Score.of(0, tr("The output holds no number."))
    if found == expected:
        return Score.of(1)
    shown = {"found": one_line(f"{found:,}", 40), "expected": one_line(f"{expected:,}", 40)}
    return Score.of(0, tr("The output's last number is {found}; the reference's is {expected}.", **shown))


METRIC = Metric(
    kind="numeric_match",
    title=later("Numeric match"),
    summary=later("The output's last number equals the reference answer's last number."),
    needs=("expected_output",),
    threshold=1.0,
    settings=Settings,
    score=score,
)
