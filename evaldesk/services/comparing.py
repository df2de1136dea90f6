"""Comparing two runs."""

from collections.abc import Sequence
from itertools import batched

from evaldesk.analysis.comparison import NO_CASE, PASSED, Side, compare
from evaldesk.analysis.pairing import Identity, Pairing, identity_of, pair_by_id, pair_by_question
from evaldesk.analysis.setups import scoring_differences, setup_differences
from evaldesk.analysis.slices import slice_shifts
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.runs import Run
from evaldesk.metrics.base import ModelMetric
from evaldesk.metrics.registry import metric_of
from evaldesk.services.reports import doubt_about
from evaldesk.services.run_comparison import Pair, RunComparison, SharedMetric
from evaldesk.services.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.store import figures
from evaldesk.store import results as result_store
from evaldesk.store import revisions as revision_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection
from evaldesk.store.figures import Outline


def is_large(a: Run, b: Run) -> bool:
    """Whether comparing them takes longer than starting a process for it."""
    return a.total + b.total > 40_000


def compare_runs(workspace: Workspace, a_id: int, b_id: int, progress: Progress = ignore_progress) -> RunComparison:
    with workspace.database.reading() as connection:
        a, b = existing_run(connection, a_id), existing_run(connection, b_id)
        spec_a, spec_b = (run_store.detail(connection, run.id, "spec") for run in (a, b))
        in_a, in_b = ([(metric["name"], metric["kind"]) for metric in spec["metrics"]] for spec in (spec_a, spec_b))
        shared = [
            SharedMetric(metric[0], position, in_b.index(metric))
            for position, metric in enumerate(in_a)
            if metric in in_b
        ]
        cases_a, cases_b = figures.outlines(connection, a.id), figures.outlines(connection, b.id)
        progress(0.3)
        pairing = _pair(connection, cases_a, cases_b, same_dataset=a.dataset_id == b.dataset_id)
        progress(0.6)
        side_a = _side(connection, a, cases_a, [metric.in_a for metric in shared])
        side_b = _side(connection, b, cases_b, [metric.in_b for metric in shared])
        result = compare(
            pairing, side_a, side_b, shares_metrics=bool({kind for _, kind in in_a} & {kind for _, kind in in_b})
        )
        decided = result.is_decided()
        moves = (result.verdicts[0] == PASSED) + 2 * (result.verdicts[1] == PASSED)
        by_case = dict(zip(result.case_ids[1][decided].tolist(), moves[decided].tolist(), strict=True))
        shifts = slice_shifts(
            by_case, ((case_id, groups) for case_id, _, groups in figures.groups_of_cases(connection, b.id))
        )
    models: set[str] = {
        metric.uses for _, kind in set(in_a) & set(in_b) if isinstance(metric := metric_of(kind), ModelMetric)
    }
    return RunComparison(
        a,
        b,
        shared,
        result,
        shifts,
        setup_differences(spec_a, spec_b),
        scoring_differences(spec_a, spec_b, models),
        "judge" in models,
        list(dict.fromkeys(filter(None, (doubt_about(workspace, run) for run in (a, b))))),
    )


def load_pairs(workspace: Workspace, a_id: int, b_id: int, pairs: Sequence[tuple[int, int]]) -> list[Pair]:
    with workspace.database.reading() as connection:
        a, b = (
            {
                case.case_id: case
                for case in result_store.by_ids(connection, run_id, {pair[n] for pair in pairs} - {NO_CASE})
            }
            for n, run_id in enumerate((a_id, b_id))
        )
    return [(a.get(in_a), b.get(in_b)) for in_a, in_b in pairs]


def _pair(connection: Connection, a: Sequence[Outline], b: Sequence[Outline], *, same_dataset: bool) -> Pairing:
    if not same_dataset:
        return pair_by_question(_identities(connection, a), _identities(connection, b))
    revision_in_b = {case.case_id: case.revision_id for case in b}
    revised = {case.case_id for case in a if revision_in_b.get(case.case_id, case.revision_id) != case.revision_id}
    before, after = (_identities(connection, [case for case in side if case.case_id in revised]) for side in (a, b))
    edited = {case_id for case_id in revised if before[case_id] != after[case_id]}
    return pair_by_id([case.case_id for case in a], list(revision_in_b), edited)


def _identities(connection: Connection, cases: Sequence[Outline]) -> dict[int, Identity]:
    identities: dict[int, Identity] = {}
    for batch in batched(cases, 2000):
        contents = revision_store.contents(connection, [case.revision_id for case in batch])
        identities.update((case.case_id, identity_of(contents[case.revision_id])) for case in batch)
    return identities


def _side(connection: Connection, run: Run, cases: Sequence[Outline], metrics: Sequence[int]) -> Side:
    scores = [figures.values_of_metric(connection, run.id, metric) for metric in metrics]
    return Side({case.case_id: case.verdict for case in cases}, scores)
