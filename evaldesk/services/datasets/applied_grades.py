"""Lays a dataset's grades over the verdicts of its runs."""

import json
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import batched

from evaldesk.analysis.pairing import identity_of
from evaldesk.domain.grades import Grade, Label, graded_result, joint_label
from evaldesk.domain.runs import Run, RunCase
from evaldesk.metrics.registry import hard_thresholds
from evaldesk.store import figures
from evaldesk.store import graded_cases as grade_store
from evaldesk.store import labels as label_store
from evaldesk.store import results as result_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection
from evaldesk.store.graded_cases import GradedCase
from evaldesk.store.labels import OutputKey

_CASES_AT_ONCE = 500


def output_key(case: RunCase) -> OutputKey:
    """What a grade of this case is stored under. It holds while the question, reference and outputs are the same.

    The case must be loaded in full.
    """
    if case.grade_digest:
        return case.case_id, case.grade_digest
    outputs = [(repeat.generation.output, repeat.generation.fields) for repeat in case.repeats]
    return case.case_id, blake2b(json.dumps([identity_of(case.content), outputs]).encode(), digest_size=16).hexdigest()


def in_full(connection: Connection, run: Run, case_ids: Iterable[int]) -> Iterable[Sequence[RunCase]]:
    """A run's cases with all their repeats, a batch at a time."""
    for batch in batched(case_ids, _CASES_AT_ONCE):
        yield list(result_store.by_ids(connection, run.id, batch, repeats=run.repeats))


def with_grades(connection: Connection, run: Run, cases: Sequence[RunCase], user: str) -> list[RunCase]:
    """The cases, which are loaded in full, with each person's grade. The user's own comes first."""
    known = label_store.of_cases(connection, run.dataset_id, [case.case_id for case in cases])
    graded_ids = {case_id for case_id, _ in known}

    def grades_of(case: RunCase) -> list[Grade]:
        grades = known.get(output_key(case), []) if case.case_id in graded_ids else []
        given = [
            grade for grade in grades if grade.label is not Label.UNSURE and (grade.is_applied or grade.by == user)
        ]
        return sorted(given, key=lambda grade: grade.by != user)

    return [case._replace(grades=grades_of(case)) for case in cases]


def lay_over(connection: Connection, run: Run, cases: Sequence[RunCase]) -> None:
    """Make these cases of a run end as their grades say. Follow it with `add_up` of the store."""
    hard_checks = hard_thresholds(run_store.spec_of(connection, run.id))
    known = label_store.of_cases(connection, run.dataset_id, [case.case_id for case in cases])
    endings: dict[int, GradedCase | None] = {}
    for case in cases:
        key = _, digest = output_key(case)
        label = joint_label(known.get(key, ())) if case.can_be_graded else None
        endings[case.case_id] = (
            GradedCase(digest, label, graded_result(label, case.repeats, hard_checks)) if label else None
        )
    grade_store.put(connection, run.id, endings)


def take_up_grades(connection: Connection, run: Run, user: str) -> None:
    """Give a run the grades that its outputs have already: anyone's in its dataset, and the user's own elsewhere."""
    case_ids = grade_store.cases_that_may_have_grades(connection, run.id, run.dataset_id, user)
    if not case_ids:
        return
    own_here = label_store.own(connection, run.dataset_id, user)
    for cases in in_full(connection, run, case_ids):
        keys = [key for key in map(output_key, cases) if key not in own_here]
        elsewhere = label_store.latest_by_digest(connection, user, [digest for _, digest in keys])
        adopted = {key: _carried_over(elsewhere[key[1]]) for key in keys if key[1] in elsewhere}
        label_store.put(connection, run.dataset_id, user, adopted)
        lay_over(connection, run, cases)
    grade_store.add_up(connection, run.id)


def carry_over_purged(connection: Connection, source: Run, run_id: int) -> None:
    """Give a re-scored run the grades that it could not find by itself, since a purge has changed their text."""
    for cases in in_full(connection, source, figures.graded_case_ids(connection, source.id)):
        purged = [case.case_id for case in cases if output_key(case._replace(grade_digest=None)) != output_key(case)]
        grade_store.copy_of_unchanged(connection, source.id, run_id, purged)


def take_up_in_dataset(connection: Connection, dataset_id: int, user: str) -> None:
    for run in run_store.every(connection):
        if run.dataset_id == dataset_id:
            take_up_grades(connection, run, user)


def _carried_over(grade: Grade) -> Grade:
    """A grade for another dataset. It was not drawn at random there, and other people may read its note there."""
    return grade._replace(note="", blind_label=None)
