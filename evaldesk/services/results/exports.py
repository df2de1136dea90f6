"""Writing a run or a comparison to a file, in the format that its name ends in.

Reports and comparisons are imported where they are needed, since they load NumPy.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evaldesk.domain.cases import CUSTOM_PREFIX
from evaldesk.domain.comparisons import CasePair, Change
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.progress import Progress, ignore_progress, with_progress
from evaldesk.domain.runs import ResultFilter, RunCase
from evaldesk.formats.document import Block
from evaldesk.formats.html_page import as_html
from evaldesk.formats.junit import JUnitCase, write_junit
from evaldesk.formats.markdown import as_markdown
from evaldesk.formats.output_file import replacing, require_suffix
from evaldesk.formats.table_export import Cell, write_table
from evaldesk.secrets.references import without_typed_secrets
from evaldesk.services.datasets.applied_grades import with_grades
from evaldesk.services.results.reports import RunReport, report_record, run_report
from evaldesk.services.results.result_rows import (
    case_headers,
    case_rows,
    comparison_record,
    junit_test,
    pair_headers,
    pair_row,
    result_record,
)
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset, require_not_workspace
from evaldesk.store import results as result_store
from evaldesk.store.database import Connection

if TYPE_CHECKING:
    from evaldesk.services.results.run_comparison import RunComparison

RESULT_SUFFIXES = (".html", ".xlsx", ".csv", ".tsv", ".json", ".md", ".xml")
_CASES_AT_ONCE = 500
_REPORT_SUFFIXES = (".html", ".md")
_PAIRS_PER_BATCH = 500
# An unsure case must not pass a gate, as a skipped one would.
_JUNIT_PROBLEMS = {
    Verdict.PASSED: None,
    Verdict.FAILED: "failure",
    Verdict.UNSURE: "failure",
    Verdict.ERRORED: "error",
    Verdict.UNSCORED: "skipped",
    None: "error",
}


def export_run(
    workspace: Workspace,
    run_id: int,
    path: Path,
    case_ids: Sequence[int] | None = None,
    progress: Progress = ignore_progress,
) -> None:
    """Writes a run to a file. `case_ids` limits a table or JSON to those cases; a report or JUnit has them all."""
    suffix = _checked_suffix(workspace, path)
    report = run_report(workspace, run_id)
    if suffix in _REPORT_SUFFIXES:
        from evaldesk.services.results.documents import run_document

        _write_document(path, report.run.name, run_document(workspace, report))
        return
    with workspace.database.reading() as connection:
        if case_ids is None or suffix == ".xml":
            case_ids = result_store.matching_ids(connection, run_id, ResultFilter())

        def cases(*, in_full: bool) -> Iterator[RunCase]:
            loaded = result_store.by_ids(connection, run_id, case_ids, repeats=report.run.repeats if in_full else 0)
            return with_progress(loaded, len(case_ids), progress)

        def graded_cases(*, in_full: bool) -> Iterator[RunCase]:
            for batch in batched(cases(in_full=in_full), _CASES_AT_ONCE):
                yield from with_grades(connection, report.run, batch, workspace.user)

        if suffix == ".json":
            _write_run_as_json(path, report, graded_cases(in_full=True))
        elif suffix == ".xml":
            _write_run_as_junit(path, report, cases(in_full=False))
        else:
            further_keys = _further_keys(connection, report.run.dataset_id)

            def rows() -> Iterator[list[Cell]]:
                for case in graded_cases(in_full=report.run.repeats > 1):
                    yield from case_rows(case, report, further_keys)

            write_table(path, case_headers(report, further_keys), rows)


def _further_keys(connection: Connection, dataset_id: int) -> list[str]:
    """The fields that a table of results has only if the dataset uses them."""
    dataset = readable_dataset(connection, dataset_id, or_trashed=True)
    return [key for key in dataset.field_keys if key.startswith(CUSTOM_PREFIX) or key == "accepted_outputs"]


def _write_run_as_json(path: Path, report: RunReport, cases: Iterable[RunCase]) -> None:
    spec = without_typed_secrets(report.spec).model_dump(exclude_unset=True, exclude_none=True)
    head = report_record(report) | {"spec": spec, "ai_summary": report.themes}
    _write_json(path, head, (result_record(case, report) for case in cases))


def _write_run_as_junit(path: Path, report: RunReport, cases: Iterable[RunCase]) -> None:
    run = report.run
    pending = run.total - run.done
    problems = {"failure": run.failed + run.unsure, "error": run.errored + pending, "skipped": run.unscored}
    tests = (junit_test(case, report, _JUNIT_PROBLEMS[case.verdict]) for case in cases)
    _write_junit(path, run.name, run.total, problems, tests)


def export_comparison(
    workspace: Workspace,
    a_id: int,
    b_id: int,
    path: Path,
    rows: Sequence[int] | None = None,
    progress: Progress = ignore_progress,
) -> None:
    """Writes a comparison to a file. `rows` limits a table or JSON to those rows; a report or JUnit has them all."""
    from evaldesk.services.results.comparisons import compare_runs
    from evaldesk.services.results.documents import comparison_document

    suffix = _checked_suffix(workspace, path)
    comparison = compare_runs(workspace, a_id, b_id)
    report_a = run_report(workspace, a_id)
    report_b = run_report(workspace, b_id)
    result = comparison.result
    title = f"{comparison.a.name} | {comparison.b.name}"
    headers = pair_headers(report_a, report_b)
    if rows is None or suffix == ".xml":
        rows = range(result.row_count)

    def table_rows() -> Iterator[list[Cell]]:
        for pair in _pairs(workspace, comparison, rows, progress):
            yield pair_row(pair, comparison, report_a, report_b)

    if suffix in _REPORT_SUFFIXES:
        _write_document(path, title, comparison_document(workspace, comparison, (report_a, report_b)))
    elif suffix == ".json":
        records = (dict(zip(headers, row, strict=True)) for row in table_rows())
        _write_json(path, comparison_record(comparison), records)
    elif suffix == ".xml":
        problems = {"failure": result.lost_passes, "skipped": result.row_count - result.matched}
        tests = (_pair_test(pair, report_a, report_b) for pair in _pairs(workspace, comparison, rows, progress))
        _write_junit(path, title, result.row_count, problems, tests)
    else:
        write_table(path, headers, table_rows)


def _pairs(
    workspace: Workspace, comparison: RunComparison, rows: Sequence[int], progress: Progress
) -> Iterator[CasePair]:
    """The cases in the given rows, leaving out any that has since gone from both runs."""
    from evaldesk.services.results.comparisons import load_pairs

    for batch in batched(with_progress(rows, len(rows), progress), _PAIRS_PER_BATCH):
        yield from (pair for pair in load_pairs(workspace, comparison, batch) if pair.either)


def _pair_test(pair: CasePair, report_a: RunReport, report_b: RunReport) -> JUnitCase:
    """A pair as a JUnit test, which fails if the case passed in A and does not in B."""
    a, b = pair.sides
    problem = None
    if pair.change in (Change.EDITED, Change.ONLY_A, Change.ONLY_B):
        problem = "skipped"
    elif a and b and a.verdict is Verdict.PASSED and b.verdict is not Verdict.PASSED:
        problem = "failure"
    if b:
        return junit_test(b, report_b, problem)
    assert a
    return junit_test(a, report_a, problem)


def _checked_suffix(workspace: Workspace, path: Path) -> str:
    require_not_workspace(workspace, path)
    return require_suffix(path, RESULT_SUFFIXES)


def _write_document(path: Path, title: str, blocks: Iterable[Block]) -> None:
    render = as_html if path.suffix.lower() == ".html" else as_markdown
    text = render(title, blocks)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def _write_json(path: Path, head: dict[str, Any], cases: Iterable[dict[str, Any]]) -> None:
    """Writes `head` with a further key, `cases`, whose records are streamed one to a line."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write(encode(head).removesuffix("}") + ', "cases": [')
        separator = "\n"
        for case in cases:
            file.write(separator + encode(case))
            separator = ",\n"
        file.write("\n]}\n")


def _write_junit(path: Path, suite: str, total: int, problems: dict[str, int], tests: Iterable[JUnitCase]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write_junit(file, suite, total, problems, tests)
