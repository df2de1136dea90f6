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

CONTENT_COLUMNS = (*(revisions.c[key] for key in CASE_FIELDS), revisions.c.custom_names, revisions.c.custom_values)
"""The columns that hold a `Content`, in the order that `to_row` and `from_row` use."""

# The position of each field that is stored as JSON, and its value when it is blank.
_BLANKS_OF_JSON_FIELDS = {
    position: Content._field_defaults[key] for position, key in enumerate(CASE_FIELDS) if key in STRUCTURED_FIELDS
}


class Revision(NamedTuple):
    """One entry of a case's history, with the runs that used it."""

    id: int
    created_at: datetime
    content: Content
    run_names: list[str]


def to_row(content: Content) -> list[Any]:
    """Encode content as the values of `CONTENT_COLUMNS`."""
    row: list[Any] = list(content)
    custom = row.pop()
    for position in _BLANKS_OF_JSON_FIELDS:
        row[position] = to_json(row[position]) if row[position] else None
    if custom:
        row += (to_json(list(custom)), to_json(list(custom.values())))
    else:
        row += (None, None)
    return row


def from_row(row: Sequence[Any]) -> Content:
    """Decode the values of `CONTENT_COLUMNS`."""
    *values, custom_names, custom_values = row
    for position, blank in _BLANKS_OF_JSON_FIELDS.items():
        if values[position] is None:
            values[position] = blank
            continue
        parsed = json.loads(values[position])
        if isinstance(parsed, list):
            # Only a list of tool calls is stored while it is empty.
            parsed = tuple(parsed) or NO_CALLS
        values[position] = parsed
    values.append(custom_cells(custom_names, custom_values))
    return Content._make(values)


def custom_cells(names: str | None, values: str) -> dict[str, str]:
    """Decode the two JSON lists that hold a case's custom columns."""
    if not names:
        return {}
    return dict(zip(json.loads(names), json.loads(values), strict=True))


def add(connection: Connection, dataset_id: int, entries: Iterable[tuple[int, int, Content]]) -> None:
    """Insert revisions. Each entry is a revision's id, its case's id and its content."""
    created_at = time.time()
    rows = [
        (revision_id, case_id, created_at, dataset_id, *to_row(content)) for revision_id, case_id, content in entries
    ]
    insert_rows(connection, revisions, rows)


def contents(connection: Connection, revision_ids: Iterable[int]) -> dict[int, Content]:
    """Load the content of revisions, by revision id."""
    found = {}
    for batch in batched(revision_ids, ID_BATCH):
        query = select(revisions.c.id, *CONTENT_COLUMNS).where(revisions.c.id.in_(batch))
        for revision_id, *content in connection.execute(query):
            found[revision_id] = from_row(content)
    return found


def all_of_cases(connection: Connection, case_ids: Iterable[int]) -> list[Content]:
    """Load the content of every revision of these cases, in no particular order."""
    return [
        from_row(row)
        for batch in batched(case_ids, ID_BATCH)
        for row in connection.execute(select(*CONTENT_COLUMNS).where(revisions.c.case_id.in_(batch)))
    ]


def history(connection: Connection, dataset_id: int, case_id: int) -> list[Revision]:
    """List a case's revisions, the newest first."""
    used_by: dict[int, list[str]] = {}
    uses = (
        select(run_cases.c.revision_id, runs.c.name)
        .join_from(runs, run_cases)
        .where(runs.c.dataset_id == dataset_id, run_cases.c.case_id == case_id)
        .order_by(runs.c.id)
    )
    for revision_id, name in connection.execute(uses):
        used_by.setdefault(revision_id, []).append(name)
    query = (
        select(revisions.c.id, revisions.c.created_at, *CONTENT_COLUMNS)
        .where(revisions.c.case_id == case_id)
        .order_by(revisions.c.id.desc())
    )
    return [
        Revision(revision_id, datetime.fromtimestamp(created_at, UTC), from_row(content), used_by.get(revision_id, []))
        for revision_id, created_at, *content in connection.execute(query)
    ]


def delete_unused(connection: Connection, dataset_id: int, case_ids: Sequence[int]) -> None:
    """Delete the revisions of these cases that are neither current nor used by a run."""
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
    """Build the condition that a revision holds the text in a searched field or a custom column."""
    searched = [key for key, field in CASE_FIELDS.items() if field.is_searched]
    plain = [revisions.c[key] for key in searched if key not in STRUCTURED_FIELDS]
    as_json = [revisions.c[key] for key in searched if key in STRUCTURED_FIELDS]
    return holds_text(needle, plain, [*as_json, revisions.c.custom_values])


def answered_questions(connection: Connection, case_ids: Iterable[int]) -> dict[int, str]:
    """Each case's question as it stood when its present reference answer was written."""
    first_question: dict[tuple[int, str], str] = {}
    present_reference: dict[int, str] = {}
    for batch in batched(case_ids, ID_BATCH):
        query = (
            select(revisions.c.case_id, revisions.c.input, revisions.c.expected_output)
            .where(revisions.c.case_id.in_(batch))
            .order_by(revisions.c.id)
        )
        for case_id, question, reference in connection.execute(query):
            first_question.setdefault((case_id, reference), question)
            present_reference[case_id] = reference
    return {case_id: first_question[case_id, reference] for case_id, reference in present_reference.items()}
