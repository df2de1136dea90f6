"""Comparing two runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evaldesk.analysis.comparison import NO_CASE, Change, Comparison, Conclusion, Side, compare
from evaldesk.analysis.pairing import Identity, Pairing, identity_of, pair_by_id, pair_by_question
from evaldesk.domain.i18n import tr, trn
from evaldesk.domain.progress import Progress, batches, ignore_progress
from evaldesk.domain.runs import Run, RunCase, RunStatus
from evaldesk.services.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.store import results as result_store
from evaldesk.store import revisions as revision_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection
from evaldesk.store.results import Outline


@dataclass(frozen=True)
class SharedMetric:
    name: str
    in_a: int
    in_b: int


@dataclass(frozen=True)
class RunComparison:
    a: Run
    b: Run
    metrics: list[SharedMetric]
    result: Comparison
    warnings: list[str]

    @property
    def is_finished(self) -> bool:
        return self.a.status is self.b.status is RunStatus.COMPLETED

    @property
    def headline(self) -> str:
        result, names = self.result, {"a": self.a.name, "b": self.b.name}
        if not result.matched:
            return tr("These runs have no cases in common.")
        return {
            Conclusion.BETTER: tr("“{b}” is better than “{a}”.", **names),
            Conclusion.WORSE: tr("“{b}” is worse than “{a}”.", **names),
            Conclusion.EQUIVALENT: tr("“{b}” and “{a}” are equivalent.", **names),
            Conclusion.INCONCLUSIVE: tr("Cannot tell yet whether “{b}” differs from “{a}”.", **names),
        }[result.conclusion]

    @property
    def evidence(self) -> str:
        result = self.result
        return trn(
            "The pass rate moved {gap:+.1f} points (95% interval {low:+.1f} to {high:+.1f}; {p}) on {n} matched case.",
            "The pass rate moved {gap:+.1f} points (95% interval {low:+.1f} to {high:+.1f}; {p}) on {n} matched cases.",
            result.matched,
            gap=result.gap * 100,
            low=result.interval[0] * 100,
            high=result.interval[1] * 100,
            p="p\u00a0<\u00a00.001" if result.p_value < 0.001 else f"p\u00a0=\u00a0{result.p_value:.3f}",
        )


def compare_runs(workspace: Workspace, a_id: int, b_id: int, progress: Progress = ignore_progress) -> RunComparison:
    with workspace.database.reading() as connection:
        a, b = existing_run(connection, a_id), existing_run(connection, b_id)
        in_a, in_b = ({m["name"]: m for m in run_store.detail(connection, run.id, "spec")["metrics"]} for run in (a, b))
        shared = [
            SharedMetric(name, list(in_a).index(name), list(in_b).index(name))
            for name, spec in in_a.items()
            if name in in_b and in_b[name]["kind"] == spec["kind"]
        ]
        cases_a, cases_b = result_store.outlines(connection, a.id), result_store.outlines(connection, b.id)
        progress(0.3)
        pairing = _pair(connection, cases_a, cases_b, same_dataset=a.dataset_id == b.dataset_id)
        progress(0.6)
        side_a = _side(connection, a, cases_a, [metric.in_a for metric in shared])
        side_b = _side(connection, b, cases_b, [metric.in_b for metric in shared])
    result = compare(pairing, side_a, side_b)
    return RunComparison(a, b, shared, result, _warnings(a, b, in_a, in_b, result))


def load_pairs(
    workspace: Workspace, a_id: int, b_id: int, pairs: Sequence[tuple[int, int]]
) -> list[tuple[RunCase | None, RunCase | None]]:
    with workspace.database.reading() as connection:
        a, b = (
            {
                case.case_id: case
                for case in result_store.by_ids(connection, run_id, {pair[n] for pair in pairs} - {NO_CASE})
            }
            for n, run_id in enumerate((a_id, b_id))
        )
    return [(a.get(in_a), b.get(in_b)) for in_a, in_b in pairs]


def comparison_record(comparison: RunComparison) -> dict[str, Any]:
    result = comparison.result
    return {
        "a": comparison.a.uuid,
        "b": comparison.b.uuid,
        "matched": result.matched,
        **{change.value: result.count(change) for change in Change},
        "pass_to_fail": result.pass_to_fail,
        "fail_to_pass": result.fail_to_pass,
        "lost_passes": result.lost_passes,
        "gap": result.gap,
        "interval": result.interval,
        "p_value": result.p_value,
        "verdict": result.conclusion,
        "warnings": comparison.warnings,
    }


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
    for batch in batches(cases, 2000):
        contents = revision_store.contents(connection, [case.revision_id for case in batch])
        identities.update((case.case_id, identity_of(contents[case.revision_id])) for case in batch)
    return identities


def _side(connection: Connection, run: Run, cases: Sequence[Outline], metrics: Sequence[int]) -> Side:
    scores = [result_store.values_of_metric(connection, run.id, metric) for metric in metrics]
    return Side({case.case_id: case.verdict for case in cases}, scores)


def _warnings(a: Run, b: Run, in_a: dict[str, Any], in_b: dict[str, Any], result: Comparison) -> list[str]:
    warnings = [
        tr("“{run}” has not finished.", run=run.name) for run in (a, b) if run.status is not RunStatus.COMPLETED
    ]
    if differing := [name for name in in_a | in_b if in_a.get(name) != in_b.get(name)]:
        warnings.append(
            tr(
                "The runs were not scored alike, so passing means different things: {metrics}.",
                metrics=", ".join(differing),
            )
        )
    if errored := result.count(Change.ERRORED):
        warnings.append(
            trn(
                "{n} case with an error is left out of the gap.",
                "{n} cases with errors are left out of the gap.",
                errored,
            )
        )
    return warnings
