"""`evaldesk run`, `resume` and `rescore`."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evaldesk.cli import GATE_FAILED, INCOMPLETE
from evaldesk.cli.datasets import describe_import
from evaldesk.cli.options import AsJson, Location, RunName, Trust, open_workspace
from evaldesk.cli.output import note, plain, print_json, print_table, say
from evaldesk.domain.errors import Disconnected, InvalidInput
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.jobs import Job, JobStatus, PauseCause, SpendingCap
from evaldesk.domain.runs import MissingResults, Run
from evaldesk.presentation.job_wording import spend_text
from evaldesk.presentation.wording import mean_text, pass_rate_text

if TYPE_CHECKING:
    from evaldesk.services.evaluation.job_session import Observer
    from evaldesk.services.results.reports import RunReport
    from evaldesk.services.workspace import Workspace

app = typer.Typer()
_QUIET_SECONDS = 30


def _checked_rate(rate: float | None) -> float | None:
    if rate is not None and not 0 <= rate <= 1:
        raise InvalidInput(tr("--min-pass-rate is a share from 0 to 1, such as 0.9."))
    return rate


MinPassRate = Annotated[
    float | None, typer.Option(help=tr("Exit with 1 below this pass rate, from 0 to 1."), callback=_checked_rate)
]


@app.command(help=tr("Run an eval file. Ctrl-C pauses the run."))
def run(
    context: typer.Context,
    eval_file: Path,
    min_pass_rate: MinPassRate = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help=tr("Ask the judge again for every verdict."))] = False,
    trust: Trust = False,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.services.evaluation.lifecycle import run_eval_file

    workspace = open_workspace(context, location, trust)
    with _watching() as observer:
        run_id = run_eval_file(workspace, eval_file, observer, use_cache=not no_cache)
    _conclude(workspace, run_id, min_pass_rate, as_json)


@app.command(help=tr("Evaluate the cases that a run has not finished."))
def resume(
    context: typer.Context,
    name: RunName,
    retry_errors: Annotated[bool, typer.Option("--retry-errors", help=tr("Also try the errored cases again."))] = False,
    missing: Annotated[
        MissingResults, typer.Option(help=tr("What to do about results that an async agent owes."))
    ] = MissingResults.WAIT,
    cap_calls: Annotated[int | None, typer.Option(help=tr("Go on until the run has made this many calls."))] = None,
    cap_cost: Annotated[float | None, typer.Option(help=tr("Go on until the run has cost this much."))] = None,
    no_cap: Annotated[bool, typer.Option("--no-cap", help=tr("Drop the run's spending cap."))] = False,
    min_pass_rate: MinPassRate = None,
    trust: Trust = False,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.domain.spec.eval_spec import CapSpec
    from evaldesk.domain.spec.sections import parse
    from evaldesk.presentation.job_wording import cap_text
    from evaldesk.presentation.setup_wording import spec_changes_text
    from evaldesk.services.evaluation.lifecycle import cap_on_resuming, resume_run
    from evaldesk.services.evaluation.spec_changes import changes_since_start
    from evaldesk.services.results.runs import find_run

    workspace = open_workspace(context, location, trust)
    job = find_run(workspace, name).job
    run_id = job.id
    if changes := changes_since_start(workspace, run_id):
        note(spec_changes_text(changes))
    given = parse(CapSpec, {"calls": cap_calls, "cost": cap_cost}, by_title=True)
    kept = SpendingCap() if no_cap else cap_on_resuming(workspace, run_id)
    if given.calls and job.pause_cause is PauseCause.COST_UNKNOWN:
        # The pause advised a cap on calls in place of the one on cost.
        kept = SpendingCap()
    cap = SpendingCap(given.calls or kept.calls, given.cost or kept.cost)
    if cap != job.cap:
        note(cap_text(cap) or tr("The run has no spending cap now."))
    with _watching() as observer:
        resume_run(workspace, run_id, observer, retry_errors=retry_errors, missing=missing, cap=cap)
    _conclude(workspace, run_id, min_pass_rate, as_json)


@app.command(help=tr("Score a run's outputs as a new run: by an eval file, like another run, or as it was scored."))
def rescore(
    context: typer.Context,
    name: RunName,
    eval_file: Annotated[Path | None, typer.Argument(help=tr("Gives the name, the metrics and the judge."))] = None,
    like: Annotated[str | None, typer.Option(metavar="RUN", help=tr("Take this run's metrics and judge."))] = None,
    min_pass_rate: MinPassRate = None,
    trust: Trust = False,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.services.evaluation.lifecycle import rescore_run, scoring_of_run
    from evaldesk.services.evaluation.specs import spec_from_file
    from evaldesk.services.results.runs import find_run, rescored_name
    from evaldesk.services.workspace.consent import require_consent

    if eval_file and like:
        raise InvalidInput(tr("Give either an eval file or --like, not both."))
    workspace = open_workspace(context, location, trust)
    source = find_run(workspace, name)
    if eval_file:
        scoring = spec_from_file(workspace, eval_file, dataset=source.dataset_name)
    else:
        scoring = scoring_of_run(workspace, find_run(workspace, like or name).id, rescored_name(source))
        require_consent(workspace, scoring.calling_sections(), is_stored=True)
    with _watching() as observer:
        run_id = rescore_run(workspace, source.id, scoring, observer)
    _conclude(workspace, run_id, min_pass_rate, as_json)


@contextmanager
def _watching() -> Iterator[Observer]:
    """Shows a progress bar when a person is looking."""
    from evaldesk.services.evaluation.job_session import Observer

    if not sys.stderr.isatty():
        last_told = -inf

        def saved(count: int, reason: str) -> None:
            nonlocal last_told
            if reason and time.monotonic() - last_told > _QUIET_SECONDS:
                last_told = time.monotonic()
                note(reason)

        yield Observer(imported=describe_import, saved=saved, told=note)
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    task = bar.add_task("")
    with ExitStack() as stack:

        def started(job: Job) -> None:
            stack.enter_context(bar).reset(task, total=job.total, completed=job.done)

        yield Observer(
            describe_import,
            started,
            lambda count, reason: bar.update(task, advance=count, description=plain(reason)),
            note,
        )


def _conclude(workspace: Workspace, run_id: int, min_pass_rate: float | None, as_json: bool) -> None:
    """Prints how a run ended, and exits with the code for that."""
    from evaldesk.services.results.reports import report_record, run_report

    try:
        report = run_report(workspace, run_id)
    except Disconnected as error:
        note(str(error))
        if as_json:
            print_json({"status": JobStatus.INTERRUPTED, "message": str(error)})
        raise typer.Exit(INCOMPLETE) from None
    if as_json:
        print_json(report_record(report))
    else:
        _print_figures(report)
    _note_problems(report)
    if report.run.status is not JobStatus.COMPLETED:
        _note_how_to_resume(report.run)
        raise typer.Exit(INCOMPLETE)
    if min_pass_rate is not None and report.run.pass_rate < min_pass_rate:
        _note_low_pass_rate(report.run, min_pass_rate)
        raise typer.Exit(GATE_FAILED)


def _print_figures(report: RunReport) -> None:
    ended = report.run
    say(
        tr(
            "{name}: {passed:,} of {total:,} passed ({rate}); "
            "{failed:,} failed, {unsure:,} unsure, {errored:,} errored, {unscored:,} unscored.",
            name=ended.name,
            passed=ended.passed,
            total=ended.total,
            rate=pass_rate_text(ended) if ended.has_pass_rate else tr("no pass rate"),
            failed=ended.failed,
            unsure=ended.unsure,
            errored=ended.errored,
            unscored=ended.unscored,
        )
    )
    if ended.repeats > 1:
        say(tr("A case passes if every repeat does. The rate counts each repeat."))
    rows = [
        (metric.name, mean_text(metric.mean), metric.scored, metric.unsure, metric.errors, metric.not_applicable)
        for metric in report.metrics
    ]
    print_table([tr("Metric"), tr("Mean"), tr("Scored"), tr("Unsure"), tr("Errors"), tr("Not applicable")], rows)


def _note_problems(report: RunReport) -> None:
    from evaldesk.presentation.observation_wording import common_error_text, observation_text
    from evaldesk.presentation.run_wording import outdated_text, unmeasured_text
    from evaldesk.services.results.observations import extreme_rate

    for error in report.errors:
        note(common_error_text(error.message, error.cases))
    if report.unmeasured_metrics:
        note(unmeasured_text(report.unmeasured_metrics))
    if rate := extreme_rate(report):
        note(observation_text(rate).text)
    if report.outdated_metrics:
        note(outdated_text(report.outdated_metrics))
    if report.run.message:
        note(report.run.message)


def _note_how_to_resume(ended: Run) -> None:
    from evaldesk.services.results.runs import SHORT_ID_LENGTH

    note(
        tr(
            "The run did not complete: {done:,} of {total:,} cases are saved. Continue with: evaldesk resume {id}",
            done=ended.done,
            total=ended.total,
            id=ended.uuid[:SHORT_ID_LENGTH],
        )
    )
    if ended.job.is_held_by_cap:
        note(spend_text(ended.job) + " " + tr("Add --cap-calls, --cap-cost or --no-cap to that command."))


def _note_low_pass_rate(ended: Run, min_pass_rate: float) -> None:
    note(tr("The pass rate {rate:.1%} is below {gate:.1%}.", rate=ended.pass_rate, gate=min_pass_rate))
    if ended.unsure:
        note(trn("{n} unsure case does not count as passed.", "{n} unsure cases do not count as passed.", ended.unsure))
