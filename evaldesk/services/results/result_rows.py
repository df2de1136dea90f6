"""Results as a table's rows, as JSON records and as JUnit tests."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from evaldesk.domain.cells import to_cell
from evaldesk.domain.comparisons import CasePair, Change, Conclusion
from evaldesk.domain.grades import Grade
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import Generation, Repeat, Score
from evaldesk.domain.runs import RunCase
from evaldesk.formats.export import case_record
from evaldesk.formats.junit import JUnitCase
from evaldesk.formats.table_export import Cell
from evaldesk.presentation.comparison_wording import conclusion_text, flip_cause_text, warning_texts
from evaldesk.presentation.grade_wording import case_verdict_text
from evaldesk.presentation.wording import score_text, shortened
from evaldesk.services.results.reports import RunReport

if TYPE_CHECKING:
    # These load NumPy, which exporting a single run does not need.
    from evaldesk.analysis.score_gaps import ScoreGap
    from evaldesk.services.results.run_comparison import RunComparison

_LONGEST_TEST_NAME = 200
_LONGEST_TEST_OUTPUT = 2000
_NO_GENERATION = Generation(None)


def junit_test(case: RunCase, report: RunReport, problem: str | None) -> JUnitCase:
    """A case as a JUnit test. `problem` is `failure`, `error` or `skipped`, or None if the test passes."""
    generation = case.generation or Generation(None, error=tr("Not evaluated yet."))
    if generation.error:
        lines = [generation.error]
    else:
        lines = [case_verdict_text(case).text] if case.grade else []
        for position, metric in enumerate(report.metrics):
            if score := case.scores.get(position):
                lines.append(f"{metric.name} {score_text(score, metric.deciding_threshold).text} {score.reason}")
        lines += ["", shortened(generation.output or "", _LONGEST_TEST_OUTPUT)]
    name = f"#{case.case_order} {case.content.input[:_LONGEST_TEST_NAME]}"
    seconds = (generation.latency_ms or 0) / 1000
    return JUnitCase(name, seconds, problem, "\n".join(lines))


def result_record(case: RunCase, report: RunReport) -> dict[str, Any]:
    """A case, which must be loaded in full, as a JSON record."""
    record = {"id": case.case_id, "case_order": case.case_order, "status": case.verdict, **case_record(case.content)}
    grades = [_grade_record(grade) for grade in case.grades]
    record |= {"metrics_status": case.metrics_verdict, "grade": next(iter(grades), None)}
    if len(grades) > 1:
        record["other_grades"] = grades[1:]
    first_repeat = case.repeats[0] if case.repeats else Repeat(_NO_GENERATION, {})
    record |= _repeat_record(first_repeat, report)
    if report.run.repeats > 1:
        record["metrics"] = _score_records(case.scores, report)
        record["unstable"] = case.is_unstable
        record["repeats"] = [_repeat_record(repeat, report) for repeat in case.repeats]
    return record


def _grade_record(grade: Grade) -> dict[str, Any]:
    return {"verdict": grade.label, "note": grade.note, "by": grade.by, "applied": grade.is_applied}


def _repeat_record(repeat: Repeat, report: RunReport) -> dict[str, Any]:
    details = repeat.generation._asdict()
    output = details.pop("output")
    supplied_fields = details.pop("fields") or {}
    return {"actual_output": output, **supplied_fields, **details, "metrics": _score_records(repeat.scores, report)}


def _score_records(scores: Mapping[int, Score], report: RunReport) -> dict[str, Any]:
    return {
        report.metrics[position].name: {
            "state": score.state,
            "score": score.value,
            "reason": score.reason,
            "grader": score.grader,
            **(score.evidence or {}),
        }
        for position, score in scores.items()
    }


def case_headers(report: RunReport, further_keys: Sequence[str]) -> list[str]:
    return ["case_order", "input", "expected_output", "tags", "repeat", *_outcome_headers(report), *further_keys]


def case_rows(case: RunCase, report: RunReport, further_keys: Sequence[str]) -> Iterator[list[Cell]]:
    """A case as a table's rows. With repeats there is a row for each, which carries the whole case's status."""
    repeats = [case._replace(generation=repeat.generation, scores=dict(repeat.scores)) for repeat in case.repeats]
    for number, repeat in enumerate(repeats or [case], start=1):
        as_scored = repeat.as_scored
        yield [
            case.case_order,
            case.content.input,
            as_scored.expected_output,
            to_cell("tags", case.content.tags),
            number,
            *_outcome_cells(repeat, report),
            *(to_cell(key, as_scored.field(key)) for key in further_keys),
        ]


def pair_headers(report_a: RunReport, report_b: RunReport) -> list[str]:
    headers = ["change", "remark", "case_order", "input", "expected_output"]
    headers += [f"A {header}" for header in _outcome_headers(report_a)]
    headers += [f"B {header}" for header in _outcome_headers(report_b)]
    return headers


def pair_row(pair: CasePair, comparison: RunComparison, report_a: RunReport, report_b: RunReport) -> list[Cell]:
    """A pair of compared cases, of which at least one must exist, as a table's row."""
    case = pair.either
    assert case
    as_scored = case.as_scored
    return [
        pair.change.value,
        flip_cause_text(comparison.flip_cause(pair)),
        case.case_order,
        as_scored.input,
        as_scored.expected_output,
        *_outcome_cells(pair.a, report_a),
        *_outcome_cells(pair.b, report_b),
    ]


def _outcome_headers(report: RunReport) -> list[str]:
    headers = ["status", "actual_output", "error", "latency_ms", "input_tokens", "output_tokens", "cost"]
    for metric in report.metrics:
        headers += [f"{metric.name} score", f"{metric.name} reason"]
    if report.run.grades.graded:
        headers += ["grade", "metrics_status", "grade_notes"]
    return headers


def _outcome_cells(case: RunCase | None, report: RunReport) -> list[Cell]:
    """The cells under `_outcome_headers`. They are empty for a case that the run does not have."""
    if case is None:
        return [None] * len(_outcome_headers(report))
    generation = case.generation or _NO_GENERATION
    cells: list[Cell] = [
        case.verdict.value if case.verdict else "pending",
        generation.output,
        generation.error,
        generation.latency_ms,
        generation.input_tokens,
        generation.output_tokens,
        generation.cost,
    ]
    for position in range(len(report.metrics)):
        score = case.scores.get(position)
        cells += (score.value, score.reason) if score else (None, None)
    if report.run.grades.graded:
        cells += [case.grade, case.metrics_verdict, "\n".join(grade.note for grade in case.grades if grade.note)]
    return cells


def comparison_record(comparison: RunComparison) -> dict[str, Any]:
    """A comparison's figures, as `--json` prints them."""
    result = comparison.result
    could_more_cases_tell = result.conclusion is Conclusion.INCONCLUSIVE and result.decided > 0
    return {
        "a": comparison.a.uuid,
        "b": comparison.b.uuid,
        **{change.value: result.count(change) for change in Change},
        "matched": result.matched,
        "pass_to_fail": result.pass_to_fail,
        "fail_to_pass": result.fail_to_pass,
        "graded": comparison.a.grades.graded + comparison.b.grades.graded,
        "lost_passes": result.lost_passes,
        "gap": result.measured.gap,
        "interval": result.measured.interval,
        "p_value": result.measured.p_value,
        "possible_gaps": result.possible_gaps,
        "scored_differently": [each.name for each in comparison.scored_differently],
        "headline": conclusion_text(comparison),
        "verdict": result.conclusion,
        "cases_needed": result.measured.cases_needed if could_more_cases_tell else None,
        "metrics": {metric.name: _gap_record(gap) if gap else None for metric, gap in comparison.metric_gaps},
        "warnings": warning_texts(comparison),
    }


def _gap_record(gap: ScoreGap) -> dict[str, Any]:
    return asdict(gap) | {"gap": gap.gap, "is_real": gap.is_real}
