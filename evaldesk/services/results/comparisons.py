"""Comparing two runs."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import batched
from typing import Any

from evaldesk.analysis.comparison import NO_CASE, PASSED, MetricScores, Side, Standing, compare
from evaldesk.analysis.pairing import GRADING_FIELDS, Identity, Pairing, identity_of, pair_by_id, pair_by_question
from evaldesk.analysis.setups import setup_differences
from evaldesk.analysis.slices import slice_shifts
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.runs import Run
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.domain.spec.model_roles import JUDGE
from evaldesk.metrics.comparability import (
    measures_only_wording,
    outdated_metrics,
    role_used_by,
    scoring_differences,
)
from evaldesk.secrets.references import without_typed_secrets
from evaldesk.services.results.reports import doubt_about
from evaldesk.services.results.run_comparison import Pair, RunComparison, SharedMetric
from evaldesk.services.results.runs import existing_run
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
        spec_a, spec_b = (run_store.spec_of(connection, run.id) for run in (a, b))
        in_a, in_b = ([(metric.label, metric.kind) for metric in spec.metrics] for spec in (spec_a, spec_b))
        shared = [
            SharedMetric(metric[0], position, in_b.index(metric))
            for position, metric in enumerate(in_a)
            if metric in in_b
        ]
        cases_a, cases_b = figures.outlines(connection, a.id), figures.outlines(connection, b.id)
        progress(0.3)
        pairing = _pair(connection, (a, b), (cases_a, cases_b), sorted(_fields_read(spec_a) & _fields_read(spec_b)))
        progress(0.6)
        # With repeats, an unsure case has several outputs.
        has_one_output = a.repeats == b.repeats == 1
        side_a = _side(connection, a, spec_a, cases_a, [metric.in_a for metric in shared], has_one_output)
        side_b = _side(connection, b, spec_b, cases_b, [metric.in_b for metric in shared], has_one_output)
        differences = scoring_differences(spec_a, spec_b)
        result = compare(pairing, side_a, side_b, are_scored_alike=not differences)
        decided = result.is_decided()
        passes = zip(*((verdicts[decided] == PASSED).tolist() for verdicts in result.verdicts), strict=True)
        by_case = dict(zip(result.case_ids[1][decided].tolist(), passes, strict=True))
        shifts = slice_shifts(
            by_case, ((case.case_id, case.groups) for case in figures.groups_of_cases(connection, b.id))
        )
    return RunComparison(
        a=a,
        b=b,
        metrics=shared,
        result=result,
        slices=shifts,
        setup=setup_differences(without_typed_secrets(spec_a), without_typed_secrets(spec_b)),
        scored_differently=differences,
        outdated=[run for run, spec in ((a, spec_a), (b, spec_b)) if set(outdated_metrics(spec)) & set(differences)],
        is_judged=any(role_used_by(metric, spec_b) == JUDGE for metric in spec_b.deciding_metrics),
        measures_wording=measures_only_wording(spec_b),
        doubts=list(dict.fromkeys(filter(None, (doubt_about(workspace, run) for run in (a, b))))),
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


def _fields_read(spec: EvalSpec) -> set[str]:
    """The case fields that a run sent to its app, or showed to its judge by the user's choice."""
    judged = {key for metric in spec.metrics for key in metric.options.get("fields", ())}
    # The others that a judge sees are the app's own work, or define the case anyway.
    return spec.fields_sent | (judged & {"metadata", "tags"})


def _pair(
    connection: Connection, runs: tuple[Run, Run], cases: tuple[list[Outline], list[Outline]], read: Sequence[str]
) -> Pairing:
    """An app that posts a reference of its own has edited the case."""
    supplied = [figures.supplied_fields(connection, run.id, GRADING_FIELDS) for run in runs]
    if runs[0].dataset_id != runs[1].dataset_id:
        in_a, in_b = (_identities(connection, *side, read) for side in zip(cases, supplied, strict=True))
        return pair_by_question(in_a, in_b)
    revision_in_b = {case.case_id: case.revision_id for case in cases[1]}
    doubtful = {
        case.case_id
        for case in cases[0]
        if case.case_id in revision_in_b
        and (revision_in_b[case.case_id] != case.revision_id or any(case.case_id in own for own in supplied))
    }
    before, after = (
        _identities(connection, [case for case in side if case.case_id in doubtful], own, read)
        for side, own in zip(cases, supplied, strict=True)
    )
    edited = {case_id for case_id in doubtful if before[case_id] != after[case_id]}
    return pair_by_id([case.case_id for case in cases[0]], list(revision_in_b), edited)


def _identities(
    connection: Connection, cases: Sequence[Outline], supplied: Mapping[int, Mapping[str, Any]], read: Sequence[str]
) -> dict[int, Identity]:
    identities: dict[int, Identity] = {}
    for batch in batched(cases, 2000):
        contents = revision_store.contents(connection, [case.revision_id for case in batch])
        for case in batch:
            content = contents[case.revision_id]
            if own := supplied.get(case.case_id):
                content = content._replace(**{key: own[key] for key in GRADING_FIELDS if key in own})
            identities[case.case_id] = identity_of(content, read)
    return identities


def _side(
    connection: Connection,
    run: Run,
    spec: EvalSpec,
    cases: Sequence[Outline],
    positions: Sequence[int],
    has_one_output: bool,
) -> Side:
    @cache
    def standing(verdict: str | None, passed: int | None, failed: int | None) -> Standing:
        return Standing(verdict, (passed or 0) / run.repeats, 1 - (failed or 0) / run.repeats)

    metrics = [
        MetricScores(
            figures.values_of_metric(connection, run.id, position),
            not spec.metrics[position].informational,
            figures.cases_not_applicable(connection, run.id, position),
        )
        for position in positions
    ]
    return Side(
        {case.case_id: standing(case.verdict, case.passed_repeats, case.failed_repeats) for case in cases},
        metrics,
        figures.unsure_outputs(connection, run.id) if run.unsure and has_one_output else {},
    )
