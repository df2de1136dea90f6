from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from evaldesk.domain.cells import as_text, map_text
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.normalization import composed, one_line
from evaldesk.domain.tool_calls import arguments_of
from evaldesk.metrics.base import Attempt, PlainMetric, Settings

_Call = Mapping[str, Any]


class ToolSettings(Settings):
    check_arguments: bool = Field(default=True, title=later("Compare the arguments"))
    allow_extra_calls: bool = Field(default=False, title=later("Allow other calls"))
    check_output: bool = Field(default=False, title=later("Compare the tools' outputs"))
    order: Literal["any", "in_order", "exact"] = Field(default="any", title=later("Order of the calls"))


def score(attempt: Attempt, settings: ToolSettings) -> Score:
    expected, called = attempt.case.expected_tools, attempt.case.tools_called
    credits = [[_credit(wanted, call, settings) for call in called] for wanted in expected]
    counted = len(expected) if settings.allow_extra_calls else max(len(expected), len(called))
    if not len(expected) or not len(called):
        value = float(len(expected) == len(called))
    elif settings.order == "exact":
        value = float(len(expected) == len(called) and all(row[n] == 1 for n, row in enumerate(credits)))
    else:
        value = (_best_in_order(credits) if settings.order == "in_order" else _best_pairing(credits)) / counted
    reason = tr("Expected: {expected}. Called: {called}.", expected=_listed(expected), called=_listed(called))
    return Score.of(round(value, 12), reason)


def _listed(calls: Sequence[_Call]) -> str:
    texts = (
        call["name"] if (arguments := arguments_of(call)) is None else f"{call['name']} {as_text(arguments)}"
        for call in calls
    )
    return one_line(", ".join(texts)) or tr("no call")


def _credit(wanted: _Call, call: _Call, settings: ToolSettings) -> float:
    if composed(wanted["name"]) != composed(call["name"]) or (wanted.get("type") == "MCP") != (
        call.get("type") == "MCP"
    ):
        return 0
    if settings.check_output and _likeness(wanted.get("output"), call.get("output")) < 1:
        return 0
    # An expected call that gives no arguments asks only for the tool.
    arguments = arguments_of(wanted) if settings.check_arguments else None
    return 1 if arguments is None else _likeness(arguments, arguments_of(call))


def _likeness(wanted: Any, given: Any) -> float:
    if isinstance(wanted, Mapping) and isinstance(given, Mapping) and (keys := wanted.keys() | given.keys()):
        return sum(_likeness(wanted[key], given[key]) for key in wanted.keys() & given.keys()) / len(keys)
    return float(
        isinstance(wanted, bool) == isinstance(given, bool) and map_text(wanted, composed) == map_text(given, composed)
    )


def _best_pairing(credits: list[list[float]]) -> float:
    from scipy.optimize import linear_sum_assignment

    return sum(credits[row][column] for row, column in zip(*linear_sum_assignment(credits, maximize=True), strict=True))


def _best_in_order(credits: list[list[float]]) -> float:
    best = [0.0] * (len(credits[0]) + 1)
    for row in credits:
        before = best[:]
        for n, credit in enumerate(row):
            best[n + 1] = max(before[n + 1], best[n], before[n] + credit)
    return best[-1]


METRIC = PlainMetric(
    kind="tool_correctness",
    version=2,
    title=later("Tool correctness"),
    summary=later("The app made the expected tool calls, and no others."),
    needs=("tools_called", "expected_tools"),
    threshold=1.0,
    settings=ToolSettings,
    score=score,
    scores_empty=True,
)
