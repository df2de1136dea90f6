"""Reading what a judge made of two runs' outputs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from evaldesk.analysis.preferences import preference_conclusion, sign_test
from evaldesk.analysis.statistics import SIGNIFICANCE
from evaldesk.domain.comparisons import Conclusion
from evaldesk.domain.errors import NotFound
from evaldesk.domain.experiments import Experiment
from evaldesk.domain.i18n import tr
from evaldesk.domain.jobs import JobStatus
from evaldesk.domain.pairwise import JudgedPair, PairwiseJudging, PairwiseResult, Preference
from evaldesk.domain.runs import RunCase
from evaldesk.domain.spec.eval_spec import PairwiseSetup
from evaldesk.domain.spec.sections import unchecked
from evaldesk.presentation.pairwise_wording import preference_text
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.jobs import existing_job
from evaldesk.store import jobs as job_store
from evaldesk.store import pairwise as pairwise_store
from evaldesk.store import results as result_store
from evaldesk.store.database import Connection


class JudgedCase(NamedTuple):
    """A judged pair, with the case as each run saw it."""

    pair: JudgedPair
    a: RunCase
    b: RunCase


def existing_judging(connection: Connection, job_id: int) -> PairwiseJudging:
    for judging in pairwise_store.made_by(connection, [existing_job(connection, job_id)]):
        return judging
    raise NotFound(tr("The run has been deleted."))


def judgings_of_pair(connection: Connection, a_id: int, b_id: int) -> list[PairwiseJudging]:
    """The jobs that compared run B with run A, newest first."""
    judgings = pairwise_store.made_by(connection, job_store.every(connection))
    return [judging for judging in judgings if (judging.a_id, judging.b_id) == (a_id, b_id)]


def is_judged_in_pairs(workspace: Workspace, run_id: int) -> bool:
    with workspace.database.reading() as connection:
        judgings = pairwise_store.made_by(connection, job_store.every(connection))
    return any(run_id in (judging.a_id, judging.b_id) for judging in judgings)


def pairwise_of(connection: Connection, experiment: Experiment) -> list[PairwiseJudging]:
    """An experiment's own pairwise judging: a job for each variant but the baseline."""
    return pairwise_store.made_by(connection, job_store.children(connection, experiment.job))


def setup_of(connection: Connection, judging: PairwiseJudging) -> PairwiseSetup:
    # A purge may have taken a URL out of it.
    return unchecked(PairwiseSetup, pairwise_store.detail(connection, judging.job.id, "setup"))


def pairwise_result(workspace: Workspace, job_id: int) -> PairwiseResult:
    with workspace.database.reading() as connection:
        return result_of(connection, existing_judging(connection, job_id))


def result_of(connection: Connection, judging: PairwiseJudging) -> PairwiseResult:
    """What a job has found. In an experiment, the test allows for the number of variants that are judged."""
    job = judging.job
    siblings = job_store.children(connection, existing_job(connection, job.parent_id)) if job.parent_id else [job]
    level = SIGNIFICANCE / sum(sibling.kind is job.kind for sibling in siblings)
    counts = pairwise_store.counts(connection, job.id)
    setup = setup_of(connection, judging)
    is_finished = job.status is JobStatus.COMPLETED
    return PairwiseResult(
        judging=judging,
        a_name=existing_run(connection, judging.a_id).name,
        b_name=existing_run(connection, judging.b_id).name,
        judge=setup.judge.saved or setup.judge.model,
        criteria=setup.criteria,
        counts=counts,
        conclusion=preference_conclusion(counts, level) if is_finished else Conclusion.INCONCLUSIVE,
        p_value=sign_test(counts),
    )


def judged_case_ids(workspace: Workspace, judging: PairwiseJudging, preference: Preference | None) -> Sequence[int]:
    with workspace.database.reading() as connection:
        return pairwise_store.case_ids(connection, judging, preference)


def load_judged(workspace: Workspace, judging: PairwiseJudging, cases_in_b: Sequence[int]) -> list[JudgedCase | None]:
    """The judged cases with these ids in run B. None stands for one that a retry has taken back."""
    with workspace.database.reading() as connection:
        pairs = pairwise_store.by_ids(connection, judging.job.id, list(cases_in_b))
        ids_in_a = [pair.case_in_a for pair in pairs.values()]
        in_a = {case.case_id: case for case in result_store.by_ids(connection, judging.a_id, ids_in_a)}
        in_b = {case.case_id: case for case in result_store.by_ids(connection, judging.b_id, pairs)}
    found = {case_id: JudgedCase(pair, in_a[pair.case_in_a], in_b[case_id]) for case_id, pair in pairs.items()}
    return [found.get(case_id) for case_id in cases_in_b]


def pairwise_record(result: PairwiseResult) -> dict[str, Any]:
    """What a judge found, as `--json` prints it."""
    counts = result.counts
    return {
        "a": result.a_name,
        "b": result.b_name,
        "status": result.judging.job.status,
        "a_wins": counts.count(Preference.A),
        "b_wins": counts.count(Preference.B),
        "ties": counts.ties,
        "order_flips": counts.count(Preference.FLIP),
        "identical": counts.count(Preference.IDENTICAL),
        "errors": counts.count(Preference.ERROR),
        "flip_rate": counts.flip_rate,
        "longer_win_rate": counts.longer_win_rate,
        "p_value": result.p_value,
        "verdict": result.conclusion,
        "headline": preference_text(result),
    }
