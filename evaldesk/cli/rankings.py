"""How leaderboards and pairwise judging are printed."""

from typing import TYPE_CHECKING

import typer

from evaldesk.cli import GATE_FAILED, INCOMPLETE
from evaldesk.cli.output import note, print_json, print_table, say
from evaldesk.cli.watching import note_how_to_resume
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import Job, JobStatus
from evaldesk.domain.pairwise import PairwiseResult
from evaldesk.domain.rankings import Leaderboard
from evaldesk.presentation import ranking_wording
from evaldesk.presentation.observation_wording import common_error_text
from evaldesk.presentation.pairwise_wording import judge_conduct_text, pairwise_warning_texts, preference_text
from evaldesk.presentation.ranking_tables import pairwise_rows, standing_rows

if TYPE_CHECKING:
    from evaldesk.services.results.leaderboards import Ranking
    from evaldesk.services.workspace import Workspace


def conclude_experiment(workspace: Workspace, experiment_id: int, min_pass_rate: float | None, as_json: bool) -> None:
    """Prints how an experiment ended, and exits with the code for that. The gate is on its best variant."""
    from evaldesk.services.results.leaderboards import rank_experiment
    from evaldesk.services.workspace.jobs import get_job

    job = get_job(workspace, experiment_id)
    ranking = rank_experiment(workspace, experiment_id)
    print_ranking(ranking, as_json, job)
    exit_if_unfinished(job)
    best = ranking.board.standings[0]
    if min_pass_rate is not None and best.pass_rate < min_pass_rate:
        note(tr("The pass rate {rate:.1%} is below {gate:.1%}.", rate=best.pass_rate, gate=min_pass_rate))
        raise typer.Exit(GATE_FAILED)


def print_ranking(ranking: Ranking, as_json: bool, experiment: Job | None = None) -> None:
    from evaldesk.services.results.leaderboards import ranking_record

    board = ranking.board
    if as_json:
        about = _experiment_record(experiment) if experiment else {}
        print_json(about | ranking_record(ranking))
    else:
        _print_board(board)
    for text in (*ranking_wording.dropped_texts(board), *ranking_wording.warning_texts(board)):
        note(text)
    for report in ranking.reports:
        for error in report.errors[:1]:
            note(f"{report.run.name}: {common_error_text(error.message, error.cases)}")


def _experiment_record(job: Job) -> dict[str, object]:
    return {
        "id": job.uuid,
        "name": job.name,
        "status": job.status,
        "message": job.message,
        "calls": job.spend.calls,
        "cost": job.spend.whole_cost,
    }


def _print_board(board: Leaderboard) -> None:
    say("\n".join(filter(None, [ranking_wording.advice_text(board), ranking_wording.second_finding_text(board)])))
    say("")
    print_table(*standing_rows(board))
    if board.pairwise:
        say("")
        print_table(*pairwise_rows(board.pairwise))


def conclude_pairwise(workspace: Workspace, job_id: int, as_json: bool) -> None:
    from evaldesk.services.results.pairwise import pairwise_record, pairwise_result

    result = pairwise_result(workspace, job_id)
    if as_json:
        print_json({"pairwise": pairwise_record(result)})
    else:
        print_pairwise(result)
    note_pairwise_problems(result)
    exit_if_unfinished(result.judging.job)


def print_pairwise(result: PairwiseResult) -> None:
    say(f"{preference_text(result)}\n{judge_conduct_text(result.counts)}\n")
    print_table(*pairwise_rows([result]))


def note_pairwise_problems(result: PairwiseResult) -> None:
    for warning in pairwise_warning_texts(result.counts):
        note(warning)


def exit_if_unfinished(job: Job) -> None:
    if job.status is JobStatus.COMPLETED:
        return
    if job.message:
        note(job.message)
    note_how_to_resume(job)
    raise typer.Exit(INCOMPLETE)
