"""`evaldesk grade`."""

from pathlib import Path
from typing import Annotated

import typer

from evaldesk.cli.options import AsJson, Location, RunName, open_workspace
from evaldesk.cli.output import note, print_json
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr, trn

app = typer.Typer(help=tr("Send a run's outputs out to be graded, and take the grades in."), no_args_is_help=True)
_MOST_LISTED_ROWS = 20


@app.command(help=tr("Write a sheet for someone to fill in: .xlsx with a drop-down, .csv or .tsv."))
def export(
    context: typer.Context, name: RunName, file: Path, as_json: AsJson = False, location: Location = None
) -> None:
    from evaldesk.services.results.grade_sheets import export_sheet
    from evaldesk.services.results.runs import find_run

    workspace = open_workspace(context, location)
    count = export_sheet(workspace, find_run(workspace, name).id, file)
    note(trn("Exported {n} case to {file}", "Exported {n} cases to {file}", count, file=file))
    if as_json:
        print_json({"file": str(file), "exported": count})


@app.command("import", help=tr("Take a filled sheet's verdicts as your grades."))
def import_(
    context: typer.Context,
    name: RunName,
    file: Path,
    dry_run: Annotated[bool, typer.Option("--dry-run", help=tr("Only say what would change."))] = False,
    skip_invalid: Annotated[bool, typer.Option("--skip-invalid", help=tr("Leave bad rows out."))] = False,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.presentation.grade_wording import sheet_text
    from evaldesk.services.results.grade_sheets import preview_sheet
    from evaldesk.services.results.grades import give_grades
    from evaldesk.services.results.runs import find_run

    workspace = open_workspace(context, location)
    run = find_run(workspace, name)
    preview = preview_sheet(workspace, run.id, file)
    problems = [str(row) for row in preview.bad_rows[:_MOST_LISTED_ROWS]]
    if problems and not skip_invalid:
        raise InvalidInput("\n".join([tr("Nothing was imported. Mend these rows, or add --skip-invalid."), *problems]))
    if not dry_run:
        give_grades(workspace, run.id, preview.changes)
    for problem in problems:
        note(problem)
    note(sheet_text(len(preview.grades), preview.unchanged, preview.blank))
    if as_json:
        counts = {"unchanged": preview.unchanged, "blank": preview.blank, "skipped": len(preview.bad_rows)}
        print_json({"graded": len(preview.grades)} | counts)


@app.command(help=tr("Make grades of your labels from Evaldesk 0.1.0, in all runs of this run's dataset."))
def apply(context: typer.Context, name: RunName, as_json: AsJson = False, location: Location = None) -> None:
    from evaldesk.services.results.grades import apply_earlier_labels
    from evaldesk.services.results.runs import find_run

    workspace = open_workspace(context, location)
    count = apply_earlier_labels(workspace, find_run(workspace, name).dataset_id)
    note(trn("Applied {n} label.", "Applied {n} labels.", count))
    if as_json:
        print_json({"applied": count})
