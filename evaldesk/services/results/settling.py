"""The unsure outputs that keep a comparison or a ranking open, for a person to grade."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evaldesk.analysis.result_matrix import NO_HASH
from evaldesk.domain.comparisons import ConclusionCause
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.rankings import AdviceCause
from evaldesk.presentation.comparison_wording import conclusion_text
from evaldesk.presentation.ranking_wording import advice_text
from evaldesk.services.results.comparisons import compare_runs
from evaldesk.services.results.leaderboards import rank_experiment
from evaldesk.services.results.reviews import shuffled
from evaldesk.services.results.run_comparison import RunComparison
from evaldesk.services.workspace import Workspace
from evaldesk.store import figures

# These are what more grades may change. The others need re-scoring, or cases in common.
_CAUSES_THAT_GRADES_LIFT = (
    ConclusionCause.UNSURE_CASES,
    ConclusionCause.MISSING_VERDICTS,
    ConclusionCause.TOO_FEW_FOR_GAP,
    ConclusionCause.TOO_FEW_FOR_EQUIVALENCE,
)


class OpenOutput(NamedTuple):
    run_id: int
    case_id: int


class OpenQuestion(NamedTuple):
    """Where a comparison stands, and the outputs whose grade could change that. Without any, it is settled."""

    headline: str
    outputs: list[OpenOutput]


def can_be_settled(comparison: RunComparison) -> bool:
    result = comparison.result
    cause = comparison.cause
    is_open = cause is ConclusionCause.UNSURE_CASES or (result.could_be_settled and cause in _CAUSES_THAT_GRADES_LIFT)
    return is_open and len(result.open_in_a) + len(result.open_in_b) > 0


def open_in_comparison(
    workspace: Workspace, a_id: int, b_id: int, progress: Progress = ignore_progress
) -> OpenQuestion:
    comparison = compare_runs(workspace, a_id, b_id, progress)
    result = comparison.result
    by_run = {a_id: result.open_in_a.tolist(), b_id: result.open_in_b.tolist()} if can_be_settled(comparison) else {}
    return OpenQuestion(conclusion_text(comparison), _in_random_order(by_run))


def open_in_experiment(workspace: Workspace, experiment_id: int, progress: Progress = ignore_progress) -> OpenQuestion:
    board, matrix, _ = rank_experiment(workspace, experiment_id, progress)
    lines = list(board.advice.variants) if board.advice.cause is AdviceCause.UNSURE_CASES else []
    hashes = matrix.unsure_hashes[lines]
    # An output that all the best have in common cannot tell them apart.
    is_shared = (hashes != NO_HASH).all(axis=0) & (hashes == hashes[:1]).all(axis=0)
    by_run = {}
    with workspace.database.reading() as connection:
        for line in lines:
            run_id = board.runs[line].id
            unsure = matrix.case_ids[line][matrix.has(line, Verdict.UNSURE) & ~is_shared]
            by_run[run_id] = np.setdiff1d(unsure, list(figures.graded_case_ids(connection, run_id))).tolist()
    return OpenQuestion(advice_text(board), _in_random_order(by_run))


def _in_random_order(case_ids_by_run: Mapping[int, Sequence[int]]) -> list[OpenOutput]:
    """A case's outputs follow each other, so that its question is read once. Whose comes first varies."""
    outputs = [OpenOutput(run_id, case_id) for run_id, case_ids in case_ids_by_run.items() for case_id in case_ids]
    place = {case_id: position for position, case_id in enumerate(shuffled(list({each.case_id for each in outputs})))}
    return sorted(outputs, key=lambda each: (place[each.case_id], hash(each)))
