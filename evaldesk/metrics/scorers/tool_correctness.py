from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from evaldesk.domain.cells import as_text, map_text
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text.normalization import composed, one_line
from evaldesk.domain.tool_calls import arguments_of
from evaldesk.metrics.base import Attempt, PlainMetric, Settings

type _Call = Mapping[str, Any]


class ToolSettings(Settings):
    check_arguments: bool = Field(default=True, title=later("Compare the arguments"))
    allow_extra_calls: bool = Field(default=False, title=later("Allow other calls"))
    check_output: bool = Field(default=False, title=later("Compare the tools' outputs"))
    order: Literal["any", "in_order", "exact"] = Field(default="any", title=later("Order of the calls"))


def score(attempt: Attempt, settings: ToolSettings) -> Score:
    expected = attempt.case.expected_tools
    called = attempt.case.tools_called
    reason = tr("Expected: {expected}. Called: {called}.", expected=_listed(expected), called=_listed(called))
    return Score.of(round(_share_matched(expected, called, settings), 12), reason)


def _share_matched(expected: Sequence[_Call], called: Sequence[_Call], settings: ToolSettings) -> float:
    # By length, since a field that states "no calls" is empty and yet true.
    if len(expected) == 0 or len(called) == 0:
        return 1 if len(expected) == len(called) else 0
    if settings.order == "exact":
        if len(expected) != len(called):
            return 0
        return float(all(_credit(wanted, call, settings) == 1 for wanted, call in zip(expected, called, strict=True)))
    credits = [[_credit(wanted, call, settings) for call in called] for wanted in expected]
    earned = _best_in_order(credits) if settings.order == "in_order" else _best_pairing(credits)
    possible = len(expected) if settings.allow_extra_calls else max(len(expected), len(called))
    return earned / possible


def _listed(calls: Sequence[_Call]) -> str:
    return one_line(", ".join(map(_describe, calls))) or tr("no call")


def _describe(call: _Call) -> str:
    name: str = call["name"]
    arguments = arguments_of(call)
    return name if arguments is None else f"{name} {as_text(arguments)}"


def _is_mcp(call: _Call) -> bool:
    return call.get("type") == "MCP"


def _credit(wanted: _Call, call: _Call, settings: ToolSettings) -> float:
    """How well a call does for an expected one, from 0 to 1."""
    if composed(wanted["name"]) != composed(call["name"]) or _is_mcp(wanted) != _is_mcp(call):
        return 0
    if settings.check_output and _likeness(wanted.get("output"), call.get("output")) < 1:
        return 0
    # An expected call that gives no arguments asks only for the tool.
    arguments = arguments_of(wanted) if settings.check_arguments else None
    return 1 if arguments is None else _likeness(arguments, arguments_of(call))


def _likeness(wanted: Any, given: Any) -> float:
    """1 for equal values and 0 for others. Two objects get the mean over every key that either has."""
    if isinstance(wanted, Mapping) and isinstance(given, Mapping) and (wanted or given):
        shared_keys = wanted.keys() & given.keys()
        all_keys = wanted.keys() | given.keys()
        return sum(_likeness(wanted[key], given[key]) for key in shared_keys) / len(all_keys)
    # To Python, True equals 1.
    if isinstance(wanted, bool) != isinstance(given, bool):
        return 0
    return float(map_text(wanted, composed) == map_text(given, composed))


def _best_pairing(credits: list[list[float]]) -> float:
    """The most credit from pairing expected calls (rows) with calls (columns) in any order."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(credits, maximize=True)
    return sum(credits[row][column] for row, column in zip(rows, columns, strict=True))


def _best_in_order(credits: list[list[float]]) -> float:
    """The most credit from pairs that keep the order of both lists: a weighted longest common subsequence."""
    # best[count] is the most that the rows so far can earn from the first `count` calls.
    best = [0.0] * (len(credits[0]) + 1)
    for row in credits:
        previous = best.copy()
        for column, credit in enumerate(row):
            best[column + 1] = max(previous[column + 1], best[column], previous[column] + credit)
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
