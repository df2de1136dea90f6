"""Reads a test run that DeepEval saved."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any

from evaldesk.domain.app_fields import app_field
from evaldesk.domain.cases import Content, make_content
from evaldesk.domain.cells import as_text, json_document
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Generation, Score, ScoreState, Verdict
from evaldesk.domain.text.normalization import one_line, storable
from evaldesk.formats.decoding import decode

_FIELDS = {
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
_ONCE_REVERSED = ("Bias", "Toxicity", "Hallucination", "Misuse")


class DirectionUnknown(InvalidInput):
    pass


@dataclass(frozen=True)
class SavedCase:
    content: Content
    generation: Generation
    scores: list[Score]
    verdict: Verdict


@dataclass(frozen=True)
class SavedRun:
    name: str | None
    dataset: str | None
    thresholds: dict[str, float]
    cases: list[SavedCase]
    seconds: float
    scoring_cost: float
    skipped_conversations: int


def read_saved_run(data: bytes, lower_was_better: bool | None = None) -> SavedRun:
    """`lower_was_better` decides a metric's direction where no row does."""
    document = json_document(decode(data).text)
    document = document.get("testRunData", document) if isinstance(document, dict) else None
    if not isinstance(document, dict) or not (rows := _objects(document.get("testCases"))):
        raise InvalidInput(tr("The file holds no single-turn test cases of a DeepEval run."))
    rows.sort(key=lambda row: _number(row.get("order")) or 0)
    by_row = [_metrics_of(row) for row in rows]
    entries: dict[str, list[Mapping[str, Any]]] = {}
    for name, entry in (pair for metrics in by_row for pair in metrics.items()):
        entries.setdefault(name, []).append(entry)
    if not entries:
        raise InvalidInput(tr("The run in this file has no metrics."))
    flipped = {name: _is_reversed(name, found, lower_was_better) for name, found in entries.items()}
    cases = []
    for number, (row, metrics) in enumerate(zip(rows, by_row, strict=True), 1):
        try:
            cases.append(_case(row, metrics, flipped))
        except InvalidInput as error:
            raise InvalidInput(tr("Row {row}: {problem}", row=number, problem=error)) from None
    identifier, alias = (
        one_line(storable(as_text(document.get(key))), 150) or None for key in ("identifier", "datasetAlias")
    )
    return SavedRun(
        name=identifier,
        dataset=alias,
        thresholds={name: _share(found[0].get("threshold"), flipped[name]) or 0.0 for name, found in entries.items()},
        cases=cases,
        seconds=_number(document.get("runDuration")) or 0.0,
        scoring_cost=_number(document.get("evaluationCost")) or 0.0,
        skipped_conversations=len(_objects(document.get("conversationalTestCases"))),
    )


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and abs(value) < 1e15 and isfinite(value) else None


def _share(value: Any, is_reversed: bool) -> float | None:
    number = _number(value)
    return None if number is None or not 0 <= number <= 1 else round(1 - number, 12) if is_reversed else number


def _metrics_of(row: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    found: dict[str, Mapping[str, Any]] = {}
    for entry in _objects(row.get("metricsData")):
        name = one_line(storable(as_text(entry.get("name"))), 150) or "?"
        found[f"{name} ({len(found) + 1})" if name in found else name] = entry
    return found


def _is_reversed(name: str, entries: list[Mapping[str, Any]], fallback: bool | None) -> bool:
    compared = [
        (_number(e.get("score")), _number(e.get("threshold")), e.get("success")) for e in entries if not e.get("error")
    ]
    scored = [
        (score, threshold, success)
        for score, threshold, success in compared
        if score is not None and threshold is not None
    ]
    if votes := [
        (score < threshold) == success
        for score, threshold, success in scored
        if score != threshold and success is not None
    ]:
        return sum(votes) * 2 > len(votes)
    if name in _ONCE_REVERSED and scored and fallback is None:
        raise DirectionUnknown(
            tr(
                "The file does not show whether a lower or a higher score was better for “{metric}”. It was lower "
                "before DeepEval 4.2.",
                metric=name,
            )
        )
    return name in _ONCE_REVERSED and bool(fallback)


def _case(row: Mapping[str, Any], metrics: Mapping[str, Mapping[str, Any]], flipped: Mapping[str, bool]) -> SavedCase:
    content = make_content({key: app_field(key, row[theirs]) for theirs, key in _FIELDS.items() if row.get(theirs)})
    scores = [_score(metrics.get(name), is_reversed) for name, is_reversed in flipped.items()]
    # As in DeepEval, a metric that is flaky or has no threshold decides nothing.
    deciding = [
        e.get("success") is True
        for e in metrics.values()
        if not e.get("flaky") and e.get("threshold") is not None and e.get("score") is not None
    ]
    verdict = Verdict.UNSCORED if not deciding else Verdict.PASSED if all(deciding) else Verdict.FAILED
    seconds = _number(row.get("completionTime"))
    output = None if row.get("actualOutput") is None else content.actual_output
    generation = Generation(output, latency_ms=seconds and seconds * 1000, cost=_number(row.get("tokenCost")))
    if verdict is not Verdict.FAILED and any(score.state is ScoreState.ERROR for score in scores):
        verdict = Verdict.ERRORED
    return SavedCase(content, generation, scores, verdict)


def _score(entry: Mapping[str, Any] | None, is_reversed: bool) -> Score:
    if entry and entry.get("error"):
        return Score.error(storable(as_text(entry["error"])))
    if not entry or entry.get("score") is None:
        return Score.not_applicable(tr("DeepEval did not score this case with this metric."))
    if (value := _share(entry["score"], is_reversed)) is None:
        return Score.error(tr("The score is not a number from 0 to 1."))
    return Score.of(value, storable(as_text(entry.get("reason"))))
