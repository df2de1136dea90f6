"""The labels that people give outputs in a review."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select

from evaldesk.domain.reviews import Label
from evaldesk.store.tables import labels


class StoredLabel(NamedTuple):
    label: Label
    note: str


def of_dataset(connection: Connection, dataset_id: int, user: str) -> dict[tuple[int, str], StoredLabel]:
    """A user's labels in a dataset, by the case's id and the digest of the output."""
    query = select(labels.c.case_id, labels.c.digest, labels.c.label, labels.c.note).where(
        labels.c.dataset_id == dataset_id, labels.c.creator == user
    )
    rows = connection.execute(query)
    return {(case_id, digest): StoredLabel(Label(label), note) for case_id, digest, label, note in rows}


def put(connection: Connection, dataset_id: int, user: str, case_id: int, digest: str, label: Label, note: str) -> None:
    """Stores a user's label on one exact output, in place of any earlier one."""
    key = {"dataset_id": dataset_id, "creator": user, "case_id": case_id, "digest": digest}
    connection.execute(delete(labels).filter_by(**key))
    connection.execute(insert(labels).values(**key, label=label, note=note))


def count(connection: Connection, dataset_id: int, user: str) -> int:
    """How many labels a user has given in a dataset, over all its runs."""
    return connection.execute(
        select(func.count()).where(labels.c.dataset_id == dataset_id, labels.c.creator == user)
    ).scalar_one()
