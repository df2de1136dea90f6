"""Queries on datasets."""

from collections.abc import Iterable
from dataclasses import fields
from itertools import batched
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, case, delete, func, insert, select, update

from evaldesk.domain.datasets import Dataset, Scope
from evaldesk.store.sql import ID_BATCH, is_visible_dataset, take_ids
from evaldesk.store.tables import cases, datasets, items, jobs, judged_pairs, now, pairwise, revisions, runs

_LAST_ORDER = select(func.coalesce(func.max(cases.c.case_order), 0)).where(cases.c.dataset_id == datasets.c.id)
_COLUMNS = [
    _LAST_ORDER.scalar_subquery().label(field.name) if field.name == "last_order" else datasets.c[field.name]
    for field in fields(Dataset)
]


def _select(connection: Connection, *conditions: ColumnElement[bool]) -> list[Dataset]:
    rows = connection.execute(
        select(*_COLUMNS).where(is_visible_dataset(connection), *conditions).order_by(datasets.c.id)
    ).mappings()
    return [_dataset(**row) for row in rows]


def _dataset(scope: str, field_keys: list[str], **others: Any) -> Dataset:
    return Dataset(scope=Scope(scope), field_keys=tuple(field_keys), **others)


def published(connection: Connection) -> list[Dataset]:
    """The datasets that are not staged, with those in the trash."""
    return _select(connection, ~datasets.c.staged)


def staged(connection: Connection) -> list[Dataset]:
    """The datasets that are being filled, or whose filling was cut short."""
    return _select(connection, datasets.c.staged)


def get(connection: Connection, dataset_id: int) -> Dataset | None:
    return next(iter(_select(connection, datasets.c.id == dataset_id)), None)


def with_source_digest(connection: Connection, digest: str) -> Dataset | None:
    """The dataset that was imported from the file with this digest, and has not changed since."""
    live = (~datasets.c.staged, datasets.c.deleted_at.is_(None))
    return next(iter(_select(connection, datasets.c.source_digest == digest, *live)), None)


def add_staged(connection: Connection, uuid: str, creator: str) -> int:
    """Add an empty dataset that is not listed until it is published, and return its id."""
    (dataset_id,) = take_ids(connection)
    connection.execute(
        insert(datasets).values(
            id=dataset_id,
            uuid=uuid,
            name="",
            description="",
            creator=creator,
            scope=Scope.PERSONAL,
            allow_empty_reference=True,
            total_cases=0,
            field_keys=[],
            version=0,
            open_findings=0,
            updated_at=now(),
            staged=True,
        )
    )
    return dataset_id


def hand_over(connection: Connection, leaver: str, heir: str) -> int:
    """Give the leaver's datasets, jobs, runs and saved items to the heir. Returns the number of datasets."""
    dataset_count = _hand_over_named(connection, datasets, leaver, heir)
    _hand_over_named(connection, items, leaver, heir)
    for table in (jobs, runs, pairwise, judged_pairs):
        connection.execute(update(table).where(table.c.creator == leaver).values(creator=heir))
    return dataset_count


def _hand_over_named(connection: Connection, table: Table, leaver: str, heir: str) -> int:
    """Hand over rows whose names must differ, and count them. A name that the heir has gets the leaver's added."""
    taken = select(table.c.name).where(table.c.creator == heir).correlate(None)
    name = case((table.c.name.in_(taken), table.c.name + f" ({leaver})"), else_=table.c.name)
    statement = update(table).where(table.c.creator == leaver)
    return connection.execute(statement.values(creator=heir, name=name, version=table.c.version + 1)).rowcount


def change(connection: Connection, dataset_id: int, **values: Any) -> None:
    """Set columns of a dataset, and raise its version."""
    connection.execute(
        update(datasets).where(datasets.c.id == dataset_id).values(version=datasets.c.version + 1, **values)
    )


def note_case_change(connection: Connection, dataset_id: int, added: int, field_keys: Iterable[str] = ()) -> None:
    """Update a dataset's total and its fields. Every write to cases calls this in the same transaction."""
    known = connection.execute(select(datasets.c.field_keys).where(datasets.c.id == dataset_id)).scalar_one()
    change(
        connection,
        dataset_id,
        total_cases=datasets.c.total_cases + added,
        field_keys=list(dict.fromkeys([*known, *field_keys])),
        source_digest=None,
        updated_at=now(),
    )


def remove_empty(connection: Connection, dataset_id: int) -> None:
    """Delete a dataset whose cases and runs are gone, with its remaining revisions."""
    connection.execute(delete(revisions).where(revisions.c.dataset_id == dataset_id))
    connection.execute(delete(datasets).where(datasets.c.id == dataset_id))


def names_with_questions(connection: Connection, questions: Iterable[str]) -> list[str]:
    """The names of the datasets in which a case has one of these questions."""
    current = cases.join(revisions, revisions.c.id == cases.c.revision_id).join(datasets)
    query = select(datasets.c.name).select_from(current).distinct()
    names: list[str] = []
    for batch in batched(questions, ID_BATCH):
        names += connection.execute(query.where(revisions.c.input.in_(batch))).scalars()
    return names
