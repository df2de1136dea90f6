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
_CASE_COLUMNS = (cases.c.id, cases.c.case_order, cases.c.revision_id, *revision_store.CONTENT_COLUMNS)
_SELECT_CASES = select(*_CASE_COLUMNS).select_from(_WITH_CONTENT)
_ROWS_PER_FETCH = 500
# Texts are sorted by this many of their first characters, since a field may have millions.
_SORTED_LENGTH = 200


def id_array(ids: Iterable[int]) -> Sequence[int]:
    """Pack ids into 64 bits each, which is small to hold and quick to send between processes."""
    return array("q", ids)


def _case(row: Sequence[Any]) -> Case:
    case_id, case_order, revision_id, *content = row
    return Case(case_id, case_order, revision_id, revision_store.from_row(content))


def every(connection: Connection, dataset_id: int) -> Iterator[Case]:
    """Stream a dataset's cases in order."""
    query = _SELECT_CASES.where(cases.c.dataset_id == dataset_id).order_by(*_IN_ORDER)
    for rows in connection.execute(query).partitions(_ROWS_PER_FETCH):
        yield from map(_case, rows)


def first(connection: Connection, dataset_id: int) -> Case | None:
    query = _SELECT_CASES.where(cases.c.dataset_id == dataset_id).order_by(*_IN_ORDER).limit(1)
    row = connection.execute(query).first()
    return _case(row) if row else None


def by_ids(connection: Connection, dataset_id: int, case_ids: Iterable[int]) -> Iterator[Case]:
    """Stream the cases with these ids, in the order given. Ids that are not in the dataset are left out."""
    for batch in batched(case_ids, ID_BATCH):
        # Adding zero keeps SQLite from scanning the dataset's index instead of looking the ids up.
        query = _SELECT_CASES.where(cases.c.id.in_(batch), cases.c.dataset_id + 0 == dataset_id)
        found = {case.id: case for case in map(_case, connection.execute(query))}
        yield from (found[case_id] for case_id in batch if case_id in found)


def matching_ids(connection: Connection, dataset_id: int, wanted: CaseFilter) -> Sequence[int]:
    """List the ids of the cases that a filter keeps, in the order that it asks for."""
    needs_content = wanted.search or wanted.tag is not None or wanted.sort_by
    query = select(cases.c.id).select_from(_WITH_CONTENT if needs_content else cases)
    query = query.where(cases.c.dataset_id == dataset_id, *_conditions(dataset_id, wanted))
    if wanted.sort_by and wanted.sort_by.startswith(CUSTOM_PREFIX):
        column = wanted.sort_by.removeprefix(CUSTOM_PREFIX)
        return _sorted_by_custom_column(connection, query, column, wanted.descending)
    order: list[ColumnElement[Any]] = list(_IN_ORDER)
    if wanted.sort_by:
        order.insert(0, func.lower(func.substr(revisions.c[wanted.sort_by], 1, _SORTED_LENGTH)))
    if wanted.descending:
        order = [key.desc() for key in order]
    return id_array(connection.execute(query.order_by(*order)).scalars().all())


def _conditions(dataset_id: int, wanted: CaseFilter) -> Iterator[ColumnElement[bool]]:
    if wanted.search:
        yield revision_store.matches(wanted.search)
    if wanted.tag is not None:
        # LIKE would ignore letter case, and tags differ by it.
        yield func.replace(revisions.c.tags, f'"{inside_json(wanted.tag)}"', "") != revisions.c.tags
    if wanted.problem:
        flagged = select(findings.c.case_id).where(findings.c.dataset_id == dataset_id, ~findings.c.dismissed)
        if wanted.problem != ANY_PROBLEM:
            flagged = flagged.where(findings.c.kind == wanted.problem)
        yield cases.c.id.in_(flagged)


def _sorted_by_custom_column(
    connection: Connection, query: Select[int], column: str, descending: bool
) -> Sequence[int]:
    """Sort numbers by value, and before texts. SQL cannot, since the cells are stored inside JSON."""

    def sort_key(row: Sequence[Any]) -> tuple[bool, float, str]:
        _, names, values = row
        cell = revision_store.custom_cells(names, values).get(column, "")
        is_number = cell.removeprefix("-").replace(".", "", 1).isdecimal()
        number = float(cell) if is_number else 0.0
        return not is_number, number, cell[:_SORTED_LENGTH].casefold()

    with_cells = query.add_columns(revisions.c.custom_names, revisions.c.custom_values).order_by(*_IN_ORDER)
    rows = sorted(connection.execute(with_cells), key=sort_key, reverse=descending)
    return id_array(case_id for case_id, _, _ in rows)


def current_revisions(connection: Connection, dataset_id: int) -> dict[int, int]:
    """Map the id of each of a dataset's cases to the id of its current revision."""
    query = select(cases.c.id, cases.c.revision_id).where(cases.c.dataset_id == dataset_id)
    return dict(connection.execute(query).all())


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
    # A new case has the id of its first revision.
    ids = ids or revision_ids
    revision_store.add(connection, dataset_id, zip(revision_ids, ids, contents, strict=True))
    first_order = next_order(connection, dataset_id)
    rows = [
        (case_id, uuid4().hex, dataset_id, case_order, revision_id)
        for case_order, (case_id, revision_id) in enumerate(zip(ids, revision_ids, strict=True), first_order)
    ]
    insert_rows(connection, cases, rows)
    dataset_store.note_case_change(connection, dataset_id, len(contents), _filled_keys(contents))
    return ids


def revise(connection: Connection, dataset_id: int, contents: Mapping[int, Content]) -> None:
    """Give each case a new current revision. `contents` is by case id."""
    revision_ids = take_ids(connection, len(contents))
    revision_store.add(connection, dataset_id, zip(revision_ids, contents, contents.values(), strict=True))
    connection.execute(
        update(cases).where(cases.c.id == bindparam("case")).values(revision_id=bindparam("revision")),
        [
            {"case": case_id, "revision": revision_id}
            for case_id, revision_id in zip(contents, revision_ids, strict=True)
        ],
    )
    dataset_store.note_case_change(connection, dataset_id, 0, _filled_keys(contents.values()))


def remove(connection: Connection, dataset_id: int, case_ids: Iterable[int]) -> None:
    """Delete cases, and those of their revisions that no run uses. The ids must be this dataset's."""
    removed = 0
    for batch in batched(case_ids, ID_BATCH):
        uuids = connection.execute(delete(cases).where(cases.c.id.in_(batch)).returning(cases.c.uuid)).scalars().all()
        insert_rows(connection, deleted_cases, [(dataset_id, uuid) for uuid in uuids], or_ignore=True)
        removed += len(uuids)
        revision_store.delete_unused(connection, dataset_id, batch)
    dataset_store.note_case_change(connection, dataset_id, -removed)


def drop_unused_columns(connection: Connection, dataset_id: int) -> None:
    """Take the fields that no case fills any longer out of the dataset's `field_keys`."""
    known = connection.execute(select(datasets.c.field_keys).where(datasets.c.id == dataset_id)).scalar_one()
    used = set(_filled_keys(case.content for case in every(connection, dataset_id)))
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


def _filled_keys(contents: Iterable[Content]) -> list[str]:
    """List the keys of the fields that these cases fill. A key may come more than once."""
    # Most cases fill the same fields, so one case of each such pattern is enough.
    by_pattern = {(*map(bool, content), *content.custom): content for content in contents}
    return [key for content in by_pattern.values() for key in content.filled_keys()]
