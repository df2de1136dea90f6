"""One case's result as a table's rows, a JSON record or a JUnit test."""

from collections.abc import Iterator, Sequence
from typing import Any

from evaldesk.domain.cells import to_cell
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Generation, Repeat, Score
from evaldesk.domain.runs import RunCase
from evaldesk.formats.export import case_record
from evaldesk.formats.junit import Test
from evaldesk.formats.table_export import Cell
from evaldesk.presentation.wording import score_text, shortened
from evaldesk.services.results.reports import RunReport

_USAGE = ("latency_ms", "input_tokens", "output_tokens", "cost")


def junit_test(case: RunCase, report: RunReport, problem: str | None) -> Test:
    generation = case.generation or Generation(None, error=tr("Not evaluated yet."))
    scores = [
        f"{m.name} {score_text(s, m.deciding_threshold)[0]} {s.reason}"
        for n, m in enumerate(report.metrics)
        if (s := case.scores.get(n))
    ]
    lines = [generation.error] if generation.error else [*scores, "", shortened(generation.output or "", 2000)]
    return Test(
        f"#{case.case_order} {case.content.input[:200]}", (generation.latency_ms or 0) / 1000, problem, "\n".join(lines)
    )


def result_record(case: RunCase, report: RunReport) -> dict[str, Any]:
    def scores(by_position: dict[int, Score]) -> dict[str, Any]:
        return {
            report.metrics[n].name: {
                "state": s.state,
                "score": s.value,
                "reason": s.reason,
                "grader": s.grader,
                **(s.evidence or {}),
            }
            for n, s in by_position.items()
        }

    def attempt(repeat: Repeat) -> dict[str, Any]:
        given = repeat.generation._asdict()
        return {
            "actual_output": given.pop("output"),
            **(given.pop("fields") or {}),
            **given,
            "metrics": scores(dict(repeat.scores)),
        }

    record = {"id": case.case_id, "case_order": case.case_order, "status": case.verdict, **case_record(case.content)}
    record |= attempt(case.repeats[0] if case.repeats else Repeat(Generation(None), {}))
    if report.run.repeats > 1:
        record |= {
            "metrics": scores(case.scores),
            "unstable": case.is_unstable,
            "repeats": list(map(attempt, case.repeats)),
        }
    return record


def outcome_headers(report: RunReport, prefix: str) -> list[str]:
    metrics = (f"{metric.name} {part}" for metric in report.metrics for part in ("score", "reason"))
    return [prefix + name for name in ("status", "actual_output", "error", *_USAGE, *metrics)]


def outcome_cells(case: RunCase | None, report: RunReport) -> list[Cell]:
    generation, scores = (case and case.generation) or Generation(None), case.scores if case else {}
    scored = (cell for n in range(len(report.metrics)) for cell in (scores[n][1:3] if n in scores else (None, None)))
    return [
        case and (case.verdict.value if case.verdict else "pending"),
        generation.output,
        generation.error,
        *(getattr(generation, key) for key in _USAGE),
        *scored,
    ]


def case_rows(case: RunCase, report: RunReport, further_keys: Sequence[str]) -> Iterator[list[Cell]]:
    """With repeats, a row for each, which carries the whole case's status."""
    attempts = [case._replace(generation=repeat.generation, scores=dict(repeat.scores)) for repeat in case.repeats] or [
        case
    ]
    for number, attempt in enumerate(attempts, 1):
        yield [
            case.case_order,
            case.content.input,
            attempt.as_scored.expected_output,
            to_cell("tags", case.content.tags),
            number,
            *outcome_cells(attempt, report),
            *(to_cell(key, attempt.as_scored.field(key)) for key in further_keys),
        ]
