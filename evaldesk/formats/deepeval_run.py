"""Reads a test run that DeepEval saved."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evaldesk.domain.app_fields import app_field
from evaldesk.domain.cases import Content, make_content
from evaldesk.domain.cells import as_text, json_document
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Generation, Score, ScoreState, Verdict
from evaldesk.domain.text.normalization import one_line, storable
from evaldesk.formats.decoding import decode

_CASE_FIELD_OF_KEY = {
    "input": "input",
    "expectedOutput": "expected_output",
    "actualOutput": "actual_output",
    "context": "context",
    "retrievalContext": "retrieval_context",
    "toolsCalled": "tools_called",
    "expectedTools": "expected_tools",
    "name": "name",
    "comments": "comments",
    "tags": "tags",
    "metadata": "metadata",
    "additionalMetadata": "metadata",
}
# Before DeepEval 4.2 a lower score was better for these, and a run's file does not give its version.
_FORMERLY_LOWER_IS_BETTER = ("Bias", "Toxicity", "Hallucination", "Misuse")
# Short of the limit on names, which leaves room for a number that makes the name unique.
_NAME_LIMIT = 150
# No real score, cost or duration is this large.
_NUMBER_LIMIT = 1e15
# Rounding makes 1 - 0.7 into 0.3, and not 0.30000000000000004.
_SCORE_DECIMALS = 12

type _TestCase = Mapping[str, Any]
"""An item of the run's `testCases`."""
type _MetricResult = Mapping[str, Any]
"""An item of a test case's `metricsData`."""


class DirectionUnknown(InvalidInput):
    """The file does not show whether a metric's lower or higher scores are better, so the user must say."""


@dataclass(frozen=True)
class DeepEvalCase:
    """A test case of a DeepEval run, with its results."""

    content: Content
    generation: Generation
    scores: list[Score]
    """In the order of the run's `thresholds`."""
    verdict: Verdict


@dataclass(frozen=True)
class DeepEvalRun:
    """A DeepEval run in Evaldesk's terms, where a higher score is always better."""

    name: str | None
    dataset: str | None
    thresholds: dict[str, float]
    """By the name of the metric."""
    cases: list[DeepEvalCase]
    seconds: float
    scoring_cost: float
    skipped_conversations: int


def read_deepeval_run(data: bytes, lower_was_better: bool | None = None) -> DeepEvalRun:
    """Reads the JSON of a run. `lower_was_better` decides a metric's direction where no result shows it."""
    run = _run_object(data)
    test_cases = _objects(run.get("testCases"))
    if not test_cases:
        raise InvalidInput(tr("The file holds no single-turn test cases of a DeepEval run."))
    test_cases.sort(key=lambda test_case: _number(test_case.get("order")) or 0)

    results_by_case = [_results_of(test_case) for test_case in test_cases]
    results_by_metric = _grouped_by_metric(results_by_case)
    if not results_by_metric:
        raise InvalidInput(tr("The run in this file has no metrics."))

    lower_is_better: dict[str, bool] = {}
    thresholds: dict[str, float] = {}
    for metric, metric_results in results_by_metric.items():
        lower_is_better[metric] = _is_lower_better(metric, metric_results, lower_was_better)
        thresholds[metric] = _normalized(metric_results[0].get("threshold"), lower_is_better[metric]) or 0.0

    cases = []
    for number, (test_case, results) in enumerate(zip(test_cases, results_by_case, strict=True), 1):
        try:
            cases.append(_case(test_case, results, lower_is_better))
        except InvalidInput as error:
            raise InvalidInput(tr("Row {row}: {problem}", row=number, problem=error)) from None

    return DeepEvalRun(
        name=_name(run.get("identifier")) or None,
        dataset=_name(run.get("datasetAlias")) or None,
        thresholds=thresholds,
        cases=cases,
        seconds=_number(run.get("runDuration")) or 0.0,
        scoring_cost=_number(run.get("evaluationCost")) or 0.0,
        skipped_conversations=len(_objects(run.get("conversationalTestCases"))),
    )


def _run_object(data: bytes) -> Mapping[str, Any]:
    """The object that describes the run, which some files wrap in `testRunData`. Empty if there is none."""
    document = json_document(decode(data).text)
    if isinstance(document, dict):
        document = document.get("testRunData", document)
    return document if isinstance(document, dict) else {}


def _results_of(test_case: _TestCase) -> dict[str, _MetricResult]:
    """A test case's results by the name of their metric. A name that comes again is numbered."""
    results: dict[str, _MetricResult] = {}
    for result in _objects(test_case.get("metricsData")):
        metric = _name(result.get("name")) or "?"
        if metric in results:
            metric = f"{metric} ({len(results) + 1})"
        results[metric] = result
    return results


def _grouped_by_metric(results_by_case: Iterable[Mapping[str, _MetricResult]]) -> dict[str, list[_MetricResult]]:
    grouped = defaultdict(list)
    for results in results_by_case:
        for metric, result in results.items():
            grouped[metric].append(result)
    return grouped


def _is_lower_better(metric: str, results: Iterable[_MetricResult], lower_was_better: bool | None) -> bool:
    """Infers a metric's direction: lower is better if most results pass below the threshold or fail above it."""
    has_scores = False
    votes_for_lower: list[bool] = []
    for result in results:
        score = _number(result.get("score"))
        threshold = _number(result.get("threshold"))
        if result.get("error") or score is None or threshold is None:
            continue
        has_scores = True
        passed = result.get("success")
        # A score that equals the threshold passes in either direction.
        if passed is not None and score != threshold:
            votes_for_lower.append((score < threshold) == passed)
    if votes_for_lower:
        return sum(votes_for_lower) > len(votes_for_lower) / 2
    if metric not in _FORMERLY_LOWER_IS_BETTER:
        return False
    if has_scores and lower_was_better is None:
        raise DirectionUnknown(
            tr(
                "The file does not show whether a lower or a higher score was better for “{metric}”. It was lower "
                "before DeepEval 4.2.",
                metric=metric,
            )
        )
    return bool(lower_was_better)


def _case(
    test_case: _TestCase, results: Mapping[str, _MetricResult], lower_is_better: Mapping[str, bool]
) -> DeepEvalCase:
    content = make_content(
        {field: app_field(field, test_case[key]) for key, field in _CASE_FIELD_OF_KEY.items() if test_case.get(key)}
    )
    seconds = _number(test_case.get("completionTime"))
    generation = Generation(
        output=None if test_case.get("actualOutput") is None else content.actual_output,
        latency_ms=None if seconds is None else seconds * 1000,
        cost=_number(test_case.get("tokenCost")),
    )
    scores = [_score(results.get(metric, {}), lower_is_better[metric]) for metric in lower_is_better]
    return DeepEvalCase(content, generation, scores, _verdict(results.values(), scores))


def _score(result: _MetricResult, lower_is_better: bool) -> Score:
    if result.get("error"):
        return Score.error(storable(as_text(result["error"])))
    if result.get("score") is None:
        return Score.not_applicable(tr("DeepEval did not score this case with this metric."))
    value = _normalized(result["score"], lower_is_better)
    if value is None:
        return Score.error(tr("The score is not a number from 0 to 1."))
    return Score.of(value, storable(as_text(result.get("reason"))))


def _verdict(results: Iterable[_MetricResult], scores: Sequence[Score]) -> Verdict:
    # As in DeepEval, a metric that is flaky or has no threshold decides nothing.
    passes = [
        result.get("success") is True
        for result in results
        if not result.get("flaky") and result.get("threshold") is not None and result.get("score") is not None
    ]
    if not all(passes):
        return Verdict.FAILED
    if any(score.state is ScoreState.ERROR for score in scores):
        return Verdict.ERRORED
    return Verdict.PASSED if passes else Verdict.UNSCORED


def _normalized(value: Any, lower_is_better: bool) -> float | None:
    """A score or threshold on the scale where 1 is best. None unless it is a number from 0 to 1."""
    number = _number(value)
    if number is None or not 0 <= number <= 1:
        return None
    return round(1 - number, _SCORE_DECIMALS) if lower_is_better else number


def _number(value: Any) -> float | None:
    # NaN and infinity fail the comparison too.
    if isinstance(value, int | float) and abs(value) < _NUMBER_LIMIT:
        return float(value)
    return None


def _name(value: Any) -> str:
    return one_line(storable(as_text(value)), _NAME_LIMIT)


def _objects(value: Any) -> list[dict[str, Any]]:
    """The objects in a JSON array. Any other value has none."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]
