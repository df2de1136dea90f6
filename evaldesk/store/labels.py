"""The grades that people give outputs."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import batched
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select, tuple_, update

from evaldesk.domain.grades import Grade, Label
from evaldesk.store.sql import ID_BATCH, insert_rows
from evaldesk.store.tables import labels

type OutputKey = tuple[int, str]
"""A case's id, and a digest of its question, its reference and one run's outputs."""

_GRADE_COLUMNS = [labels.c.creator, *(labels.c[name] for name in Grade._fields[1:])]
# Each key takes two parameters.
_KEYS_AT_ONCE = ID_BATCH // 4


def own(connection: Connection, dataset_id: int, user: str) -> dict[OutputKey, Grade]:
    """All of a user's grades in a dataset."""
    query = select(labels.c.case_id, labels.c.digest, *_GRADE_COLUMNS)
    rows = connection.execute(query.where(labels.c.dataset_id == dataset_id, labels.c.creator == user))
    return {(row.case_id, row.digest): _grade(row) for row in rows}


def of_cases(connection: Connection, dataset_id: int, case_ids: Collection[int]) -> dict[OutputKey, list[Grade]]:
    """Everyone's grades of these cases' outputs, the latest first."""
    found: defaultdict[OutputKey, list[Grade]] = defaultdict(list)
    query = select(labels.c.case_id, labels.c.digest, *_GRADE_COLUMNS).where(labels.c.dataset_id == dataset_id)
    for batch in batched(case_ids, ID_BATCH):
        for row in connection.execute(query.where(labels.c.case_id.in_(batch)).order_by(labels.c.given_at.desc())):
            found[row.case_id, row.digest].append(_grade(row))
    return found


def latest_by_digest(connection: Connection, user: str, digests: Collection[str]) -> dict[str, Grade]:
    """The user's latest applied grade of each of these outputs, in whichever dataset."""
    query = select(labels.c.digest, *_GRADE_COLUMNS).where(labels.c.creator == user, labels.c.is_applied)
    found: dict[str, Grade] = {}
    for batch in batched(digests, ID_BATCH):
        rows = connection.execute(query.where(labels.c.digest.in_(batch)).order_by(labels.c.given_at))
        found |= {row.digest: _grade(row) for row in rows}
    return found


def _grade(row: Row[*tuple[Any, ...]]) -> Grade:
    blind_label = Label(row.blind_label) if row.blind_label else None
    return Grade(
        row.creator, Label(row.label), row.note, row.is_applied, blind_label, row.given_at, row.tuned_at, row.has_tested
    )


def put(connection: Connection, dataset_id: int, user: str, grades: Mapping[OutputKey, Grade]) -> None:
    """Store a user's grades, each in place of any earlier one of that output."""
    is_own = labels.c.dataset_id == dataset_id, labels.c.creator == user
    for keys in batched(grades, _KEYS_AT_ONCE):
        has_key = (
            labels.c.case_id.in_([case_id for case_id, _ in keys]),
            tuple_(labels.c.case_id, labels.c.digest).in_(keys),
        )
        connection.execute(delete(labels).where(*is_own, *has_key))
    insert_rows(connection, labels, [(dataset_id, user, *key, *_stored(grade)) for key, grade in grades.items()])


def _stored(grade: Grade) -> tuple[object, ...]:
    blind_label = grade.blind_label.value if grade.blind_label else None
    return (
        grade.label.value,
        grade.note,
        grade.is_applied,
        blind_label,
        grade.given_at,
        grade.tuned_at,
        grade.has_tested,
    )


def count_blind(connection: Connection, dataset_id: int, user: str) -> int:
    """How many labels a user has given blind in a dataset, over all its runs."""
    query = select(func.count(labels.c.blind_label)).where(labels.c.dataset_id == dataset_id, labels.c.creator == user)
    return connection.execute(query).scalar_one()


def count_unapplied(connection: Connection, dataset_id: int, user: str) -> int:
    is_waiting = ~labels.c.is_applied, labels.c.label != Label.UNSURE
    query = select(func.count()).where(labels.c.dataset_id == dataset_id, labels.c.creator == user, *is_waiting)
    return connection.execute(query).scalar_one()


def apply_all(connection: Connection, dataset_id: int, user: str) -> None:
    is_own = labels.c.dataset_id == dataset_id, labels.c.creator == user
    connection.execute(update(labels).where(*is_own).values(is_applied=True))
