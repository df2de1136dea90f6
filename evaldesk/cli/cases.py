"""The `evaldesk case` commands. Each imports its services itself, so that the program starts quickly."""

from typing import Annotated, Any

import typer

from evaldesk.cli.options import AsJson, Location, open_workspace
from evaldesk.cli.output import note, print_json, print_table
from evaldesk.domain.cases import Case
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.presentation.dataset_wording import purge_summary

app = typer.Typer(help=tr("List, add, edit and delete a dataset's cases."), no_args_is_help=True)

CaseId = Annotated[str, typer.Argument(metavar="ID")]
Reference = Annotated[str | None, typer.Option(help=tr("The reference answer."))]


@app.command("list", help=tr("List the cases in order."))
def list_(context: typer.Context, dataset: str, as_json: AsJson = False, location: Location = None) -> None:
    from evaldesk.services.datasets.cases import list_cases
    from evaldesk.services.datasets.catalog import find_dataset

    workspace = open_workspace(context, location)
    found, cases = list_cases(workspace, find_dataset(workspace, dataset).id)
    if as_json:
        records = [_record(case) for case in cases]
        print_json({"total": len(cases), "total_cases": found.total_cases, "cases": records})
    else:
        rows = [(case.case_order, case.id, case.content.input, case.content.expected_output) for case in cases]
        print_table(["#", tr("Id"), tr("Question"), tr("Reference answer")], rows)


@app.command(help=tr("Add a case after the last one."))
def add(
    context: typer.Context,
    dataset: str,
    question: Annotated[str, typer.Option("--input", help=tr("The question."))],
    expected_output: Reference = None,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.services.datasets.cases import get_case
    from evaldesk.services.datasets.catalog import find_dataset
    from evaldesk.services.datasets.edits import add_case

    workspace = open_workspace(context, location)
    dataset_id = find_dataset(workspace, dataset).id
    (case_id,) = add_case(workspace, dataset_id, {"input": question, "expected_output": expected_output}).case_ids
    note(tr("Added the case with the id {id}.", id=case_id))
    if as_json:
        print_json(_record(get_case(workspace, dataset_id, case_id)))


@app.command(help=tr("Change the fields given, and no others."))
def edit(
    context: typer.Context,
    dataset: str,
    case_id: CaseId,
    question: Annotated[str | None, typer.Option("--input", help=tr("The question."))] = None,
    expected_output: Reference = None,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.services.datasets.cases import get_case, parse_case_id
    from evaldesk.services.datasets.catalog import find_dataset
    from evaldesk.services.datasets.edits import edit_case

    workspace = open_workspace(context, location)
    dataset_id = find_dataset(workspace, dataset).id
    parsed_id = parse_case_id(case_id)
    given = {"input": question, "expected_output": expected_output}
    changes = {key: text for key, text in given.items() if text is not None}
    saved = edit_case(workspace, dataset_id, parsed_id, changes)
    note(tr("Saved the case.") if saved.case_ids else tr("The case is unchanged."))
    if as_json:
        print_json(_record(get_case(workspace, dataset_id, parsed_id)))


@app.command(help=tr("Delete a case for good."))
def delete(
    context: typer.Context,
    dataset: str,
    case_id: CaseId,
    yes: Annotated[bool, typer.Option("--yes", help=tr("Confirm: this cannot be undone."))] = False,
    purge: Annotated[bool, typer.Option("--purge", help=tr("Also erase the case's text from past runs."))] = False,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.services.datasets.cases import get_case, parse_case_id, runs_keeping
    from evaldesk.services.datasets.catalog import find_dataset
    from evaldesk.services.datasets.erasure import delete_cases

    workspace = open_workspace(context, location)
    dataset_id = find_dataset(workspace, dataset).id
    case = get_case(workspace, dataset_id, parse_case_id(case_id))
    if not yes:
        raise InvalidInput(
            tr("Deleting a case is permanent. Add --yes to confirm; `dataset export` saves a copy first.")
        )
    report = delete_cases(workspace, dataset_id, [case.id], purge)
    note(tr("Deleted the case."))
    if report:
        note(purge_summary(report))
    elif runs := runs_keeping(workspace, dataset_id, [case.id]):
        note(tr("These runs keep a copy: {runs}.", runs=", ".join(runs)))
    if as_json:
        print_json({"id": case.id, "deleted": True})


def _record(case: Case) -> dict[str, Any]:
    """A case as `--json` prints it."""
    return {"id": case.id, "case_order": case.case_order, **case.content._asdict()}
