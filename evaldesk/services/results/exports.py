"""Writing a run or a comparison to a file, in the format that its name ends in."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evaldesk.domain.cases import CUSTOM_PREFIX
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.progress import Progress, ignore_progress, reporting
from evaldesk.domain.runs import ResultFilter, RunCase
from evaldesk.formats.document import Block
from evaldesk.formats.html_page import as_html
from evaldesk.formats.junit import Test, write_junit
from evaldesk.formats.markdown import as_markdown
from evaldesk.formats.output_file import replacing, require_suffix
from evaldesk.formats.table_export import Cell, write_table
from evaldesk.secrets.references import without_typed_secrets
from evaldesk.services.results.reports import report_record, run_report
from evaldesk.services.results.result_rows import case_rows, junit_test, outcome_cells, outcome_headers, result_record
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset, require_not_workspace
from evaldesk.store import results as result_store

if TYPE_CHECKING:
    from evaldesk.services.results.run_comparison import Pair

RESULT_SUFFIXES = (".html", ".xlsx", ".csv", ".tsv", ".json", ".md", ".xml")
# An unsure case must not pass a gate, as a skipped one would.
_JUNIT_PROBLEMS = {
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
    """`case_ids` limits a table or JSON to those cases. A report is always of the whole run."""
    suffix, report = _suffix_of(workspace, path), run_report(workspace, run_id)
    if suffix in (".html", ".md"):
        from evaldesk.services.results.documents import run_document

        _write_document(path, report.run.name, run_document(workspace, report))
        return
    with workspace.database.reading() as connection:
        ids = (
            result_store.matching_ids(connection, run_id, ResultFilter())
            if case_ids is None or suffix == ".xml"
            else case_ids
        )

        def cases(*, in_full: bool) -> Iterator[RunCase]:
            return reporting(
                result_store.by_ids(connection, run_id, ids, repeats=report.run.repeats * in_full), len(ids), progress
            )

        if suffix == ".json":
            spec = without_typed_secrets(report.spec).model_dump(exclude_unset=True, exclude_none=True)
            head = report_record(report) | {"spec": spec, "ai_summary": report.themes}
            _write_json(path, head, (result_record(case, report) for case in cases(in_full=True)))
        elif suffix == ".xml":
            run = report.run
            problems = {
                "failure": run.failed + run.unsure,
                "error": run.errored + run.total - run.done,
                "skipped": run.unscored,
            }
            _write_junit(
                path,
                run.name,
                run.total,
                problems,
                (junit_test(case, report, _JUNIT_PROBLEMS.get(case.verdict)) for case in cases(in_full=False)),
            )
        else:
            dataset = readable_dataset(connection, report.run.dataset_id, or_trashed=True)
            further = [key for key in dataset.field_keys if key.startswith(CUSTOM_PREFIX) or key == "accepted_outputs"]
            headers = [
                "case_order",
                "input",
                "expected_output",
                "tags",
                "repeat",
                *outcome_headers(report, ""),
                *further,
            ]
            write_table(
                path,
                headers,
                lambda: (
                    row for case in cases(in_full=report.run.repeats > 1) for row in case_rows(case, report, further)
                ),
            )


def export_comparison(
    workspace: Workspace,
    a_id: int,
    b_id: int,
    path: Path,
    rows: Sequence[int] | None = None,
    progress: Progress = ignore_progress,
) -> None:
    """`rows` limits a table or JSON to those rows of the comparison."""
    from evaldesk.analysis.comparison import Change
    from evaldesk.services.results.comparisons import compare_runs, load_pairs
    from evaldesk.services.results.documents import comparison_document
    from evaldesk.services.results.run_comparison import comparison_record

    suffix, comparison = _suffix_of(workspace, path), compare_runs(workspace, a_id, b_id)
    result, title = comparison.result, f"{comparison.a.name} | {comparison.b.name}"
    reports = run_report(workspace, a_id), run_report(workspace, b_id)
    chosen = range(len(result.changes)) if rows is None or suffix == ".xml" else rows

    def pairs() -> Iterator[tuple[Change, RunCase, Pair]]:
        for located in batched(reporting(map(result.pair, chosen), len(chosen), progress), 500):
            for (change, _, _), pair in zip(
                located, load_pairs(workspace, a_id, b_id, [(a, b) for _, a, b in located]), strict=True
            ):
                if either := pair[1] or pair[0]:
                    yield change, either, pair

    def table_rows() -> Iterator[list[Cell]]:
        for change, case, pair in pairs():
            sides = (cell for side, report in zip(pair, reports, strict=True) for cell in outcome_cells(side, report))
            yield [change.value, comparison.remark_on(pair), case.case_order, *case.as_scored[:2], *sides]

    def problem(change: Change, pair: Pair) -> str | None:
        if change in (Change.EDITED, Change.ONLY_A, Change.ONLY_B):
            return "skipped"
        return "failure" if pair[0] and pair[1] and pair[0].verdict is Verdict.PASSED is not pair[1].verdict else None

    headers = [
        "change",
        "remark",
        "case_order",
        "input",
        "expected_output",
        *outcome_headers(reports[0], "A "),
        *outcome_headers(reports[1], "B "),
    ]
    if suffix in (".html", ".md"):
        _write_document(path, title, comparison_document(workspace, comparison, reports))
    elif suffix == ".json":
        _write_json(path, comparison_record(comparison), (dict(zip(headers, row, strict=True)) for row in table_rows()))
    elif suffix == ".xml":
        problems = {"failure": result.lost_passes, "skipped": len(chosen) - result.matched}
        _write_junit(
            path,
            title,
            len(chosen),
            problems,
            (junit_test(case, reports[bool(pair[1])], problem(change, pair)) for change, case, pair in pairs()),
        )
    else:
        write_table(path, headers, table_rows)


def _suffix_of(workspace: Workspace, path: Path) -> str:
    require_not_workspace(workspace, path)
    return require_suffix(path, RESULT_SUFFIXES)


def _write_document(path: Path, title: str, blocks: Iterable[Block]) -> None:
    text = (as_html if path.suffix.lower() == ".html" else as_markdown)(title, blocks)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def _write_json(path: Path, head: dict[str, Any], cases: Iterable[dict[str, Any]]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        # Streamed: the head's closing brace gives way to the cases.
        file.write(encode(head)[:-1] + ', "cases": [')
        file.writelines((",\n" if index else "\n") + encode(case) for index, case in enumerate(cases))
        file.write("\n]}\n")


def _write_junit(path: Path, suite: str, total: int, problems: dict[str, int], tests: Iterable[Test]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write_junit(file, suite, total, problems, tests)
