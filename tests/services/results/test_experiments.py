import pytest
from openpyxl import load_workbook

from evaldesk.domain.errors import Forbidden
from evaldesk.presentation.ranking_wording import advice_text, warning_texts
from evaldesk.services.datasets import erasure
from evaldesk.services.datasets.catalog import trash_dataset
from evaldesk.services.datasets.transfer import copy_dataset
from evaldesk.services.evaluation.job_session import Observer
from evaldesk.services.evaluation.resumption import resume_job
from evaldesk.services.results.experiments import delete_experiment, list_experiments, rank_together
from evaldesk.services.results.grids import cases_holding, export_grid
from evaldesk.services.results.leaderboards import rank_experiment, rank_runs
from evaldesk.services.results.runs import list_runs
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.jobs import list_jobs
from tests.support.app_server import chat_reply
from tests.support.building import as_user, cases_of, dataset_with, evaluate, workspace_holds
from tests.support.experiments import answer_sheet, board_of, columns, experiment
from tests.support.judge import model_at

file_only = pytest.mark.database("file")
QUESTION = "What does the night ferry to Jeju cost?"


@pytest.fixture
def judged(workspace, server):
    """The ids of a shared dataset, and of an experiment on it whose judge quotes a phone number and the question."""
    server.answer = lambda request: chat_reply(f'{{"reason": "{QUESTION} Call 010-2345-6789.", "winner": "tie"}}')
    rows = [{"input": QUESTION, "custom.a": "x", "custom.b": "y"}, {"input": "q", "custom.a": "x", "custom.b": "x"}]
    dataset_id = dataset_with(workspace, rows, scope="workspace")
    return dataset_id, experiment(workspace, dataset_id, columns("a", "b"), judge=model_at(server), pairwise={})


def stored_run(workspace, name, signs, **spec):
    rows = [(f"q{n}", "yes", "yes" if sign == "1" else "no") for n, sign in enumerate(signs) if sign != "-"]
    return evaluate(workspace, dataset_with(workspace, rows[:: spec.pop("step", 1)], name), name=name, **spec).run.id


@file_only
def test_runs_on_different_datasets_are_ranked_by_question_on_the_cases_that_all_have(workspace):
    runs = [
        stored_run(workspace, "a", "0011"),
        stored_run(workspace, "b", "1110", step=-1),
        stored_run(workspace, "c", "100-"),
    ]
    ranking = rank_runs(workspace, runs)
    assert ranking.matrix.lowest.tolist() == [[0, 0, 1], [1, 1, 1], [1, 0, 0]]
    assert warning_texts(ranking.board) == ["1 case is left out, since some run lacks it or saw it differently."]


@file_only
def test_runs_that_were_scored_differently_get_no_winner(workspace):
    runs = [stored_run(workspace, "a", "0" * 30), stored_run(workspace, "b", "1" * 30, metrics=["contains"])]
    board = rank_runs(workspace, runs).board
    assert ([standing.rank for standing in board.standings], board.variant_to_ship) == ([1, 1], None)
    assert "not scored alike" in advice_text(board)


@file_only
def test_word_overlap_earns_no_advice_to_ship(workspace):
    dataset_id = answer_sheet(workspace, a="0" * 30, b="1" * 30)
    board = board_of(workspace, experiment(workspace, dataset_id, columns("a", "b"), metrics=[{"kind": "token_f1"}]))
    assert (board.variant_to_ship, advice_text(board)[:43]) == (None, "“b” is closest to the references' wording, ")


def test_the_grid_is_searched_and_exported_with_the_best_variant_first(workspace, tmp_path):
    dataset_id = answer_sheet(workspace, **{"=a": "001", "b": "011"})
    ranking = rank_experiment(workspace, experiment(workspace, dataset_id, columns("=a", "b")))
    export_grid(workspace, ranking, tmp_path / "grid.xlsx", cases_holding(workspace, ranking, "SAYS B").nonzero()[0])
    assert list(load_workbook(tmp_path / "grid.xlsx").active.values) == [
        ("case_order", "input", "expected_output", "b", "b: status", "=a", "=a: status"),
        (0, "q0", "yes", "no, says b", "failed", "no, says =a", "failed"),
    ]


def test_deleting_an_experiment_takes_its_own_runs_and_spares_those_that_it_only_ranks(workspace, judged):
    others = [stored_run(workspace, name, "10") for name in "xy"]
    for experiment_id in (rank_together(workspace, others), judged[1]):
        delete_experiment(workspace, experiment_id)
    assert sorted(job.id for job in list_jobs(workspace)) == others


def test_a_purge_reaches_the_judges_reasons(workspace, judged):
    erasure.purge_history(workspace, judged[0], ["010-2345-6789"])
    assert not workspace_holds(workspace, "010-2345-6789")


def test_purging_a_case_erases_what_the_judge_said_of_it(workspace, judged):
    dataset_id, _ = judged
    erasure.delete_cases(workspace, dataset_id, [cases_of(workspace, dataset_id)[0].id], purge=True)
    assert not workspace_holds(workspace, "night ferry")


def test_erasing_the_dataset_takes_its_experiments(workspace, judged):
    trash_dataset(workspace, judged[0])
    erasure.erase_dataset(workspace, judged[0])
    assert (list_jobs(workspace), workspace_holds(workspace, "night ferry")) == ([], False)


def test_a_copy_has_the_experiment_and_its_pairwise_judging_once(workspace, judged, tmp_path):
    for _ in range(2):
        copy_dataset(workspace, judged[0], str(tmp_path / "copy.evaldesk"))
    other = Workspace(tmp_path / "copy.evaldesk")
    (copy,) = list_experiments(other)
    (result,) = board_of(other, copy.id).pairwise
    assert ({run.job.parent_id for run in list_runs(other)}, result.counts.ties) == ({copy.id}, 2)
    other.close()


@pytest.mark.database("server")
def test_a_teammate_reads_an_experiment_but_cannot_resume_it(workspace, judged):
    with as_user(workspace) as teammate:
        assert board_of(teammate, judged[1]).pairwise[0].counts.ties == 2
        with pytest.raises(Forbidden):
            resume_job(teammate, judged[1], Observer())


@pytest.mark.database("server")
def test_a_datasets_creator_purges_a_teammates_pairwise_judging(workspace, server, judged):
    with as_user(workspace) as teammate:
        experiment(teammate, judged[0], columns("a", "b"), judge=model_at(server), pairwise={})
    erasure.purge_history(workspace, judged[0], ["010-2345-6789"])
    assert not workspace_holds(workspace, "010-2345-6789")


@pytest.mark.database("server")
def test_an_experiment_on_a_personal_dataset_is_hidden_from_teammates(workspace, server):
    server.answer = lambda request: chat_reply('{"reason": "", "winner": "tie"}')
    experiment(workspace, answer_sheet(workspace, a="1", b="0"), columns("a", "b"), judge=model_at(server), pairwise={})
    with as_user(workspace) as teammate, teammate.database.reading() as connection:
        tables = "jobs", "variants", "pairwise", "judged_pairs"
        assert [connection.exec_driver_sql(f"SELECT count(*) FROM {name}").scalar() for name in tables] == [0] * 4


@file_only
def test_blank_cells_in_one_column_are_named_and_leave_the_ranks_and_gaps_standing(workspace):
    rows = [
        {"input": f"q{n}", "expected_output": "yes", "custom.a": "yes", "custom.b": ("", "yes", "no", "no")[n % 4]}
        for n in range(40)
    ]
    board = board_of(workspace, experiment(workspace, dataset_with(workspace, rows), columns("a", "b")))
    assert [(each.rank, each.pass_rate) for each in board.standings] == [(1, 1), (2, 0.25)]
    assert board.standings[1].gap.value == -0.75
    assert warning_texts(board) == ["“b” has no output or no score in 10 cases, which are no passes."]


@file_only
def test_nothing_is_shipped_if_nearly_nothing_passed(workspace):
    board = board_of(
        workspace, experiment(workspace, answer_sheet(workspace, a="0" * 99, b="0" * 99), columns("a", "b"))
    )
    assert advice_text(board).startswith("Nearly nothing passed in any variant.")
