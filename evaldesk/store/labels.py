"""A person's verdicts on outputs."""

from sqlalchemy import Connection, delete, func, insert, select

from evaldesk.store.tables import labels


def of_dataset(connection: Connection, dataset_id: int, user: str) -> dict[tuple[int, str], tuple[str, str]]:
    """By case and digest: the label and the note."""
    rows = connection.execute(select(labels).where(labels.c.dataset_id == dataset_id, labels.c.creator == user))
    return {(case_id, digest): (label, note) for _, _, case_id, digest, label, note in rows}


def put(connection: Connection, dataset_id: int, user: str, case_id: int, digest: str, label: str, note: str) -> None:
    key = {"dataset_id": dataset_id, "creator": user, "case_id": case_id, "digest": digest}
    connection.execute(delete(labels).filter_by(**key))
    connection.execute(insert(labels).values(**key, label=label, note=note))


def count(connection: Connection, dataset_id: int, user: str) -> int:
    return connection.execute(
        select(func.count()).where(labels.c.dataset_id == dataset_id, labels.c.creator == user)
    ).scalar_one()
