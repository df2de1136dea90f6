"""`evaldesk run`, `resume`, `runs`, `export` and `compare`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evaldesk.cli import GATE_FAILED, INCOMPLETE
from evaldesk.cli.datasets import describe_import
from evaldesk.cli.options import AsJson, Location, open_workspace
from evaldesk.cli.output import note, print_json, print_table, say
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.runs import Run, RunStatus

if TYPE_CHECKING:
    from evaldesk.services.evaluating import Observer
    from evaldesk.services.workspace import Workspace

app = typer.Typer()

RunName = Annotated[str, typer.Argument(metavar="RUN", help="An id, or a name for its latest run.")]
MinPassRate = Annotated[float | None, typer.Option(help="Exit with 1 below this pass rate, from 0 to 1.")]


@app.command()
def run(
    context: typer.Context,
    eval_file: Path,
    min_pass_rate: MinPassRate = None,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    """Run an eval file. Ctrl-C pauses the run."""
    from evaldesk.services.evaluating import run_eval_file

    _check_rate(min_pass_rate)
    workspace = open_workspace(context, location)
    with _watching() as observer:
        run_id = run_eval_file(workspace, eval_file, observer)
    _conclude(workspace, run_id, min_pass_rate, as_json)


@app.command()
def resume(
    context: typer.Context,
    name: RunName,
    min_pass_rate: MinPassRate = None,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    """Evaluate the cases that a run has not finished."""
    from evaldesk.services.evaluating import resume_run
    from evaldesk.services.runs import find_run

    _check_rate(min_pass_rate)
    workspace = open_workspace(context, location)
    run_id = find_run(workspace, name).id
    with _watching() as observer:
        resume_run(workspace, run_id, observer)
    _conclude(workspace, run_id, min_pass_rate, as_json)


@app.command()
def runs(context: typer.Context, as_json: AsJson = False, location: Location = None) -> None:
    """List the runs, newest first."""
    from evaldesk.services.runs import SHORT_ID_LENGTH, list_runs, report_record, run_report

    workspace = open_workspace(context, location)
    found = list_runs(workspace)
    if as_json:
        print_json([report_record(run_report(workspace, run.id)) for run in found])
    else:
        print_table(
            [tr("Id"), tr("Name"), tr("Dataset"), tr("Status"), tr("Passed")],
            [
                (r.uuid[:SHORT_ID_LENGTH], r.name, r.dataset_name, r.status, f"{r.passed:,} / {r.total:,}")
                for r in found
            ],
        )


@app.command()
def export(
    context: typer.Context, name: RunName, file: Path, as_json: AsJson = False, location: Location = None
) -> None:
    """Write a run's cases, outputs and scores to a .json file."""
    from evaldesk.services.runs import export_run, find_run

    workspace = open_workspace(context, location)
    found = find_run(workspace, name)
    export_run(workspace, found.id, file)
    note(trn("Exported {n} case to {file}", "Exported {n} cases to {file}", found.total, file=file))
    if as_json:
        print_json({"file": str(file), "exported": found.total})


@app.command()
def compare(
    context: typer.Context,
    a: Annotated[str, typer.Argument(help="The baseline run.")],
    b: Annotated[str, typer.Argument(help="The candidate run.")],
    fail_on_regression: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit with 1 if a case passed in A and does not in B.")
    ] = False,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    """Compare run B with run A."""
    from evaldesk.analysis.comparison import Change
    from evaldesk.services.comparing import compare_runs, comparison_record
    from evaldesk.services.runs import find_run

    workspace = open_workspace(context, location)
    comparison = compare_runs(workspace, find_run(workspace, a).id, find_run(workspace, b).id)
    result = comparison.result
    if as_json:
        print_json(comparison_record(comparison))
    else:
        say(comparison.headline)
        say(comparison.evidence)
        say(tr("{worse:,} pass → fail, {better:,} fail → pass.", worse=result.pass_to_fail, better=result.fail_to_pass))
        print_table([tr("Change"), tr("Cases")], [(c.label, f"{result.count(c):,}") for c in Change if result.count(c)])
    for warning in comparison.warnings:
        note(warning)
    if fail_on_regression and (result.lost_passes or not result.matched or not comparison.is_finished):
        if result.lost_passes:
            note(
                trn(
                    "{n} case passed in A and does not in B.",
                    "{n} cases passed in A and do not in B.",
                    result.lost_passes,
                )
            )
        elif not result.matched:
            note(comparison.headline)
        raise typer.Exit(GATE_FAILED)


def _check_rate(rate: float | None) -> None:
    if rate is not None and not 0 <= rate <= 1:
        raise InvalidInput(tr("--min-pass-rate is a share from 0 to 1, such as 0.9."))


@contextmanager
def _watching() -> Iterator["Observer"]:
    """Shows a progress bar when a person is looking."""
    from evaldesk.services.evaluating import Observer

    def broke(error: Exception) -> None:
        note(str(error))

    if not sys.stderr.isatty():
        yield Observer(imported=describe_import, broke=broke)
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    bar = Progress(
        BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), console=Console(stderr=True), transient=True
    )
    task = bar.add_task("")
    with ExitStack() as stack:

        def started(run: Run) -> None:
            stack.enter_context(bar).reset(task, total=run.total, completed=run.done)

        yield Observer(describe_import, started, lambda count: bar.advance(task, count), broke)


def _conclude(workspace: "Workspace", run_id: int, min_pass_rate: float | None, as_json: bool) -> None:
    from evaldesk.services.runs import SHORT_ID_LENGTH, report_record, run_report

    report = run_report(workspace, run_id)
    ended = report.run
    if as_json:
        print_json(report_record(report))
    else:
        counts = {
            key: getattr(ended, key)
            for key in ("name", "passed", "total", "pass_rate", "failed", "errored", "unscored")
        }
        say(
            tr(
                "{name}: {passed:,} of {total:,} passed ({pass_rate:.1%}); "
                "{failed:,} failed, {errored:,} errored, {unscored:,} unscored.",
                **counts,
            )
        )
        print_table(
            [tr("Metric"), tr("Mean"), tr("Scored"), tr("Errors"), tr("Not applicable")],
            [
                (m.name, "–" if m.mean is None else f"{m.mean:.3f}", m.scored, m.errors, m.not_applicable)
                for m in report.metrics
            ],
        )
    if report.commonest_error:
        message, count = report.commonest_error
        note(trn("{n} case erred with: {error}", "{n} cases erred with: {error}", count, error=message))
    if ended.status is not RunStatus.COMPLETED:
        if ended.message:
            note(ended.message)
        note(
            tr(
                "The run did not complete: {done:,} of {total:,} cases are saved. Continue with: evaldesk resume {id}",
                done=ended.done,
                total=ended.total,
                id=ended.uuid[:SHORT_ID_LENGTH],
            )
        )
        raise typer.Exit(INCOMPLETE)
    if min_pass_rate is not None and ended.pass_rate < min_pass_rate:
        note(tr("The pass rate {rate:.1%} is below {gate:.1%}.", rate=ended.pass_rate, gate=min_pass_rate))
        raise typer.Exit(GATE_FAILED)
