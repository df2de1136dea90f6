"""Comparing two runs."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import batched
from typing import Any, NamedTuple

from evaldesk.analysis.comparison import NO_CASE, CaseOutcome, Comparison, MetricScores, Side, compare
from evaldesk.analysis.pairing import GRADING_FIELDS, Identity, Pairing, identity_of, pair_by_id, pair_by_question
from evaldesk.analysis.setups import setup_differences
from evaldesk.analysis.slices import slice_shifts
from evaldesk.domain.comparisons import CasePair
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.runs import Run, RunCase
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.domain.spec.model_roles import JUDGE
from evaldesk.domain.titled_names import TitledName
from evaldesk.metrics.comparability import (
    measures_only_wording,
    outdated_metrics,
    role_used_by,
    scoring_differences,
)
from evaldesk.secrets.references import without_typed_secrets
from evaldesk.services.datasets.applied_grades import with_grades
from evaldesk.services.results.metric_names import titled_metric, titled_role_or_metric
from evaldesk.services.results.reviews import disagreement_about
from evaldesk.services.results.run_comparison import RunComparison, SharedMetric
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.store import figures
from evaldesk.store import results as result_store
from evaldesk.store import revisions as revision_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection
from evaldesk.store.figures import CaseVerdict

# From this many cases in the two runs, comparing them takes longer than starting a process for it.
_LARGE_COMPARISON = 40_000
_CONTENTS_PER_BATCH = 2000


class _LoadedRun(NamedTuple):
    """What is read of a run before its cases can be paired."""

    run: Run
    spec: EvalSpec
    cases: list[CaseVerdict]
    supplied: Mapping[int, Mapping[str, Any]]
    """By case: the fields that the app supplied, if a reference or the like may be among them."""


def is_large(a: Run, b: Run) -> bool:
    """Whether the runs are best compared in a process of their own."""
    return a.total + b.total > _LARGE_COMPARISON


def compare_runs(workspace: Workspace, a_id: int, b_id: int, progress: Progress = ignore_progress) -> RunComparison:
    """Compares run B with its baseline, run A."""
    with workspace.database.reading() as connection:
        a = _without_cases_spared(_load_run(connection, a_id))
        b = _without_cases_spared(_load_run(connection, b_id))
        progress(0.3)
        pairing = _pair_cases(connection, a, b)
        progress(0.6)
        metrics = _shared_metrics(a.spec, b.spec)
        differences = scoring_differences(a.spec, b.spec)
        # With repeats, an unsure case has several outputs.
        has_one_output = a.run.repeats == b.run.repeats == 1
        side_a = _side(connection, a, [metric.in_a for metric in metrics], has_one_output=has_one_output)
        side_b = _side(connection, b, [metric.in_b for metric in metrics], has_one_output=has_one_output)
        result = compare(pairing, side_a, side_b, are_scored_alike=not differences)
        groups_by_case = ((case.case_id, case.groups) for case in figures.groups_of_cases(connection, b_id))
        slices = slice_shifts(result.decided_passes(), groups_by_case)
    disagreements = [disagreement_about(workspace, each.run) for each in (a, b)]
    return RunComparison(
        a=a.run,
        b=b.run,
        result=result,
        scored_differently=[titled_role_or_metric(name) for name in differences],
        outdated_runs=[each.run for each in (a, b) if set(outdated_metrics(each.spec)) & set(differences)],
        scored_unevenly=[titled_metric(metrics[position].name) for position in result.uneven_metrics],
        fallen_scores=_fallen_scores(metrics, result),
        measures_only_wording=measures_only_wording(b.spec),
        disagreements=[each for each in disagreements if each],
        metrics=metrics,
        slices=slices,
        setup=setup_differences(without_typed_secrets(a.spec), without_typed_secrets(b.spec)),
        is_judged=any(role_used_by(metric, b.spec) == JUDGE for metric in b.spec.deciding_metrics),
    )


def matched_cases(connection: Connection, a_id: int, b_id: int) -> list[tuple[int, int]]:
    """The cases that two runs have in common, unedited, each as its id in A and its id in B."""
    return _pair_cases(connection, _load_run(connection, a_id), _load_run(connection, b_id)).matched


def load_pairs(workspace: Workspace, comparison: RunComparison, rows: Iterable[int]) -> list[CasePair]:
    """The cases in the given rows of a comparison."""
    pairs = [comparison.result.pair(row) for row in rows]
    with workspace.database.reading() as connection:
        in_a = _cases_by_id(connection, comparison.a, {pair.in_a for pair in pairs}, workspace.user)
        in_b = _cases_by_id(connection, comparison.b, {pair.in_b for pair in pairs}, workspace.user)
    return [CasePair(pair.change, in_a.get(pair.in_a), in_b.get(pair.in_b)) for pair in pairs]


def _cases_by_id(connection: Connection, run: Run, case_ids: set[int], user: str) -> dict[int, RunCase]:
    cases = list(result_store.by_ids(connection, run.id, case_ids - {NO_CASE}))
    return {case.case_id: case for case in (with_grades(connection, run, cases, user) if run.grades.graded else cases)}


def _load_run(connection: Connection, run_id: int) -> _LoadedRun:
    return _LoadedRun(
        run=existing_run(connection, run_id),
        spec=run_store.spec_of(connection, run_id),
        cases=figures.case_verdicts(connection, run_id),
        supplied=figures.supplied_fields(connection, run_id, GRADING_FIELDS),
    )


def _without_cases_spared(loaded: _LoadedRun) -> _LoadedRun:
    """A dropped variant is compared only on the cases that it ran, which are a random sample."""
    if loaded.run.status is not JobStatus.DROPPED:
        return loaded
    return loaded._replace(cases=[case for case in loaded.cases if case.verdict])


def _shared_metrics(a: EvalSpec, b: EvalSpec) -> list[SharedMetric]:
    """The metrics that have the same name and kind in both specs."""
    in_b = [(metric.label, metric.kind) for metric in b.metrics]
    shared = []
    for position, metric in enumerate(a.metrics):
        name_and_kind = metric.label, metric.kind
        if name_and_kind in in_b:
            shared.append(SharedMetric(metric.label, position, in_b.index(name_and_kind)))
    return shared


def _fallen_scores(metrics: Sequence[SharedMetric], result: Comparison) -> list[TitledName]:
    gaps = zip(metrics, result.score_gaps, strict=True)
    return [titled_metric(metric.name) for metric, gap in gaps if gap and gap.is_real and gap.gap < 0]


def _pair_cases(connection: Connection, a: _LoadedRun, b: _LoadedRun) -> Pairing:
    """Pairs the cases by id on one dataset, and by question across two."""
    fields_read = sorted(_fields_read(a.spec) & _fields_read(b.spec))
    if a.run.dataset_id != b.run.dataset_id:
        return pair_by_question(
            _identities(connection, a.cases, a.supplied, fields_read),
            _identities(connection, b.cases, b.supplied, fields_read),
        )
    # Only these are read in full, since most cases are as they were.
    candidates = _possibly_edited(a, b)
    in_a = _identities(connection, [case for case in a.cases if case.case_id in candidates], a.supplied, fields_read)
    in_b = _identities(connection, [case for case in b.cases if case.case_id in candidates], b.supplied, fields_read)
    edited = {case_id for case_id in candidates if in_a[case_id] != in_b[case_id]}
    return pair_by_id([case.case_id for case in a.cases], [case.case_id for case in b.cases], edited)


def _fields_read(spec: EvalSpec) -> set[str]:
    """The case fields that a run sent to its app, or showed to its judge by the user's choice."""
    judged = {key for metric in spec.metrics for key in metric.options.get("fields", ())}
    # The others that a judge sees are the app's own work, or define the case anyway.
    return spec.fields_sent | (judged & {"metadata", "tags"})


def _possibly_edited(a: _LoadedRun, b: _LoadedRun) -> set[int]:
    """The cases in both runs that have a new revision, or for which an app supplied a reference of its own."""
    revision_in_b = {case.case_id: case.revision_id for case in b.cases}
    supplied = a.supplied.keys() | b.supplied.keys()
    return {
        case.case_id
        for case in a.cases
        if case.case_id in revision_in_b
        and (revision_in_b[case.case_id] != case.revision_id or case.case_id in supplied)
    }


def _identities(
    connection: Connection,
    cases: Sequence[CaseVerdict],
    supplied: Mapping[int, Mapping[str, Any]],
    fields_read: Sequence[str],
) -> dict[int, Identity]:
    identities: dict[int, Identity] = {}
    for batch in batched(cases, _CONTENTS_PER_BATCH):
        contents = revision_store.contents(connection, [case.revision_id for case in batch])
        for case in batch:
            content = contents[case.revision_id]
            if from_app := supplied.get(case.case_id):
                content = content._replace(**{key: from_app[key] for key in GRADING_FIELDS if key in from_app})
            identities[case.case_id] = identity_of(content, fields_read)
    return identities


def _side(connection: Connection, loaded: _LoadedRun, positions: Sequence[int], *, has_one_output: bool) -> Side:
    """Reads a run's scores on the metrics at the given positions."""
    run = loaded.run

    # Few outcomes are possible, so the cases share them.
    @cache
    def outcome(verdict: str | None, passed_repeats: int | None, failed_repeats: int | None) -> CaseOutcome:
        return CaseOutcome(verdict, (passed_repeats or 0) / run.repeats, 1 - (failed_repeats or 0) / run.repeats)

    outcomes = {case.case_id: outcome(case.verdict, case.passed_repeats, case.failed_repeats) for case in loaded.cases}
    metrics = [
        MetricScores(
            by_case=figures.values_of_metric(connection, run.id, position),
            decides=not loaded.spec.metrics[position].informational,
            not_applicable=figures.cases_not_applicable(connection, run.id, position),
        )
        for position in positions
    ]
    unsure_outputs = figures.unsure_outputs(connection, run.id) if run.unsure and has_one_output else {}
    graded = figures.graded_case_ids(connection, run.id) if run.grades.graded else set()
    return Side(outcomes, metrics, unsure_outputs, graded)
