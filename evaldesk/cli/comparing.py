"""`evaldesk compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evaldesk.cli import GATE_FAILED
from evaldesk.cli.options import AsJson, Location, Trust, open_workspace
from evaldesk.cli.output import note, print_json, print_table, say
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr

if TYPE_CHECKING:
    from evaldesk.domain.pairwise import PairwiseResult
    from evaldesk.services.results.run_comparison import RunComparison
    from evaldesk.services.workspace import Workspace

app = typer.Typer()


@app.command(help=tr("Compare run B with run A, rank three runs or more, or show an experiment's leaderboard."))
def compare(
    context: typer.Context,
    names: Annotated[
        list[str], typer.Argument(metavar="A B [C...] | EXPERIMENT", help=tr("The baseline run comes first."))
    ],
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
    judge_file: Annotated[
        Path | None,
        typer.Option("--judge", metavar="EVAL.toml", help=tr("Have this file's judge compare the outputs in pairs.")),
    ] = None,
    trust: Trust = False,
    as_json: AsJson = False,
    location: Location = None,
) -> None:
    from evaldesk.cli.rankings import exit_if_unfinished
    from evaldesk.services.results.comparisons import compare_runs
    from evaldesk.services.results.runs import find_run

    if judge_file and len(names) != 2:
        raise InvalidInput(tr("--judge compares two runs. For more, give an experiment's eval file a [pairwise]."))
    workspace = open_workspace(context, location, trust)
    if len(names) == 2:
        a_id, b_id = (find_run(workspace, name).id for name in names)
        pairwise = _judge_in_pairs(workspace, a_id, b_id, judge_file) if judge_file else None
        comparison = compare_runs(workspace, a_id, b_id)
        _report_comparison(workspace, comparison, pairwise, files or (), as_json)
        if pairwise:
            exit_if_unfinished(pairwise.judging.job)
        passes = _passes_gates(comparison, on_regression=on_regression, on_worse=on_worse)
    else:
        baseline_id, *other_ids = _report_ranking(workspace, names, files or (), as_json)
        gated = [compare_runs(workspace, baseline_id, each) for each in other_ids] if on_regression or on_worse else []
        verdicts = [
            _passes_gates(each, on_regression=on_regression, on_worse=on_worse, is_named=True) for each in gated
        ]
        passes = all(verdicts)
    if not passes:
        raise typer.Exit(GATE_FAILED)


def _judge_in_pairs(workspace: Workspace, a_id: int, b_id: int, judge_file: Path) -> PairwiseResult:
    from evaldesk.cli.watching import watching
    from evaldesk.services.evaluation.pairwise_judging import judge_by_eval_file
    from evaldesk.services.results.pairwise import pairwise_result

    with watching() as observer:
        job_id = judge_by_eval_file(workspace, (a_id, b_id), judge_file, observer)
    return pairwise_result(workspace, job_id)


def _report_comparison(
    workspace: Workspace,
    comparison: RunComparison,
    pairwise: PairwiseResult | None,
    files: Sequence[Path],
    as_json: bool,
) -> None:
    from evaldesk.cli.rankings import note_pairwise_problems, print_pairwise
    from evaldesk.presentation.comparison_wording import warning_texts
    from evaldesk.services.results.exports import export_comparison
    from evaldesk.services.results.pairwise import pairwise_record
    from evaldesk.services.results.result_rows import comparison_record
    from evaldesk.services.results.runs import SHORT_ID_LENGTH

    for file in files:
        export_comparison(workspace, comparison.a.id, comparison.b.id, file)
    if as_json:
        print_json(comparison_record(comparison) | ({"pairwise": pairwise_record(pairwise)} if pairwise else {}))
    else:
        if pairwise:
            print_pairwise(pairwise)
            say("")
        _print_comparison(comparison)
    if pairwise:
        note_pairwise_problems(pairwise)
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


def _report_ranking(workspace: Workspace, names: Sequence[str], files: Sequence[Path], as_json: bool) -> Sequence[int]:
    """Ranks the named runs, or those of the one named experiment. Returns their ids."""
    from evaldesk.cli.rankings import print_ranking
    from evaldesk.services.results.experiments import find_experiment
    from evaldesk.services.results.grids import export_grid
    from evaldesk.services.results.leaderboards import rank_runs
    from evaldesk.services.results.runs import find_run

    experiment = find_experiment(workspace, names[0]) if len(names) == 1 else None
    run_ids = experiment.run_ids if experiment else [find_run(workspace, name).id for name in names]
    if len(set(run_ids)) < len(run_ids):
        raise InvalidInput(tr("A run is named twice."))
    ranking = rank_runs(workspace, run_ids, experiment)
    for file in files:
        export_grid(workspace, ranking, file)
    print_ranking(ranking, as_json, experiment.job if experiment else None)
    return run_ids


def _passes_gates(comparison: RunComparison, *, on_regression: bool, on_worse: bool, is_named: bool = False) -> bool:
    """Says why B fails, if it does. With `is_named`, that begins with B's name."""
    from evaldesk.presentation.comparison_wording import gate_failure_text

    failure = comparison.gate_failure(on_regression=on_regression, on_worse=on_worse)
    if failure:
        text = gate_failure_text(comparison, failure)
        note(f"{comparison.b.name}: {text}" if is_named else text)
    return failure is None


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
