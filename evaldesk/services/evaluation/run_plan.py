"""What a run would involve, for the user to weigh before starting it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from statistics import fmean

from evaldesk.analysis.case_checks import case_findings
from evaldesk.domain.addresses import origin
from evaldesk.domain.findings import SENSITIVE_KINDS
from evaldesk.domain.progress import Progress, ignore_progress, reporting
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.metrics.base import OUTPUT
from evaldesk.metrics.registry import scorer_for
from evaldesk.services.evaluation.dry_run import DryRun
from evaldesk.services.evaluation.specs import chosen_case_ids, frozen_spec
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.access import readable_dataset
from evaldesk.store import cases as case_store
from evaldesk.store import findings as finding_store

TRIED_CASES = 3


@dataclass(frozen=True)
class Gap:
    """Cases that lack a field, and the metrics that will therefore be not applicable."""

    field: str
    cases: int
    metrics: list[str]


@dataclass(frozen=True)
class Plan:
    cases: int
    cases_to_try: list[int]
    gaps: list[Gap]
    sensitive_cases: int
    """With open findings of personal data or secrets. Counted only if something leaves this process."""
    hosts: list[str]

    @property
    def warnings(self) -> set[str]:
        """What they are about."""
        return {gap.field for gap in self.gaps} | ({"sensitive"} if self.sensitive_cases else set())


@dataclass(frozen=True)
class Projection:
    calls: int
    seconds: float
    cost: float | None


def plan_run(workspace: Workspace, dataset_id: int, spec: EvalSpec, progress: Progress = ignore_progress) -> Plan:
    scorers = [scorer_for(metric) for metric in spec.metrics]
    used = {scorer.uses for scorer in scorers} | (
        {"judge"} if spec.summary or any(scorer.may_appeal for scorer in scorers) else set()
    )
    models = [model for use in ("judge", "embeddings") if use in used and (model := getattr(spec, use))]
    urls = [spec.connection.url] if spec.connection else [spec.prompt.base_url] if spec.prompt else []
    hosts = list(dict.fromkeys(map(origin, [*urls, *(model.base_url for model in models)])))
    with workspace.database.reading() as connection:
        dataset = readable_dataset(connection, dataset_id)
        frozen_spec(workspace.vault, dataset, spec)
        case_ids = chosen_case_ids(connection, dataset_id, spec.cases)
        chosen, gaps = set(case_ids), []
        for field in dict.fromkeys(key for scorer in scorers for key in scorer.needs if not _is_from_app(spec, key)):
            is_never_given = field not in dataset.field_keys or (field == "tools_called" and spec.source)
            lacking = (
                chosen if is_never_given else chosen.intersection(case_store.ids_lacking(connection, dataset_id, field))
            )
            if lacking:
                gaps.append(Gap(field, len(lacking), [scorer.name for scorer in scorers if field in scorer.needs]))
        if not hosts:
            sensitive = set()
        elif dataset.checked_at and dataset.checked_at >= dataset.updated_at:
            stored = finding_store.of_dataset(connection, dataset_id, SENSITIVE_KINDS)
            sensitive = {finding.case_id for finding, dismissed in stored if not dismissed} & chosen
        else:
            # Not having pressed Check is no reason to send personal data unwarned.
            dismissed = {
                finding for finding, is_dismissed in finding_store.of_dataset(connection, dataset_id) if is_dismissed
            }
            sensitive = {
                case.id
                for case in reporting(case_store.by_ids(connection, dataset_id, case_ids), len(case_ids), progress)
                for finding in case_findings(case.id, case.content, allow_empty_reference=True)
                if finding.kind in SENSITIVE_KINDS and finding not in dismissed
            }
    return Plan(len(case_ids), _spread(case_ids), gaps, len(sensitive), hosts)


def project(trial: DryRun, spec: EvalSpec, cases: int) -> Projection:
    """Supposes that the servers are as fast under the run's load as they were for one case."""
    attempts, scale = cases * spec.repeats, cases * spec.repeats / len(trial.cases)
    evidence = [
        score.evidence
        for tried in trial.cases
        for score in tried.repeat.scores.values()
        if score.evidence and "exchanges" in score.evidence
    ]
    # The verdicts of the few tried cases may have been cached; the others' are not.
    judge_calls = sum(len(each["exchanges"]) for each in evidence)
    scoring_calls = max(judge_calls, trial.spending.scoring_calls) * scale
    seconds = ceil(attempts / spec.concurrency) * fmean(tried.seconds for tried in trial.cases)
    for section, calls in ((spec.source, attempts), (spec.judge, judge_calls * scale)):
        if section and section.requests_per_minute:
            seconds = max(seconds, calls / section.requests_per_minute * 60)
    if spec.judge and spec.judge.concurrency and judge_calls:
        rounds = ceil(judge_calls / len(trial.cases) / spec.judge.concurrency)
        judging = (
            fmean(tried.seconds - (tried.repeat.generation.latency_ms or 0) / 1000 for tried in trial.cases) / rounds
        )
        seconds = max(seconds, judge_calls * scale / spec.judge.concurrency * judging)
    costs = [tried.repeat.generation.cost for tried in trial.cases if spec.source and not tried.repeat.generation.error]
    costs += [exchange["cost_saved"] for each in evidence for exchange in each["exchanges"] if "cost_saved" in exchange]
    is_known = None not in costs and not trial.spending.unpriced_scoring_calls
    cost = (sum(filter(None, costs)) + trial.spending.scoring_cost) * scale if is_known else None
    return Projection(round(scoring_calls) + (attempts if spec.source else 0), seconds, cost)


def _is_from_app(spec: EvalSpec, field: str) -> bool:
    if field == OUTPUT:
        return spec.source is not None
    is_reported = field in ("retrieval_context", "tools_called")
    return (
        is_reported and spec.connection is not None and (spec.is_async or getattr(spec.connection, field) is not None)
    )


def _spread(case_ids: Sequence[int]) -> list[int]:
    """The first, a middle and the last, since datasets are often sorted by kind."""
    steps = TRIED_CASES - 1
    return (
        list(dict.fromkeys(case_ids[(len(case_ids) - 1) * step // steps] for step in range(TRIED_CASES)))
        if case_ids
        else []
    )
