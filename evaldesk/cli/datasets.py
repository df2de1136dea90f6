"""The `evaldesk dataset` commands. Each imports its services itself, so that the program starts quickly."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evaldesk.cli.options import AsJson, Location, open_workspace
from evaldesk.cli.output import note, print_json, print_table, say
from evaldesk.domain.datasets import Dataset, Scope
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr, trn
from evaldesk.presentation.dataset_wording import check_summary, import_summary, transfer_summary

if TYPE_CHECKING:
    from evaldesk.services.datasets.dataset_check import FindingDetail
    from evaldesk.services.datasets.file_import import ImportReport

app = typer.Typer(help=tr("Import, export, check and manage datasets."), no_args_is_help=True)


@app.command("import", help=tr("Import a CSV, TSV, XLSX, JSON or JSONL file."))
def import_(
    context: typer.Context,
    file: Path,
    name: Annotated[str, typer.Option(help=tr("The dataset's name."))],
    map_: Annotated[
        list[str] | None, typer.Option("--map", metavar="FIELD=COLUMN", help=tr("Read a field from a column."))
    ] = None,
    no_header: Annotated[bool, typer.Option("--no-header", help=tr("Columns are numbered from 1."))] = False,
    encoding: Annotated[str | None, typer.Option(help=tr("Instead of the detected one, such as cp949."))] = None,
    sheet: Annotated[str | None, typer.Option(help=tr("The sheet of a workbook."))] = None,
    separator: Annotated[
        str | None,
        typer.Option("--answer-separator", metavar="TEXT", help=tr("What stands between several right answers.")),
    ] = None,
    skip_invalid: Annotated[bool, typer.Option("--skip-invalid", help=tr("Leave bad rows out."))] = False,
    append: Annotated[bool, typer.Option("--append", help=tr("Add to the existing dataset of that name."))] = False,
    scope: Scope = Scope.PERSONAL,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.formats.table import ReadOptions
    from evaldesk.services.datasets.catalog import DatasetDetails, find_dataset
    from evaldesk.services.datasets.file_import import import_file

    options = ReadOptions(
        mapping=_parse_mapping(map_ or []),
        has_header=not no_header,
        encoding=encoding,
        sheet=sheet,
        answer_separator=separator,
    )
    workspace = open_workspace(context, location)
    target = find_dataset(workspace, name).id if append else DatasetDetails(name, scope=scope)
    report = import_file(workspace, file, target, options, skip_invalid)
    describe_import(report)
    if as_json:
        print_json(
            _record(report.dataset)
            | {
                "imported": report.imported,
                "skipped": [{"row": row.number, "reason": row.reason} for row in report.skipped],
                "encoding": report.layout.encoding,
                "mapping": report.layout.mapping,
            }
        )


@app.command(help=tr("Export to .csv, .tsv, .xlsx, .json or .jsonl."))
def export(context: typer.Context, name: str, file: Path, as_json: AsJson = False, location: Location = None) -> None:
    from evaldesk.services.datasets.cases import export_cases
    from evaldesk.services.datasets.catalog import find_dataset

    workspace = open_workspace(context, location)
    count = export_cases(workspace, find_dataset(workspace, name).id, file)
    note(trn("Exported {n} case to {file}", "Exported {n} cases to {file}", count, file=file))
    if as_json:
        print_json({"file": str(file), "exported": count})


@app.command("list", help=tr("List the datasets."))
def list_(
    context: typer.Context,
    trash: Annotated[bool, typer.Option("--trash", help=tr("List the trash instead."))] = False,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.services.datasets.catalog import list_datasets

    datasets = list_datasets(open_workspace(context, location), trashed=trash)
    if as_json:
        print_json([_record(dataset) for dataset in datasets])
    else:
        rows = [(dataset.name, f"{dataset.total_cases:,}", dataset.scope, dataset.creator) for dataset in datasets]
        print_table([tr("Name"), tr("Cases"), tr("Scope"), tr("Creator")], rows)


@app.command(
    help=tr("Look for personal data, secrets, duplicates and other problems. The flagged text is not printed.")
)
def check(context: typer.Context, name: str, as_json: AsJson = False, location: Location = None) -> None:
    from evaldesk.services.datasets.catalog import find_dataset
    from evaldesk.services.datasets.dataset_check import check_dataset, list_findings

    workspace = open_workspace(context, location)
    dataset = find_dataset(workspace, name)
    report = check_dataset(workspace, dataset.id)
    details = list_findings(workspace, dataset.id)
    if as_json:
        print_json(asdict(report) | {"findings": [_finding_record(detail) for detail in details]})
        return
    if details:
        print_table([tr("Finding"), "#", tr("Id"), tr("Field"), tr("Same as #")], map(_finding_row, details))
    say(trn("{n} finding.", "{n} findings.", len(details)) + " " + check_summary(report))


@app.command(help=tr("Move a dataset to the trash."))
def delete(context: typer.Context, name: str, as_json: AsJson = False, location: Location = None) -> None:
    from evaldesk.services.datasets.catalog import find_dataset, trash_dataset

    workspace = open_workspace(context, location)
    dataset = find_dataset(workspace, name)
    trash_dataset(workspace, dataset.id)
    _report(dataset, tr("Moved “{name}” to the trash.", name=dataset.name), as_json)


@app.command(help=tr("Bring a dataset back from the trash."))
def restore(context: typer.Context, name: str, as_json: AsJson = False, location: Location = None) -> None:
    from evaldesk.services.datasets.catalog import find_dataset, restore_dataset

    workspace = open_workspace(context, location)
    dataset = restore_dataset(workspace, find_dataset(workspace, name, trashed=True).id)
    _report(dataset, tr("Restored “{name}”.", name=dataset.name), as_json)


@app.command(help=tr("Delete a dataset in the trash for good, with its runs."))
def erase(
    context: typer.Context,
    name: str,
    yes: Annotated[bool, typer.Option("--yes", help=tr("Confirm: this cannot be undone."))] = False,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.services.datasets.catalog import find_dataset
    from evaldesk.services.datasets.erasure import erase_dataset

    workspace = open_workspace(context, location)
    dataset = find_dataset(workspace, name, trashed=True)
    if not yes:
        raise InvalidInput(tr("This deletes the dataset and its runs for good. Add --yes to confirm."))
    erase_dataset(workspace, dataset.id)
    _report(dataset, tr("Deleted “{name}” for good.", name=dataset.name), as_json)


@app.command(help=tr("Copy a dataset with its runs to another workspace, or bring the copy there up to date."))
def copy(
    context: typer.Context,
    name: str,
    target: Annotated[str, typer.Argument(metavar="WORKSPACE")],
    location: Location = None,
) -> None:
    from evaldesk.services.datasets.catalog import find_dataset
    from evaldesk.services.datasets.transfer import copy_dataset

    workspace = open_workspace(context, location)
    report = copy_dataset(workspace, find_dataset(workspace, name).id, target)
    note(transfer_summary(report))


@app.command("take-ownership", help=tr("Become the creator of a dataset that another account made."))
def take(context: typer.Context, name: str, as_json: AsJson = False, location: Location = None) -> None:
    from evaldesk.services.datasets.catalog import find_dataset, take_ownership

    workspace = open_workspace(context, location)
    dataset = take_ownership(workspace, find_dataset(workspace, name).id)
    _report(dataset, tr("“{name}” is now yours.", name=dataset.name), as_json)


def describe_import(report: ImportReport) -> None:
    """Tell on standard error how a file was read, which rows were skipped, and what was imported."""
    layout = report.layout
    if layout.encoding:
        sample = f": {layout.non_ascii_line}" if layout.non_ascii_line else "."
        note(tr("Read as {encoding}", encoding=layout.encoding) + sample)
    for line in layout.notes:
        note(line)
    note(", ".join(f"{field} = “{column}”" for field, column in layout.mapping.items()))
    for row in report.skipped:
        note(str(row))
    note(import_summary(report.dataset.name, report.imported, len(report.skipped)))


def _parse_mapping(entries: list[str]) -> dict[str, str]:
    mapping = {}
    for entry in entries:
        field, equals_sign, column = entry.partition("=")
        if not equals_sign:
            raise InvalidInput(tr("--map takes FIELD=COLUMN, such as input=Question."))
        mapping[field.strip()] = column
    return mapping


def _finding_row(detail: FindingDetail) -> tuple[object, ...]:
    finding = detail.finding
    same_as = "" if detail.other_case_order is None else detail.other_case_order
    return finding.kind.label, detail.case_order, finding.case_id, finding.field, same_as


def _finding_record(detail: FindingDetail) -> dict[str, Any]:
    """A finding as `--json` prints it. The excerpt is left out, since it may be sensitive."""
    finding = detail.finding
    record = {"kind": finding.kind, "case_id": finding.case_id, "case_order": detail.case_order, "field": finding.field}
    if detail.other_case_order is not None:
        record |= {"other_case_id": finding.other_case_id, "other_case_order": detail.other_case_order}
    return record


def _report(dataset: Dataset, message: str, as_json: bool) -> None:
    note(message)
    if as_json:
        print_json(_record(dataset))


def _record(dataset: Dataset) -> dict[str, Any]:
    """A dataset as `--json` prints it."""
    shown = ("name", "description", "creator", "scope", "allow_empty_reference", "total_cases")
    return {"id": dataset.uuid} | {key: getattr(dataset, key) for key in shown}
