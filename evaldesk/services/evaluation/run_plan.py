"""What a run would involve, for the user to weigh before starting it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from statistics import fmean
from typing import Any

from evaldesk.analysis.case_checks import case_findings
from evaldesk.domain.addresses import origin
from evaldesk.domain.cases import CUSTOM_PREFIX
from evaldesk.domain.datasets import Dataset
from evaldesk.domain.findings import SENSITIVE_KINDS
from evaldesk.domain.progress import Progress, ignore_progress, with_progress
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.domain.spec.model_roles import JUDGE
from evaldesk.metrics.base import OUTPUT
from evaldesk.metrics.comparability import roles_used
from evaldesk.metrics.registry import scorer_for
from evaldesk.services.evaluation.dry_run import DryRun
from evaldesk.services.evaluation.specs import chosen_case_ids, frozen_spec
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset
from evaldesk.store import cases as case_store
from evaldesk.store import findings as finding_store
from evaldesk.store.database import Connection

TRIED_CASES = 3


@dataclass(frozen=True)
class Gap:
    """Cases that lack a field, and the metrics that will therefore be not applicable."""

    field: str
    cases: int
    metrics: list[str]


@dataclass(frozen=True)
class Plan:
    """What is known about a run before any call is made."""

    cases: int
    cases_to_try: list[int]
    gaps: list[Gap]
    sensitive_cases: int
    """With open findings of personal data or secrets. Counted only if something leaves this process."""
    hosts: list[str]

    @property
    def warnings(self) -> set[str]:
        """What each warning is about, so that a new one can be told from those already seen."""
        return {gap.field for gap in self.gaps} | ({"sensitive"} if self.sensitive_cases else set())


@dataclass(frozen=True)
class Projection:
    """A dry run, scaled up to all the cases."""

    calls: int
    seconds: float
    cost: float | None


def plan_run(workspace: Workspace, dataset_id: int, spec: EvalSpec, progress: Progress = ignore_progress) -> Plan:
    """Check a spec against the dataset, and find what the user should know before it runs. Nothing is sent."""
    hosts = _hosts(spec)
    with workspace.database.reading() as connection:
        dataset = readable_dataset(connection, dataset_id)
        case_ids = chosen_case_ids(connection, dataset_id, spec.cases)
        runs = [frozen_spec(workspace.vault, dataset, run_spec) for run_spec in spec.run_specs]
        gaps = _gaps(connection, dataset, runs, set(case_ids))
        sensitive = _sensitive_cases(connection, dataset, case_ids, progress) if hosts else set()
    return Plan(len(case_ids), _spread(case_ids), gaps, len(sensitive), hosts)


def _hosts(spec: EvalSpec) -> list[str]:
    """Every address that will be sent cases."""
    urls = [run.connection.url for run in spec.run_specs if run.connection]
    urls += [run.prompt.base_url for run in spec.run_specs if run.prompt]
    roles = roles_used(spec)
    if spec.pairwise or (spec.summary and not spec.variants):
        roles.add(JUDGE)
    urls += [model.base_url for role, model in spec.models.items() if role in roles]
    return list(dict.fromkeys(map(origin, urls)))


def _gaps(connection: Connection, dataset: Dataset, runs: Sequence[EvalSpec], case_ids: set[int]) -> list[Gap]:
    """`runs` have the same metrics. A field that one of them lacks is a gap."""
    scorers = [scorer_for(metric) for metric in runs[0].metrics]
    gaps: dict[str, Gap] = {}
    for run in runs:
        for field in dict.fromkeys(field for scorer in scorers for field in scorer.needs):
            key = run.stored_field if field == OUTPUT else field
            if key in gaps or _is_from_app(run, field):
                continue
            if key not in dataset.field_keys or (field == "tools_called" and not run.has_dataset_tool_calls):
                lacking = case_ids
            elif key.startswith(CUSTOM_PREFIX):
                # Only reading every case could tell, and a blank cell shows in the results.
                continue
            else:
                lacking = case_ids.intersection(case_store.ids_lacking(connection, dataset.id, key))
            if lacking:
                gaps[key] = Gap(key, len(lacking), [scorer.name for scorer in scorers if field in scorer.needs])
    return list(gaps.values())


def _sensitive_cases(connection: Connection, dataset: Dataset, case_ids: Sequence[int], progress: Progress) -> set[int]:
    """The cases with personal data or a secret that the user has not dismissed."""
    stored = list(finding_store.of_dataset(connection, dataset.id, SENSITIVE_KINDS))
    if dataset.checked_at and dataset.checked_at >= dataset.updated_at:
        return {finding.case_id for finding, is_dismissed in stored if not is_dismissed}.intersection(case_ids)
    # Not having pressed Check is no reason to send personal data unwarned.
    dismissed = {finding for finding, is_dismissed in stored if is_dismissed}
    sensitive = set()
    for case in with_progress(case_store.by_ids(connection, dataset.id, case_ids), len(case_ids), progress):
        for finding in case_findings(case.id, case.content, allow_empty_reference=True):
            if finding.kind in SENSITIVE_KINDS and finding not in dismissed:
                sensitive.add(case.id)
    return sensitive


def project_all(dry_runs: Sequence[DryRun], spec: EvalSpec, cases: int) -> Projection:
    """All of a spec's runs, from a dry run of each. They share the calls at once, so their times add up."""
    parts = [project(dry_run, run, cases) for dry_run, run in zip(dry_runs, spec.run_specs, strict=True)]
    costs = [part.cost for part in parts]
    return Projection(
        calls=sum(part.calls for part in parts),
        seconds=sum(part.seconds for part in parts),
        cost=None if None in costs else sum(filter(None, costs)),
    )


def most_pairwise_calls(spec: EvalSpec, cases: int) -> int:
    """Each variant but the baseline is judged on each case in two orders."""
    return 2 * cases * (len(spec.run_specs) - 1) if spec.pairwise else 0


def project(dry_run: DryRun, spec: EvalSpec, cases: int) -> Projection:
    """Scale a dry run up, supposing that the servers are as fast under the run's load as they were for one case."""
    outputs = cases * spec.repeats
    scale = outputs / len(dry_run.cases)
    # These include cached replies, which the other cases will not have.
    exchanges = [
        exchange
        for tried in dry_run.cases
        for score in tried.repeat.scores.values()
        for exchange in (score.evidence or {}).get("exchanges", ())
    ]
    scoring_calls = round(max(len(exchanges), dry_run.scoring_spend.calls) * scale)
    cost = _cost_without_cache(dry_run, spec, exchanges)
    return Projection(
        calls=scoring_calls + (outputs if spec.source else 0),
        seconds=_seconds(dry_run, spec, outputs, judge_calls_per_output=len(exchanges) / len(dry_run.cases)),
        cost=None if cost is None else cost * scale,
    )


def _seconds(dry_run: DryRun, spec: EvalSpec, outputs: int, judge_calls_per_output: float) -> float:
    """The longest of the times that the run's own limit, a rate limit and the judge's limit each allow."""
    judge_calls = judge_calls_per_output * outputs
    at_once = min(spec.concurrency, (spec.source and spec.source.concurrency) or spec.concurrency)
    times = [ceil(outputs / at_once) * fmean(tried.seconds for tried in dry_run.cases)]
    for section, calls in ((spec.source, outputs), (spec.judge, judge_calls)):
        if section and section.requests_per_minute:
            times.append(calls / section.requests_per_minute * 60)
    if spec.judge and spec.judge.concurrency and judge_calls:
        judging = fmean(tried.seconds - (tried.repeat.generation.latency_ms or 0) / 1000 for tried in dry_run.cases)
        seconds_per_call = judging / ceil(judge_calls_per_output / spec.judge.concurrency)
        times.append(judge_calls / spec.judge.concurrency * seconds_per_call)
    return max(times)


def _cost_without_cache(dry_run: DryRun, spec: EvalSpec, exchanges: Sequence[Mapping[str, Any]]) -> float | None:
    """What the dry run would have cost with nothing cached. None if any part is unknown."""
    costs = [dry_run.scoring_spend.whole_cost]
    costs += [exchange["cost_saved"] for exchange in exchanges if "cost_saved" in exchange]
    if spec.source:
        generations = [tried.repeat.generation for tried in dry_run.cases]
        costs += [generation.cost for generation in generations if not generation.error]
    return None if None in costs else sum(filter(None, costs))


def _is_from_app(spec: EvalSpec, field: str) -> bool:
    """Whether the source of outputs supplies a field, so that the dataset need not have it."""
    if field == OUTPUT:
        return spec.source is not None
    if spec.connection is None or field not in ("retrieval_context", "tools_called"):
        return False
    return spec.is_async or getattr(spec.connection, field) is not None


def _spread(case_ids: Sequence[int]) -> list[int]:
    """The first, a middle and the last case, since datasets are often sorted by kind."""
    if not case_ids:
        return []
    last = len(case_ids) - 1
    return list(dict.fromkeys(case_ids[last * step // (TRIED_CASES - 1)] for step in range(TRIED_CASES)))
