"""Queries on a dataset's cases."""

import json
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, func, select, update

from evaldesk.domain.cases import CUSTOM_PREFIX, Case, Content
from evaldesk.domain.datasets import ANY_PROBLEM, CaseFilter
from evaldesk.store import datasets as dataset_store
from evaldesk.store import revisions as revision_store
from evaldesk.store.sql import ID_BATCH, insert_rows, inside_json, take_ids
from evaldesk.store.tables import cases, datasets, deleted_cases, findings, revisions, run_cases, runs

_WITH_CONTENT = cases.join(revisions, revisions.c.id == cases.c.revision_id)
_IN_ORDER = (cases.c.case_order, cases.c.id)
_FULL = select(cases.c.id, cases.c.case_order, cases.c.revision_id, *revision_store.CONTENT_COLUMNS).select_from(
    _WITH_CONTENT
)


def _case(row: Sequence[Any]) -> Case:
    return Case(row[0], row[1], row[2], revision_store.from_row(row[3:]))


def every(connection: Connection, dataset_id: int) -> Iterator[Case]:
    """In order, streamed."""
    query = _FULL.where(cases.c.dataset_id == dataset_id).order_by(*_IN_ORDER)
    for rows in connection.execute(query).partitions(500):
        yield from map(_case, rows)


def first(connection: Connection, dataset_id: int) -> Case | None:
    row = connection.execute(_FULL.where(cases.c.dataset_id == dataset_id).order_by(*_IN_ORDER).limit(1)).first()
    return _case(row) if row else None


def by_ids(connection: Connection, dataset_id: int, case_ids: Iterable[int]) -> Iterator[Case]:
    """In the order given. Ids that are not in the dataset are left out."""
    for batch in batched(case_ids, ID_BATCH):
        # Adding zero keeps SQLite from scanning the dataset's index instead of looking the ids up.
        query = _FULL.where(cases.c.id.in_(batch), cases.c.dataset_id + 0 == dataset_id)
        found = {row[0]: _case(row) for row in connection.execute(query)}
        yield from (found[case_id] for case_id in batch if case_id in found)


def matching_ids(connection: Connection, dataset_id: int, wanted: CaseFilter) -> Sequence[int]:
    needs_content = wanted.search or wanted.tag is not None or wanted.sort_by
    query = select(cases.c.id).select_from(_WITH_CONTENT if needs_content else cases)
    query = query.where(cases.c.dataset_id == dataset_id, *_conditions(dataset_id, wanted))
    if wanted.sort_by and wanted.sort_by.startswith(CUSTOM_PREFIX):
        return _sorted_by_custom_column(connection, query, wanted)
    order: Sequence[ColumnElement[Any]] = _IN_ORDER
    if wanted.sort_by:
        order = (func.lower(func.substr(revisions.c[wanted.sort_by], 1, 200)), *order)
    query = query.order_by(*(key.desc() if wanted.descending else key for key in order))
    return array("q", connection.execute(query).scalars().all())


def _conditions(dataset_id: int, wanted: CaseFilter) -> Iterator[ColumnElement[bool]]:
    if wanted.search:
        yield revision_store.matches(wanted.search)
    if wanted.tag is not None:
        # LIKE would ignore letter case, and tags differ by it.
        yield func.replace(revisions.c.tags, f'"{inside_json(wanted.tag)}"', "") != revisions.c.tags
    if wanted.problem:
        flagged = select(findings.c.case_id).where(findings.c.dataset_id == dataset_id, ~findings.c.dismissed)
        yield cases.c.id.in_(
            flagged if wanted.problem == ANY_PROBLEM else flagged.where(findings.c.kind == wanted.problem)
        )


def _sorted_by_custom_column(connection: Connection, query: Select[int], wanted: CaseFilter) -> Sequence[int]:
    column = (wanted.sort_by or "").removeprefix(CUSTOM_PREFIX)

    def key(row: Sequence[Any]) -> tuple[bool, float, str]:
        cell = dict(zip(json.loads(row[1] or "[]"), json.loads(row[2] or "[]"), strict=True)).get(column, "")
        is_number = cell.removeprefix("-").replace(".", "", 1).isdecimal()
        return not is_number, float(cell) if is_number else 0.0, cell[:200].casefold()

    rows = connection.execute(
        query.add_columns(revisions.c.custom_names, revisions.c.custom_values).order_by(*_IN_ORDER)
    )
    return array("q", (row[0] for row in sorted(rows, key=key, reverse=wanted.descending)))


def current_revisions(connection: Connection, dataset_id: int) -> dict[int, int]:
    return dict(
        connection.execute(select(cases.c.id, cases.c.revision_id).where(cases.c.dataset_id == dataset_id)).all()
    )


def tag_counts(connection: Connection, dataset_id: int) -> dict[str, int]:
    query = (
        select(revisions.c.tags, func.count())
        .select_from(_WITH_CONTENT)
        .where(cases.c.dataset_id == dataset_id, revisions.c.tags.is_not(None))
        .group_by(revisions.c.tags)
    )
    counts: Counter[str] = Counter()
    for tags, count in connection.execute(query):
        counts.update(dict.fromkeys(json.loads(tags), count))
    return dict(sorted(counts.items()))


def ids_lacking(connection: Connection, dataset_id: int, field: str) -> Sequence[int]:
    empty = func.coalesce(func.trim(revisions.c[field]), "") == ""
    query = select(cases.c.id).select_from(_WITH_CONTENT).where(cases.c.dataset_id == dataset_id, empty)
    return connection.execute(query).scalars().all()


def append(
    connection: Connection, dataset_id: int, contents: Sequence[Content], ids: Sequence[int] = ()
) -> Sequence[int]:
    """Add cases after the last one. `ids` is for cases that an undo removed and a redo brings back."""
    revision_ids = take_ids(connection, len(contents))
    ids = ids or revision_ids
    first = next_order(connection, dataset_id)
    revision_store.add(connection, dataset_id, zip(revision_ids, ids, contents, strict=True))
    rows = [(ids[n], uuid4().hex, dataset_id, first + n, revision_ids[n]) for n in range(len(contents))]
    insert_rows(connection, cases, rows)
    dataset_store.note_case_change(connection, dataset_id, len(contents), _keys_of(contents))
    return ids


def revise(connection: Connection, dataset_id: int, contents: Mapping[int, Content]) -> None:
    revision_ids = take_ids(connection, len(contents))
    revision_store.add(connection, dataset_id, zip(revision_ids, contents, contents.values(), strict=True))
    connection.execute(
        update(cases).where(cases.c.id == bindparam("case")).values(revision_id=bindparam("revision")),
        [
            {"case": case_id, "revision": revision_id}
            for case_id, revision_id in zip(contents, revision_ids, strict=True)
        ],
    )
    dataset_store.note_case_change(connection, dataset_id, 0, _keys_of(contents.values()))


def remove(connection: Connection, dataset_id: int, case_ids: Iterable[int]) -> None:
    """The ids must be this dataset's."""
    removed = 0
    for batch in batched(case_ids, ID_BATCH):
        uuids = connection.execute(delete(cases).where(cases.c.id.in_(batch)).returning(cases.c.uuid)).scalars().all()
        insert_rows(connection, deleted_cases, [(dataset_id, uuid) for uuid in uuids], or_ignore=True)
        removed += len(uuids)
        revision_store.delete_unused(connection, dataset_id, batch)
    dataset_store.note_case_change(connection, dataset_id, -removed)


def drop_unused_columns(connection: Connection, dataset_id: int) -> None:
    known = connection.execute(select(datasets.c.field_keys).where(datasets.c.id == dataset_id)).scalar_one()
    used = set(_keys_of(case.content for case in every(connection, dataset_id)))
    dataset_store.change(connection, dataset_id, field_keys=[key for key in known if key in used])


def move_all(connection: Connection, source_id: int, target_id: int, field_keys: Iterable[str]) -> None:
    """Put a staged dataset's cases after the target's last one."""
    offset = next_order(connection, target_id)
    connection.execute(update(revisions).where(revisions.c.dataset_id == source_id).values(dataset_id=target_id))
    statement = update(cases).where(cases.c.dataset_id == source_id)
    moved = connection.execute(statement.values(dataset_id=target_id, case_order=cases.c.case_order + offset)).rowcount
    dataset_store.note_case_change(connection, target_id, moved, field_keys)


def names_of_runs_using(connection: Connection, dataset_id: int, case_ids: Iterable[int]) -> list[str]:
    names: dict[int, str] = {}
    for batch in batched(case_ids, ID_BATCH):
        uses = select(run_cases.c.case_id).where(run_cases.c.run_id == runs.c.id, run_cases.c.case_id.in_(batch))
        query = select(runs.c.id, runs.c.name).where(runs.c.dataset_id == dataset_id, uses.exists())
        names.update((run_id, name) for run_id, name in connection.execute(query))
    return list(names.values())


def next_order(connection: Connection, dataset_id: int) -> int:
    last = connection.execute(select(func.max(cases.c.case_order)).where(cases.c.dataset_id == dataset_id)).scalar()
    return 0 if last is None else int(last) + 1


def _keys_of(contents: Iterable[Content]) -> list[str]:
    # Most cases fill the same fields, so each distinct shape is looked at once.
    shapes = {(*map(bool, content), *content.custom): content for content in contents}
    return [key for content in shapes.values() for key in content.filled_keys()]
