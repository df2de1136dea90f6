"""Case revisions: written once, and changed only by a purge."""

import json
import time
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import batched
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, select

from evaldesk.domain.case_fields import CASE_FIELDS, STRUCTURED_FIELDS
from evaldesk.domain.cases import Content
from evaldesk.domain.tool_calls import NO_CALLS
from evaldesk.store.sql import ID_BATCH, holds_text, insert_rows, to_json
from evaldesk.store.tables import cases, revisions, run_cases, runs

CONTENT_COLUMNS = tuple(revisions.c)[4:]
# The position of each field that is stored as JSON, and its value when it is blank.
_STRUCTURED = {n: Content._field_defaults[key] for n, key in enumerate(CASE_FIELDS) if key in STRUCTURED_FIELDS}


class Revision(NamedTuple):
    id: int
    created_at: datetime
    content: Content
    run_names: list[str]


def to_row(content: Content) -> list[Any]:
    """The values of `CONTENT_COLUMNS`."""
    row: list[Any] = list(content)
    custom = row.pop()
    for position in _STRUCTURED:
        row[position] = to_json(row[position]) if row[position] else None
    row += (to_json(list(custom)), to_json(list(custom.values()))) if custom else (None, None)
    return row


def from_row(row: Sequence[Any]) -> Content:
    *values, names, cells = row
    for position, empty in _STRUCTURED.items():
        if values[position] is None:
            values[position] = empty
        else:
            parsed = json.loads(values[position])
            # Only a list of tool calls is stored while it is empty.
            values[position] = (tuple(parsed) or NO_CALLS) if isinstance(parsed, list) else parsed
    values.append(dict(zip(json.loads(names), json.loads(cells), strict=True)) if names else {})
    return Content._make(values)


def add(connection: Connection, dataset_id: int, entries: Iterable[tuple[int, int, Content]]) -> None:
    """Each entry is a revision id, its case's id and the content."""
    moment = time.time()
    insert_rows(
        connection,
        revisions,
        [(id_, case_id, moment, dataset_id, *to_row(content)) for id_, case_id, content in entries],
    )


def contents(connection: Connection, revision_ids: Iterable[int]) -> dict[int, Content]:
    return {
        row[0]: from_row(row[1:])
        for batch in batched(revision_ids, ID_BATCH)
        for row in connection.execute(select(revisions.c.id, *CONTENT_COLUMNS).where(revisions.c.id.in_(batch)))
    }


def all_of_cases(connection: Connection, case_ids: Iterable[int]) -> list[Content]:
    return [
        from_row(row)
        for batch in batched(case_ids, ID_BATCH)
        for row in connection.execute(select(*CONTENT_COLUMNS).where(revisions.c.case_id.in_(batch)))
    ]


def history(connection: Connection, dataset_id: int, case_id: int) -> list[Revision]:
    """Newest first."""
    used_by: dict[int, list[str]] = {}
    uses = (
        select(run_cases.c.revision_id, runs.c.name)
        .join_from(runs, run_cases)
        .where(runs.c.dataset_id == dataset_id, run_cases.c.case_id == case_id)
        .order_by(runs.c.id)
    )
    for revision_id, name in connection.execute(uses):
        used_by.setdefault(revision_id, []).append(name)
    rows = connection.execute(select(revisions).where(revisions.c.case_id == case_id).order_by(revisions.c.id.desc()))
    return [
        Revision(row[0], datetime.fromtimestamp(row[2], UTC), from_row(row[4:]), used_by.get(row[0], []))
        for row in rows
    ]


def delete_unused(connection: Connection, dataset_id: int, case_ids: Sequence[int]) -> None:
    used = exists().where(
        run_cases.c.run_id.in_(select(runs.c.id).where(runs.c.dataset_id == dataset_id)),
        run_cases.c.case_id == revisions.c.case_id,
        run_cases.c.revision_id == revisions.c.id,
    )
    current = select(cases.c.revision_id).where(cases.c.id.in_(case_ids))
    connection.execute(
        delete(revisions).where(revisions.c.case_id.in_(case_ids), revisions.c.id.not_in(current), ~used)
    )


def matches(needle: str) -> ColumnElement[bool]:
    searched = [key for key, field in CASE_FIELDS.items() if field.is_searched]
    plain = [revisions.c[key] for key in searched if key not in STRUCTURED_FIELDS]
    as_json = [revisions.c[key] for key in searched if key in STRUCTURED_FIELDS]
    return holds_text(needle, plain, [*as_json, revisions.c.custom_values])


def answered_questions(connection: Connection, case_ids: Iterable[int]) -> dict[int, str]:
    """Each case's question as it stood when its present reference answer was written."""
    first_with: dict[int, dict[str, str]] = {}
    latest: dict[int, str] = {}
    for batch in batched(case_ids, ID_BATCH):
        query = select(revisions.c.case_id, revisions.c.input, revisions.c.expected_output)
        for case_id, question, reference in connection.execute(
            query.where(revisions.c.case_id.in_(batch)).order_by(revisions.c.id)
        ):
            first_with.setdefault(case_id, {}).setdefault(reference, question)
            latest[case_id] = reference
    return {case_id: first_with[case_id][reference] for case_id, reference in latest.items()}
