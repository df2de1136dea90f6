from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from evaldesk.domain.cells import map_text
from evaldesk.domain.i18n import later, tr
from evaldesk.domain.outcomes import Score
from evaldesk.domain.text import composed, one_line
from evaldesk.metrics.base import Attempt, PlainMetric, Settings

_Call = Mapping[str, Any]


class ToolSettings(Settings):
    check_arguments: bool = Field(default=False, title=later("Compare the arguments"))
    check_output: bool = Field(default=False, title=later("Compare the tools' outputs"))
    order: Literal["any", "in_order", "exact"] = Field(default="any", title=later("Order of the calls"))


def score(attempt: Attempt, settings: ToolSettings) -> Score:
    expected, called = attempt.case.expected_tools, attempt.case.tools_called
    credits = [[_credit(wanted, call, settings) for call in called] for wanted in expected]
    if settings.order == "exact":
        value = float(len(expected) == len(called) and all(row[n] == 1 for n, row in enumerate(credits)))
    else:
        value = (_best_in_order(credits) if settings.order == "in_order" else _best_pairing(credits)) / len(expected)
    names = {
        key: one_line(", ".join(call["name"] for call in calls))
        for key, calls in (("expected", expected), ("called", called))
    }
    return Score.of(round(value, 12), tr("Expected: {expected}. Called: {called}.", **names))


def _credit(wanted: _Call, call: _Call, settings: ToolSettings) -> float:
    if composed(wanted["name"]) != composed(call["name"]) or (wanted.get("type") == "MCP") != (
        call.get("type") == "MCP"
    ):
        return 0
    if settings.check_output and _likeness(wanted.get("output"), call.get("output")) < 1:
        return 0
    return _likeness(_arguments(wanted), _arguments(call)) if settings.check_arguments else 1


def _arguments(call: _Call) -> Any:
    return next(
        (call[key] for key in ("input_parameters", "inputParameters", "arguments", "args") if call.get(key)), {}
    )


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
    title=later("Tool correctness"),
    summary=later("The app called the expected tools."),
    needs=("tools_called", "expected_tools"),
    threshold=1.0,
    settings=ToolSettings,
    score=score,
)
