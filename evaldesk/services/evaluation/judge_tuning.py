"""Improving a way of scoring from the user's grades.

Half of the random sample is held back, and tests the result once. All other grades are for tuning. A gain on those
means little, since the best of several tries is partly luck.
"""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from evaldesk.analysis.tuning import (
    FEWEST_UNSEEN,
    Gain,
    GradedScores,
    ThresholdAdvice,
    agrees,
    gain_between,
    suggest_threshold,
)
from evaldesk.clients.http.call_session import CallSession
from evaldesk.domain.cases import Case
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.grades import Grade, Label
from evaldesk.domain.i18n import tr
from evaldesk.domain.outcomes import PendingCase, Repeat, Verdict, gravest, verdict_for
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.runs import Run, RunCase
from evaldesk.domain.spec.eval_spec import EvalSpec
from evaldesk.metrics.registry import quality_thresholds
from evaldesk.runner.case_evaluator import CaseEvaluator
from evaldesk.runner.evaluator_pool import EvaluatorPool
from evaldesk.runner.judge_cache import JudgeCache
from evaldesk.runner.workers import gather_or_cancel
from evaldesk.runner.write_buffer import WriteBuffer
from evaldesk.services.datasets.applied_grades import in_full, output_key
from evaldesk.services.evaluation.foreground_calls import until_done
from evaldesk.services.evaluation.run_records import freeze
from evaldesk.services.results.reviews import shuffled
from evaldesk.services.results.runs import existing_run, stored_spec
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.consent import require_consent
from evaldesk.store import judge_cache
from evaldesk.store import labels as label_store
from evaldesk.store import runs as run_store

# A person waits for each try.
_MOST_CASES = 200


class GradedOutput(NamedTuple):
    """A case in full, with the user's grade, and the verdict of the metrics that a grade outranks."""

    case: RunCase
    grade: Grade
    verdict: Verdict

    @property
    def is_agreed(self) -> bool:
        return agrees(self.grade.label, self.verdict)


@dataclass(frozen=True)
class Tuning:
    run: Run
    seen: list[GradedOutput]
    """The grades to tune on."""
    unseen: list[GradedOutput]
    advice: ThresholdAdvice | None


def begin_tuning(workspace: Workspace, run_id: int) -> Tuning:
    """Split the user's grades of a run's outputs, and note those to tune on as having been seen."""
    with workspace.database.writing() as connection:
        run = existing_run(connection, run_id)
        thresholds = quality_thresholds(run_store.spec_of(connection, run_id))
        own = label_store.own(connection, run.dataset_id, workspace.user)
        seen = []
        unseen = []
        for cases in in_full(connection, run, shuffled(list({case_id for case_id, _ in own}))):
            for case in cases:
                key = output_key(case)
                if not case.can_be_graded or not (grade := own.get(key)):
                    continue
                verdict = _verdict_of(case.repeats, thresholds)
                if grade.blind_label in (Label.PASS, Label.FAIL) and _is_held_back(grade, key):
                    unseen.append(GradedOutput(case, grade._replace(label=grade.blind_label), verdict))
                elif grade.label is not Label.UNSURE:
                    seen.append(GradedOutput(case, grade, verdict))
            if min(len(seen), len(unseen)) >= _MOST_CASES:
                break
        seen = seen[:_MOST_CASES]
        now = time.time()
        newly_seen = {
            output_key(each.case): each.grade._replace(tuned_at=now) for each in seen if not each.grade.tuned_at
        }
        label_store.put(connection, run.dataset_id, workspace.user, newly_seen)
    scored = [
        GradedScores(each.grade.label, each.case.scores)
        for each in seen
        if thresholds.keys() <= each.case.scores.keys()
    ]
    return Tuning(run, seen, unseen[:_MOST_CASES], suggest_threshold(scored, thresholds))


def _is_held_back(grade: Grade, key: tuple[int, str]) -> bool:
    _, digest = key
    return int(digest, 16) % 2 == 1 and not grade.tuned_at and not grade.has_tested


def _verdict_of(repeats: Sequence[Repeat], thresholds: dict[int, float]) -> Verdict:
    return gravest(
        [verdict_for(repeat.scores, thresholds) for repeat in repeats if thresholds.keys() <= repeat.scores.keys()]
    )


def try_on_seen(
    workspace: Workspace, tuning: Tuning, scoring: EvalSpec, progress: Progress = ignore_progress
) -> list[GradedOutput]:
    """The grades to tune on, with the verdicts and the scores that another way of scoring gives."""
    return _scored_anew(workspace, tuning.run, tuning.seen, scoring, progress)


def measure_on_unseen(
    workspace: Workspace, tuning: Tuning, scoring: EvalSpec, progress: Progress = ignore_progress
) -> Gain:
    """Test another way of scoring on the grades that were held back. They cannot test a second one."""
    if len(tuning.unseen) < FEWEST_UNSEEN:
        raise InvalidInput(tr("Too few grades are held back for a test. Label more in Review."))
    after = _scored_anew(workspace, tuning.run, tuning.unseen, scoring, progress)
    if all(each.verdict is Verdict.ERRORED for each in after):
        raise InvalidInput(tr("Every tried case ended in an error"))
    dataset_id = tuning.run.dataset_id
    with workspace.database.writing() as connection:
        own = label_store.own(connection, dataset_id, workspace.user)
        keys = [output_key(each.case) for each in tuning.unseen]
        label_store.put(
            connection, dataset_id, workspace.user, {key: own[key]._replace(has_tested=True) for key in keys}
        )
    return gain_between([each.is_agreed for each in tuning.unseen], [each.is_agreed for each in after])


def _scored_anew(
    workspace: Workspace, run: Run, outputs: Sequence[GradedOutput], scoring: EvalSpec, progress: Progress
) -> list[GradedOutput]:
    """Nothing is stored but the judge's replies, which a re-scoring then finds in the cache."""
    spec = freeze(workspace, run.dataset_id, scoring.with_source_of(stored_spec(workspace, run.id)))
    require_consent(workspace, spec.calling_sections(with_source=False))
    calls = CallSession(workspace.vault)
    buffer = WriteBuffer()
    pool = EvaluatorPool(spec.concurrency, scores_apart=True)
    cache = JudgeCache(workspace.database, workspace.user, buffer)
    evaluator = CaseEvaluator(spec, calls, buffer, cache, pool, generates=False)
    thresholds = quality_thresholds(spec)

    async def score(output: GradedOutput) -> GradedOutput:
        case = output.case
        saved = {number: Repeat(repeat.generation, {}) for number, repeat in enumerate(case.repeats)}
        async with pool.generating:
            outcome = await evaluator.evaluate(PendingCase(Case(case.case_id, case.case_order, 0, case.content), saved))
        scored = case._replace(repeats=outcome.repeats, scores=dict(outcome.repeats[0].scores))
        return GradedOutput(scored, output.grade, _verdict_of(outcome.repeats, thresholds))

    async def score_all() -> list[GradedOutput]:
        with closing(pool):
            return await gather_or_cancel(map(score, outputs))

    try:
        return until_done(calls, score_all, progress)
    finally:
        with workspace.database.writing() as connection:
            judge_cache.put(connection, workspace.user, buffer.batch.cached, run.dataset_id)
