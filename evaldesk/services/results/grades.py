"""Giving grades, taking them back, and reading them."""

import time
from collections.abc import Mapping, Sequence

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.grades import Grade, GradeChange, Label
from evaldesk.domain.i18n import tr
from evaldesk.domain.progress import Progress, ignore_progress
from evaldesk.domain.runs import Run, RunCase
from evaldesk.domain.text.normalization import storable
from evaldesk.services.datasets.applied_grades import in_full, lay_over, output_key, take_up_in_dataset, with_grades
from evaldesk.services.results.runs import existing_run
from evaldesk.services.workspace import Workspace
from evaldesk.store import graded_cases as grade_store
from evaldesk.store import labels as label_store
from evaldesk.store import runs as run_store
from evaldesk.store.database import Connection

MAX_NOTE_LENGTH = 10_000


def load_graded(workspace: Workspace, run_id: int, case_id: int) -> RunCase | None:
    """Load one case with every repeat, the judge's evidence and each person's grade."""
    with workspace.database.reading() as connection:
        run = existing_run(connection, run_id)
        (cases,) = in_full(connection, run, [case_id])
        return next(iter(with_grades(connection, run, cases, workspace.user)), None)


def give_grades(
    workspace: Workspace,
    run_id: int,
    changes: Sequence[GradeChange],
    progress: Progress = ignore_progress,
    *,
    is_blind: bool = False,
) -> list[GradeChange]:
    """Set the user's grades of a run's outputs, here and wherever else the same outputs are.

    `is_blind` says that they come from the random sample. Returns the changes that would undo it.
    """
    if any(len(change.note) > MAX_NOTE_LENGTH for change in changes):
        raise InvalidInput(tr("A note can have at most {limit:,} characters.", limit=MAX_NOTE_LENGTH))
    by_case = {change.case_id: change for change in changes}
    with workspace.database.writing() as connection:
        run = existing_run(connection, run_id)
        undoing = []
        by_digest: dict[str, GradeChange] = {}
        questions = set()
        for cases in in_full(connection, run, by_case):
            for case in with_grades(connection, run, cases, workspace.user):
                if not case.can_be_graded:
                    raise InvalidInput(tr("Case {order} has no output to grade.", order=case.case_order))
                undoing.append(_as_it_is(case, workspace.user))
                by_digest[output_key(case)[1]] = by_case[case.case_id]
                questions.add(case.content.input)
        runs = {each.id: each for each in run_store.every(connection)}
        places = grade_store.cases_asking(connection, questions)
        for position, (other_id, case_ids) in enumerate(places.items()):
            progress(position / len(places))
            if other := runs.get(other_id):
                _grade_in(connection, workspace, other, case_ids, by_digest, run.dataset_id, is_blind=is_blind)
    return undoing


def _as_it_is(case: RunCase, user: str) -> GradeChange:
    own = next((grade for grade in case.grades if grade.by == user and grade.is_applied), None)
    return GradeChange(case.case_id, own.label, own.note) if own else GradeChange(case.case_id, Label.UNSURE)


def _grade_in(
    connection: Connection,
    workspace: Workspace,
    run: Run,
    case_ids: Sequence[int],
    by_digest: Mapping[str, GradeChange],
    home_dataset_id: int,
    *,
    is_blind: bool,
) -> None:
    """Grade those of a run's cases that have one of the outputs. The grades were given in the home dataset."""
    user = workspace.user
    # Other people may read another dataset, so a note stays where it was written.
    keeps_notes = run.dataset_id == home_dataset_id or not workspace.is_shared
    has_changed = False
    for batch in in_full(connection, run, case_ids):
        cases = [case for case in batch if output_key(case)[1] in by_digest]
        if not cases:
            continue
        known = label_store.of_cases(connection, run.dataset_id, [case.case_id for case in cases])
        grades = {}
        for key in map(output_key, cases):
            change = by_digest[key[1]]
            grade = next((each for each in known.get(key, ()) if each.by == user), Grade(user, change.label))
            is_the_sampled_case = is_blind and key[0] == change.case_id
            grades[key] = grade._replace(
                label=change.label,
                note=storable(change.note) if keeps_notes else grade.note,
                is_applied=True,
                blind_label=change.label if is_the_sampled_case else grade.blind_label,
                given_at=time.time(),
            )
        label_store.put(connection, run.dataset_id, user, grades)
        lay_over(connection, run, cases)
        has_changed = True
    if has_changed:
        grade_store.add_up(connection, run.id)


def apply_earlier_labels(workspace: Workspace, dataset_id: int, progress: Progress = ignore_progress) -> int:
    """Make grades of the user's labels from Evaldesk 0.1.0, in all of a dataset's runs. Returns how many there were."""
    with workspace.database.writing() as connection:
        count = label_store.count_unapplied(connection, dataset_id, workspace.user)
        label_store.apply_all(connection, dataset_id, workspace.user)
        take_up_in_dataset(connection, dataset_id, workspace.user)
    return count
