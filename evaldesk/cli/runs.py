"""`evaldesk run`, `resume` and `rescore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evaldesk.cli import GATE_FAILED, INCOMPLETE
from evaldesk.cli.options import AsJson, Location, RunName, Trust, open_workspace
from evaldesk.cli.output import note, print_json, print_table, say
from evaldesk.cli.watching import note_how_to_resume, watching
from evaldesk.domain.errors import Disconnected, InvalidInput
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.jobs import JobKind, JobStatus, PauseCause, SpendingCap
from evaldesk.domain.runs import MissingResults, Run
from evaldesk.presentation.grade_wording import graded_text
from evaldesk.presentation.wording import mean_text, pass_rate_text

if TYPE_CHECKING:
    from evaldesk.services.results.reports import RunReport
    from evaldesk.services.workspace import Workspace

app = typer.Typer()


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
    add_to: Annotated[
        str | None, typer.Option(metavar="EXPERIMENT", help=tr("Add the file's new variants to this experiment."))
    ] = None,
    trust: Trust = False,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.services.evaluation.eval_files import add_from_eval_file, run_eval_file
    from evaldesk.services.results.experiments import find_experiment

    workspace = open_workspace(context, location, trust)
    with watching() as observer:
        if add_to:
            job_id = add_from_eval_file(workspace, find_experiment(workspace, add_to).id, eval_file, observer)
        else:
            job_id = run_eval_file(workspace, eval_file, observer, use_cache=not no_cache)
    _conclude(workspace, job_id, min_pass_rate, as_json)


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
    from evaldesk.services.evaluation.caps import cap_on_resuming
    from evaldesk.services.evaluation.resumption import edits_since_start, resume_job
    from evaldesk.services.results.runs import find_job
    from evaldesk.services.workspace.jobs import get_job

    workspace = open_workspace(context, location, trust)
    named = find_job(workspace, name)
    # A variant goes on within its experiment, and under that one's cap.
    job = get_job(workspace, named.parent_id or named.id)
    if changes := edits_since_start(workspace, named.id):
        note(spec_changes_text(changes))
    given = parse(CapSpec, {"calls": cap_calls, "cost": cap_cost}, by_title=True)
    kept = SpendingCap() if no_cap else cap_on_resuming(workspace, job.id)
    if given.calls and job.pause_cause is PauseCause.COST_UNKNOWN:
        # The pause advised a cap on calls in place of the one on cost.
        kept = SpendingCap()
    cap = SpendingCap(given.calls or kept.calls, given.cost or kept.cost)
    if cap != job.cap:
        note(cap_text(cap) or tr("The run has no spending cap now."))
    with watching() as observer:
        resume_job(workspace, named.id, observer, retry_errors=retry_errors, missing=missing, cap=cap)
    _conclude(workspace, job.id, min_pass_rate, as_json)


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
    from evaldesk.services.evaluation.experiments import rescore_experiment
    from evaldesk.services.evaluation.lifecycle import rescore_run, scoring_of_run
    from evaldesk.services.evaluation.specs import spec_from_file
    from evaldesk.services.results.experiments import get_experiment
    from evaldesk.services.results.runs import find_job, find_run, rescored_name
    from evaldesk.services.workspace.consent import require_consent

    if eval_file and like:
        raise InvalidInput(tr("Give either an eval file or --like, not both."))
    workspace = open_workspace(context, location, trust)
    source = find_job(workspace, name)
    is_experiment = source.kind is JobKind.EXPERIMENT
    if eval_file:
        scoring = spec_from_file(workspace, eval_file, dataset="-")
    else:
        own_id = get_experiment(workspace, source.id).run_ids[0] if is_experiment else source.id
        scoring = scoring_of_run(workspace, find_run(workspace, like).id if like else own_id, rescored_name(source))
        require_consent(workspace, scoring.calling_sections(), is_stored=True)
    with watching() as observer:
        job_id = (rescore_experiment if is_experiment else rescore_run)(workspace, source.id, scoring, observer)
    _conclude(workspace, job_id, min_pass_rate, as_json)


def _conclude(workspace: Workspace, job_id: int, min_pass_rate: float | None, as_json: bool) -> None:
    """Prints how a job ended, and exits with the code for that."""
    from evaldesk.cli.rankings import conclude_experiment, conclude_pairwise
    from evaldesk.services.workspace.jobs import get_job

    try:
        match get_job(workspace, job_id).kind:
            case JobKind.RUN:
                _conclude_run(workspace, job_id, min_pass_rate, as_json)
            case JobKind.EXPERIMENT:
                conclude_experiment(workspace, job_id, min_pass_rate, as_json)
            case JobKind.PAIRWISE:
                conclude_pairwise(workspace, job_id, as_json)
    except Disconnected as error:
        note(str(error))
        if as_json:
            print_json({"status": JobStatus.INTERRUPTED, "message": str(error)})
        raise typer.Exit(INCOMPLETE) from None


def _conclude_run(workspace: Workspace, run_id: int, min_pass_rate: float | None, as_json: bool) -> None:
    from evaldesk.services.results.reports import report_record, run_report

    report = run_report(workspace, run_id)
    if as_json:
        print_json(report_record(report))
    else:
        _print_figures(report)
    _note_problems(report)
    if report.run.status is not JobStatus.COMPLETED:
        note_how_to_resume(report.run.job)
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
    if ended.grades.graded:
        say(graded_text(ended.grades))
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


def _note_low_pass_rate(ended: Run, min_pass_rate: float) -> None:
    note(tr("The pass rate {rate:.1%} is below {gate:.1%}.", rate=ended.pass_rate, gate=min_pass_rate))
    if ended.unsure:
        note(trn("{n} unsure case does not count as passed.", "{n} unsure cases do not count as passed.", ended.unsure))
