"""`evaldesk runs`, `export`, `compare` and `import-run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evaldesk.cli import GATE_FAILED
from evaldesk.cli.options import AsJson, Location, RunName, open_workspace
from evaldesk.cli.output import note, print_json, print_table, say
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr, trn

if TYPE_CHECKING:
    from evaldesk.services.results.run_comparison import RunComparison

app = typer.Typer()


@app.command(help=tr("List the runs, newest first."))
def runs(context: typer.Context, as_json: AsJson = False, location: Location = None) -> None:
    from evaldesk.services.results.reports import report_record, run_report
    from evaldesk.services.results.runs import SHORT_ID_LENGTH, list_runs

    workspace = open_workspace(context, location)
    found = list_runs(workspace)
    if as_json:
        print_json([report_record(run_report(workspace, run.id)) for run in found])
        return
    rows = []
    for run in found:
        short_id = run.uuid[:SHORT_ID_LENGTH]
        passed = f"{run.passed:,} / {run.total:,}"
        rows.append((short_id, run.name, run.dataset_name, run.status, passed, run.unsure, run.creator))
    print_table([tr("Id"), tr("Name"), tr("Dataset"), tr("Status"), tr("Passed"), tr("Unsure"), tr("Creator")], rows)


@app.command(help=tr("Write a run's results to .json, .csv or .xlsx, a report to .html or .md, or JUnit to .xml."))
def export(
    context: typer.Context, name: RunName, file: Path, as_json: AsJson = False, location: Location = None
) -> None:
    from evaldesk.services.results.exports import export_run
    from evaldesk.services.results.runs import find_run

    workspace = open_workspace(context, location)
    found = find_run(workspace, name)
    export_run(workspace, found.id, file)
    note(trn("Exported {n} case to {file}", "Exported {n} cases to {file}", found.total, file=file))
    if as_json:
        print_json({"file": str(file), "exported": found.total})


@app.command(help=tr("Compare run B with run A."))
def compare(
    context: typer.Context,
    a: Annotated[str, typer.Argument(help=tr("The baseline run."))],
    b: Annotated[str, typer.Argument(help=tr("The candidate run."))],
    on_regression: Annotated[
        bool, typer.Option("--fail-on-regression", help=tr("Exit with 1 if a case passed in A and does not in B."))
    ] = False,
    on_worse: Annotated[
        bool, typer.Option("--fail-on-worse", help=tr("Exit with 1 if B is worse by more than chance."))
    ] = False,
    files: Annotated[
        list[Path] | None,
        typer.Option("--export", metavar="FILE", help=tr("Also write it to a file, as `export` does.")),
    ] = None,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.presentation.comparison_wording import gate_failure_text, warning_texts
    from evaldesk.services.results.comparisons import compare_runs
    from evaldesk.services.results.exports import export_comparison
    from evaldesk.services.results.result_rows import comparison_record
    from evaldesk.services.results.runs import SHORT_ID_LENGTH, find_run

    workspace = open_workspace(context, location)
    comparison = compare_runs(workspace, find_run(workspace, a).id, find_run(workspace, b).id)
    for file in files or ():
        export_comparison(workspace, comparison.a.id, comparison.b.id, file)
    if as_json:
        print_json(comparison_record(comparison))
    else:
        _print_comparison(comparison)
    for warning in warning_texts(comparison):
        note(warning)
    if comparison.scored_differently:
        note(
            tr(
                "To score A like B: evaldesk rescore {a} --like {b}",
                a=comparison.a.uuid[:SHORT_ID_LENGTH],
                b=comparison.b.uuid[:SHORT_ID_LENGTH],
            )
        )
    if failure := comparison.gate_failure(on_regression=on_regression, on_worse=on_worse):
        note(gate_failure_text(comparison, failure))
        raise typer.Exit(GATE_FAILED)


def _print_comparison(comparison: RunComparison) -> None:
    from evaldesk.presentation.comparison_wording import change_title, conclusion_text, evidence_text
    from evaldesk.services.results.figure_tables import gap_table

    say(f"{conclusion_text(comparison)}\n{evidence_text(comparison.result)}\n")
    counts = comparison.result.change_counts
    rows = [(change_title(change), f"{count:,}") for change, count in counts.items() if count]
    print_table([tr("Change"), tr("Cases")], rows)
    say("")
    gaps = gap_table(comparison)
    print_table(gaps.headers, gaps.rows)


@app.command("import-run", help=tr("Import a test run that DeepEval saved."))
def import_(
    context: typer.Context,
    file: Path,
    lower_was_better: Annotated[
        bool | None,
        typer.Option(
            "--lower-was-better/--higher-was-better",
            help=tr("For bias, toxicity and the like, if the file does not show it."),
        ),
    ] = None,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.formats.deepeval_run import DirectionUnknown
    from evaldesk.presentation.run_wording import headline_text
    from evaldesk.services.results.deepeval_import import import_run
    from evaldesk.services.results.reports import report_record, run_report

    workspace = open_workspace(context, location)
    try:
        report = run_report(workspace, import_run(workspace, file, lower_was_better))
    except DirectionUnknown as error:
        raise InvalidInput(f"{error} " + tr("Add --lower-was-better or --higher-was-better.")) from None
    note(f"{report.run.name}: {headline_text(report.headline)} {report.run.message}".strip())
    if as_json:
        print_json(report_record(report))
