"""The one exception to immutable history: rewriting text that must be gone from the workspace."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import batched
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    Text,
    cast,
    delete,
    func,
    literal,
    or_,
    select,
    true,
    tuple_,
    union,
    update,
)

from evaldesk.domain.cases import Content
from evaldesk.domain.cells import map_text
from evaldesk.domain.text.multi_replacer import MultiReplacer
from evaldesk.domain.text.privacy import PURGED
from evaldesk.store import judge_cache
from evaldesk.store import revisions as revision_store
from evaldesk.store.file_database import open_read_only
from evaldesk.store.sql import ID_BATCH, insert_rows, login_of, to_json
from evaldesk.store.tables import (
    cases,
    datasets,
    evidence,
    findings,
    items,
    jobs,
    labels,
    metadata,
    prompt_versions,
    purged_cases,
    results,
    revisions,
    run_cases,
    runs,
    scores,
    settings,
    tickets,
)
from evaldesk.store.tables import judge_cache as judge_cache_table

# A column that can hold users' text is in one of these three tables. A test sees to that.
# Besides the revisions: a purge rewrites these.
REWRITTEN: dict[Table, tuple[str, ...]] = {
    results: ("output", "error", "reasoning", "fields"),
    scores: ("reason", "tally"),
    evidence: ("body",),
    labels: ("note",),
    jobs: ("name", "message"),
    runs: ("name", "source", "spec", "eval_path"),
    datasets: ("description",),
    tickets: ("refusal",),
    settings: ("value",),
}
# A judge may have reworded the text, so these are emptied without a search.
EMPTIED: dict[Table, tuple[str, ...]] = {runs: ("summary", "themes"), judge_cache_table: ("entry",)}
# These are in use, and only their user should change them. A purge names those that hold the text.
REPORTED: dict[Table, tuple[str, ...]] = {
    datasets: ("name", "field_keys"),
    findings: ("field",),
    runs: ("scored_by",),
    items: ("name", "body"),
    prompt_versions: ("body",),
}
_CONTENT_NAMES = [column.name for column in revision_store.CONTENT_COLUMNS]
# By table: the column that says whose row it is, and the table which that names.
_HOLDERS = {"run_id": runs, "item_id": items, "dataset_id": datasets}


class Holders(NamedTuple):
    """The names of what still holds a text."""

    datasets: list[str]
    runs: list[str]
    items: list[str]
    has_others: bool


def all_revisions(connection: Connection) -> Iterator[tuple[int, int, bool, Content]]:
    """Each revision's id, its dataset, whether it is a case's current one, and its content."""
    query = select(revisions.c.id, revisions.c.dataset_id, cases.c.revision_id, *revision_store.CONTENT_COLUMNS)
    for rows in connection.execute(
        query.select_from(revisions.outerjoin(cases, cases.c.id == revisions.c.case_id))
    ).partitions(500):
        for row in rows:
            yield row[0], row[1], row[0] == row[2], revision_store.from_row(row[3:])


def past_revisions(connection: Connection, dataset_id: int) -> dict[int, list[Content]]:
    """By case: the earlier revisions of a dataset's cases, and what its runs keep of deleted ones."""
    current = select(cases.c.revision_id).where(cases.c.dataset_id == dataset_id)
    case_ids = union(
        select(cases.c.id).where(cases.c.dataset_id == dataset_id),
        select(run_cases.c.case_id).join(runs).where(runs.c.dataset_id == dataset_id),
    )
    query = select(revisions.c.case_id, *revision_store.CONTENT_COLUMNS)
    past: dict[int, list[Content]] = {}
    for row in connection.execute(query.where(revisions.c.case_id.in_(case_ids), revisions.c.id.not_in(current))):
        past.setdefault(row[0], []).append(revision_store.from_row(row[1:]))
    return past


def overwrite_revision(connection: Connection, revision_id: int, content: Content) -> None:
    values = dict(zip(_CONTENT_NAMES, revision_store.to_row(content), strict=True))
    connection.execute(update(revisions).where(revisions.c.id == revision_id).values(values))


def rewrite_other_text(connection: Connection, replacer: MultiReplacer) -> None:
    for table, names in REWRITTEN.items():
        key = list(table.primary_key)
        for name in names:
            rows = connection.execute(
                select(table.c[name], *key).where(table.c[name].is_not(None), _may_purge(connection, table))
            )
            for value, *key_values in [
                (new, *row[1:]) for row in rows if (new := _erased(replacer, name, row[0])) != row[0]
            ]:
                is_row = (column == part for column, part in zip(key, key_values, strict=True))
                connection.execute(update(table).where(*is_row).values({name: value}))
    # Those that a clearing of the cache keeps: the steps that a judge derived from criteria.
    kept = connection.execute(select(judge_cache_table.c.key, judge_cache_table.c.entry)).all()
    for cache_key in [cache_key for cache_key, entry in kept if replacer.finds(entry)]:
        connection.execute(delete(judge_cache_table).where(judge_cache_table.c.key == cache_key))


def _erased(replacer: MultiReplacer, name: str, value: Any) -> Any:
    """What is stored as JSON keeps its shape, and the keys that the code reads it by."""
    if name == "fields":
        return to_json({key: replacer.within(field) for key, field in json.loads(value).items()})
    if name == "body" or (name == "tally" and value.startswith("[")):
        return to_json(map_text(json.loads(value), replacer)) if replacer.finds(value) else value
    return map_text(value, replacer)


def drop_derived_text(connection: Connection, user: str, dataset_ids: Iterable[int]) -> None:
    judge_cache.clear_for_purge(connection, user, dataset_ids)
    connection.execute(update(runs).where(_may_purge(connection, runs)).values(summary=None, themes=None))


def holders_of(connection: Connection, replacer: MultiReplacer) -> Holders:
    """Searches every column that can hold text, as it is stored."""
    ids: dict[Table | None, set[int]] = defaultdict(set)
    searched = [(revisions, tuple(_CONTENT_NAMES)), *REWRITTEN.items(), *EMPTIED.items(), *REPORTED.items()]
    for table, names in searched:
        link, holder = _holder_of(table)
        query = select(table.c[link] if link else literal(0), *(cast(table.c[name], Text) for name in names))
        for rows in connection.execute(query).partitions(500):
            ids[holder].update(row[0] for row in rows if any(text and replacer.finds(text) for text in row[1:]))

    def names_in(table: Table) -> list[str]:
        named = connection.execute(select(table.c.id, table.c.name).order_by(table.c.id))
        return [name for row_id, name in named if row_id in ids[table]]

    return Holders(names_in(datasets), names_in(runs), names_in(items), bool(ids[None]))


def _holder_of(table: Table) -> tuple[str | None, Table | None]:
    """The column that says which dataset, run or item a row belongs to, and the table that it points to."""
    if table is jobs:
        return "id", runs
    if table in _HOLDERS.values():
        return "id", table
    return next(((column, holder) for column, holder in _HOLDERS.items() if column in table.c), (None, None))


def note_purged(connection: Connection, dataset_id: int, case_ids: Iterable[int], before: float) -> None:
    """Call it while the cases exist. Their revisions up to that moment count as erased."""
    for batch in batched(case_ids, ID_BATCH):
        uuids = connection.execute(select(cases.c.uuid).where(cases.c.id.in_(batch))).scalars().all()
        connection.execute(
            delete(purged_cases).where(purged_cases.c.dataset_id == dataset_id, purged_cases.c.uuid.in_(uuids))
        )
        insert_rows(connection, purged_cases, [(dataset_id, uuid, before) for uuid in uuids])


def moment_of_last_earlier_revision(connection: Connection, case_id: int) -> float | None:
    current = select(cases.c.revision_id).where(cases.c.id == case_id)
    query = select(func.max(revisions.c.created_at)).where(
        revisions.c.case_id == case_id, revisions.c.id.not_in(current)
    )
    moment: float | None = connection.execute(query).scalar()
    return moment


def purged_before(connection: Connection, dataset_id: int) -> dict[str, float]:
    """By case UUID."""
    query = select(purged_cases.c.uuid, purged_cases.c.before).where(purged_cases.c.dataset_id == dataset_id)
    return dict(connection.execute(query).all())


def marked_revisions(connection: Connection, dataset_id: int) -> list[int]:
    """Those that may hold a marker, and so may have been purged."""
    has_bracket = (column.contains("[", autoescape=True) for column in revision_store.CONTENT_COLUMNS)
    return list(
        connection.execute(
            select(revisions.c.id).where(revisions.c.dataset_id == dataset_id, or_(*has_bracket))
        ).scalars()
    )


def blank_revisions(connection: Connection, dataset_id: int, case_ids: Iterable[int], before: float = inf) -> None:
    """Erase these cases' revisions but the current one, and what runs wrote about them. Scores stay."""
    blank = dict(zip(_CONTENT_NAMES, revision_store.to_row(Content(PURGED)), strict=True))
    run_ids = select(runs.c.id).where(runs.c.dataset_id == dataset_id)
    for batch in batched(case_ids, ID_BATCH // 4):
        current = select(cases.c.revision_id).where(cases.c.id.in_(batch))
        is_erased = revisions.c.case_id.in_(batch), revisions.c.id.not_in(current), revisions.c.created_at <= before
        connection.execute(update(revisions).where(*is_erased).values(blank))
        uses = select(run_cases.c.run_id, run_cases.c.case_id).where(
            run_cases.c.run_id.in_(run_ids),
            run_cases.c.case_id.in_(batch),
            run_cases.c.revision_id.in_(select(revisions.c.id).where(*is_erased)),
        )

        def is_of_them(table: Table) -> ColumnElement[bool]:
            return tuple_(table.c.run_id, table.c.case_id).in_(uses)  # noqa: B023

        for table, name in ((results, "output"), (results, "error"), (results, "reasoning"), (scores, "reason")):
            connection.execute(update(table).where(is_of_them(table), table.c[name] != "").values({name: PURGED}))
        connection.execute(update(results).where(is_of_them(results)).values(fields=None))
        connection.execute(update(scores).where(is_of_them(scores)).values(tally=None))
        connection.execute(delete(evidence).where(is_of_them(evidence)))
        connection.execute(
            update(labels).where(labels.c.dataset_id == dataset_id, labels.c.case_id.in_(batch)).values(note="")
        )


def file_holds(path: Path, replacer: MultiReplacer) -> bool:
    """A backup may have an older schema, so it is searched without the tables' definitions."""
    try:
        with closing(open_read_only(path)) as connection:
            names = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            rows = (
                row for name in set(names) & set(metadata.tables) for row in connection.execute(f"SELECT * FROM {name}")
            )
            return any(isinstance(cell, str) and replacer.finds(cell) for row in rows for cell in row)
    except sqlite3.Error:
        return True


def _may_purge(connection: Connection, table: Table) -> ColumnElement[bool]:
    """In a team, a purge reaches the user's own runs and datasets, and teammates' runs on those datasets."""
    if not (login := login_of(connection)):
        return true()
    own = select(datasets.c.id).where(datasets.c.creator == login).correlate(None)
    if "run_id" in table.c:
        return table.c.run_id.in_(select(runs.c.id).where(_may_purge(connection, runs)))
    is_mine = table.c.creator == login
    return is_mine | table.c.dataset_id.in_(own) if "dataset_id" in table.c else is_mine
