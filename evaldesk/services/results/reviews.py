"""Labelling a random sample of a run blind, to learn how far its verdicts can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from evaldesk.analysis.calibration import FEWEST_LABELS, Agreement, corrected_pass_rate
from evaldesk.domain.grades import Grade, GradeChange, Label
from evaldesk.domain.intervals import Estimate, Interval
from evaldesk.domain.outcomes import Verdict
from evaldesk.domain.reviews import Disagreement, LabelledCase, Trust
from evaldesk.domain.runs import ResultFilter, Run, RunCase
from evaldesk.metrics.comparability import scoring_differences
from evaldesk.services.datasets.applied_grades import output_key
from evaldesk.services.results.grades import give_grades
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.store import labels as label_store
from evaldesk.store import results as result_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection

_MOST_SAMPLED = 2000
_MOST_REVIEWS_CONSULTED = 10


@dataclass(frozen=True)
class Review:
    """A run's sample, with the labels that the user has given it so far."""

    run: Run
    """Without grades, since it is the metrics that are reviewed."""
    sample: list[int]
    """The ids of passed and failed cases, in the random order in which they are offered."""
    labelled: list[LabelledCase]
    """The sample up to its first gap. A label beyond that was not drawn at random for this run."""

    def cases_with(self, label: Label, judge_passed: bool) -> list[int]:
        """The ids of the cases in one cell of the confusion matrix."""
        return [case.case_id for case in self.labelled if case.label is label and case.judge_passed == judge_passed]

    @property
    def agreement(self) -> Agreement:
        return Agreement(
            both_pass=len(self.cases_with(Label.PASS, judge_passed=True)),
            rejected_good=len(self.cases_with(Label.PASS, judge_passed=False)),
            let_through=len(self.cases_with(Label.FAIL, judge_passed=True)),
            both_fail=len(self.cases_with(Label.FAIL, judge_passed=False)),
        )

    @property
    def has_enough_labels(self) -> bool:
        """A small run has enough once every decided case is labelled."""
        agreement = self.agreement
        return agreement.is_enough or (agreement.labels > 0 and agreement.labels == self.run.decided)

    @property
    def trust(self) -> Trust | None:
        """How far the verdicts can be trusted. None while the review cannot tell."""
        kappa = self.agreement.kappa
        return Trust.of_kappa(kappa.value) if kappa and self.has_enough_labels else None

    @property
    def disagreement(self) -> Disagreement | None:
        """The review's figures, if they speak against the verdicts."""
        if self.trust is not Trust.LOW:
            return None
        return Disagreement(self.run.name, self.agreement.agreed, self.agreement.labels)

    @property
    def corrected(self) -> Estimate | None:
        """The pass rate by the user's standard, or None while there are too few labels.

        Like the raw pass rate, it is of all the run's cases. Its interval allows for every unsure case.
        """
        if not self.has_enough_labels:
            return None
        run = self.run
        agreement = self.agreement
        rate, (low, high) = corrected_pass_rate(
            agreement, unlabelled=run.decided - agreement.labels, unlabelled_passes=run.passed - agreement.judge_passes
        )
        decided_share = run.decided / run.total
        unsure_share = run.unsure / run.total
        return Estimate(rate * decided_share, Interval(low * decided_share, high * decided_share + unsure_share))


def review_of(workspace: Workspace, run_id: int) -> Review:
    """The user's review of a run, as far as it has got."""
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id).ungraded
        passed, failed = (
            result_store.matching_ids(connection, run_id, ResultFilter(verdict=verdict, without_grades=True))
            for verdict in (Verdict.PASSED, Verdict.FAILED)
        )
        own = label_store.own(connection, run.dataset_id, workspace.user)
    spent = {case_id for (case_id, _), grade in own.items() if _has_tuned(grade, run)}
    sample = [case_id for case_id in shuffled([*passed, *failed])[:_MOST_SAMPLED] if case_id not in spent]
    return with_known_labels(workspace, Review(run, sample, labelled=[]))


def _has_tuned(grade: Grade, run: Run) -> bool:
    """Whether a label of the random sample may have helped to tune this run's scoring, and so cannot measure it."""
    return grade.blind_label is not None and grade.tuned_at is not None and grade.tuned_at < run.created_at.timestamp()


def with_known_labels(workspace: Workspace, review: Review) -> Review:
    """Extends a review by the labels that already exist for the next cases of its sample."""
    run = review.run
    labelled = list(review.labelled)
    with workspace.database.reading() as connection:
        own = label_store.own(connection, run.dataset_id, workspace.user)
        # A grade that was given by choice, with the verdict in view, would bias the estimate.
        known = {key: grade for key, grade in own.items() if grade.blind_label}
        cases_with_a_label = {case_id for case_id, _ in known}
        upcoming = takewhile(lambda case_id: case_id in cases_with_a_label, review.sample[len(labelled) :])
        for case in result_store.by_ids(connection, run.id, upcoming, repeats=run.repeats):
            stored = known.get(output_key(case))
            if not stored or not stored.blind_label:
                break
            has_passed = case.metrics_verdict is Verdict.PASSED
            labelled.append(LabelledCase(case.case_id, has_passed, stored.blind_label, stored.note))
    return replace(review, labelled=labelled)


def set_label(workspace: Workspace, run: Run, case: RunCase, label: Label, note: str) -> None:
    """Stores the user's label on a case of the sample. It is their grade of that output too."""
    give_grades(workspace, run.id, [GradeChange(case.case_id, label, note)], is_blind=True)


def disagreement_about(workspace: Workspace, run: Run) -> Disagreement | None:
    """What a review of this run, or else of another that was scored the same way, holds against its verdicts."""
    # A live dashboard reloads too often for it.
    if run.is_active:
        return None
    with workspace.database.reading() as connection:
        candidates = _possibly_reviewed(connection, run, workspace.user)
    own_first = sorted(candidates, key=lambda other: other.id != run.id)
    for other in own_first[:_MOST_REVIEWS_CONSULTED]:
        review = review_of(workspace, other.id)
        if review.trust:
            return review.disagreement
    return None


def _possibly_reviewed(connection: Connection, run: Run, user: str) -> list[Run]:
    """The runs of this dataset that were scored like this one, and for which the user's labels could be enough."""
    labels = label_store.count_blind(connection, run.dataset_id, user)
    if not labels:
        return []
    ended = [
        other.ungraded
        for other in run_store.every(connection)
        if other.dataset_id == run.dataset_id and not other.is_active
    ]
    candidates = [other for other in ended if other.decided and labels >= min(FEWEST_LABELS, other.decided)]
    if not candidates:
        return []
    spec = run_store.spec_of(connection, run.id)
    return [other for other in candidates if not scoring_differences(spec, run_store.spec_of(connection, other.id))]


def shuffled(ids: Sequence[int]) -> list[int]:
    """Shuffles case ids by their hash, so that every run of a dataset offers the same cases, and labels carry over."""
    # Every run's report imports this module, and few need NumPy.
    import numpy as np

    case_ids = np.array(ids, np.uint64)
    # The hash is SplitMix64.
    hashes = case_ids + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        hashes = (hashes ^ (hashes >> np.uint64(shift))) * np.uint64(factor)
    in_order: list[int] = case_ids[np.argsort(hashes)].tolist()
    return in_order
