"""`evaldesk runs`, `experiments`, `export` and `import-run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evaldesk.cli.options import AsJson, Location, RunName, open_workspace
from evaldesk.cli.output import note, print_json, print_table
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.jobs import JobKind

if TYPE_CHECKING:
    pass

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


@app.command(help=tr("List the experiments, newest first."))
def experiments(context: typer.Context, as_json: AsJson = False, location: Location = None) -> None:
    from evaldesk.services.results.experiments import list_experiments
    from evaldesk.services.results.runs import SHORT_ID_LENGTH, list_runs

    workspace = open_workspace(context, location)
    names = {run.id: run.name for run in list_runs(workspace)}
    found = [(each.job, [names.get(run_id, "") for run_id in each.run_ids]) for each in list_experiments(workspace)]
    if as_json:
        print_json([{"id": job.uuid, "name": job.name, "status": job.status, "variants": of} for job, of in found])
        return
    rows = [(job.uuid[:SHORT_ID_LENGTH], job.name, job.status, ", ".join(of), job.creator) for job, of in found]
    print_table([tr("Id"), tr("Name"), tr("Status"), tr("Variants"), tr("Creator")], rows)


@app.command(help=tr("Write a run's results to .json, .csv or .xlsx, a report to .html or .md, or JUnit to .xml."))
def export(
    context: typer.Context, name: RunName, file: Path, as_json: AsJson = False, location: Location = None
) -> None:
    from evaldesk.services.results.exports import export_run
    from evaldesk.services.results.runs import find_job, find_run

    workspace = open_workspace(context, location)
    job = find_job(workspace, name)
    if job.kind is JobKind.EXPERIMENT:
        from evaldesk.services.results.grids import export_grid
        from evaldesk.services.results.leaderboards import rank_experiment

        ranking = rank_experiment(workspace, job.id)
        export_grid(workspace, ranking, file)
        count = ranking.board.cases
    else:
        found = find_run(workspace, name)
        export_run(workspace, found.id, file)
        count = found.total
    note(trn("Exported {n} case to {file}", "Exported {n} cases to {file}", count, file=file))
    if as_json:
        print_json({"file": str(file), "exported": count})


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
