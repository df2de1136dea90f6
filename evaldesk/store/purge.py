"""The one exception to immutable history: rewriting text that must be gone from the workspace."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import batched
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, delete, select, true, tuple_, union, update

from evaldesk.domain.cases import Content
from evaldesk.domain.cells import map_text
from evaldesk.store import judge_cache
from evaldesk.store import revisions as revision_store
from evaldesk.store.sql import ID_BATCH, inside_json, login_of, to_json
from evaldesk.store.tables import cases, datasets, evidence, labels, results, revisions, run_cases, runs, scores

# Every column outside the revisions and the caches that can repeat a case's text.
_OTHER_TEXT: dict[Table, tuple[str, ...]] = {
    results: ("output", "error", "reasoning", "fields"),
    scores: ("reason", "tally"),
    evidence: ("body",),
    labels: ("note",),
    runs: ("message", "spec"),
    datasets: ("description",),
}
_JSON_TEXT = ("fields", "body")
_CONTENT_NAMES = [column.name for column in revision_store.CONTENT_COLUMNS]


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


def rewrite_other_text(connection: Connection, change: Callable[[str], str]) -> None:
    def changed(name: str, value: Any) -> Any:
        return to_json(map_text(json.loads(value), change)) if name in _JSON_TEXT else map_text(value, change)

    for table, names in _OTHER_TEXT.items():
        key = list(table.primary_key)
        for name in names:
            rows = connection.execute(
                select(table.c[name], *key).where(table.c[name].is_not(None), _may_purge(connection, table))
            )
            for value, *key_values in [(new, *row[1:]) for row in rows if (new := changed(name, row[0])) != row[0]]:
                is_row = (column == part for column, part in zip(key, key_values, strict=True))
                connection.execute(update(table).where(*is_row).values({name: value}))


def drop_derived_text(connection: Connection) -> None:
    """A judge may have reworded the text, so what it wrote for no one case cannot be searched for it."""
    judge_cache.clear_for_purge(connection, login_of(connection) or "", ())
    connection.execute(update(runs).where(_may_purge(connection, runs)).values(summary=None, themes=None))


def blank_revisions(connection: Connection, dataset_id: int, case_ids: Iterable[int], placeholder: str) -> None:
    """Erase every revision of these cases but the current one, and what runs wrote about them. Scores stay."""
    blank = dict(zip(_CONTENT_NAMES, revision_store.to_row(Content(placeholder)), strict=True))
    run_ids = select(runs.c.id).where(runs.c.dataset_id == dataset_id)
    for batch in batched(case_ids, ID_BATCH // 4):
        current = select(cases.c.revision_id).where(cases.c.id.in_(batch))
        connection.execute(
            update(revisions).where(revisions.c.case_id.in_(batch), revisions.c.id.not_in(current)).values(blank)
        )
        uses = select(run_cases.c.run_id, run_cases.c.case_id).where(
            run_cases.c.run_id.in_(run_ids), run_cases.c.case_id.in_(batch), run_cases.c.revision_id.not_in(current)
        )

        def is_of_them(table: Table) -> ColumnElement[bool]:
            return tuple_(table.c.run_id, table.c.case_id).in_(uses)  # noqa: B023

        for table, name in ((results, "output"), (results, "error"), (results, "reasoning"), (scores, "reason")):
            connection.execute(update(table).where(is_of_them(table), table.c[name] != "").values({name: placeholder}))
        connection.execute(update(results).where(is_of_them(results)).values(fields=None))
        connection.execute(update(scores).where(is_of_them(scores)).values(tally=None))
        connection.execute(delete(evidence).where(is_of_them(evidence)))
        connection.execute(
            update(labels).where(labels.c.dataset_id == dataset_id, labels.c.case_id.in_(batch)).values(note="")
        )


def backups_holding(backups: Sequence[Path], texts: Collection[str]) -> list[Path]:
    spellings = {spelling for text in texts for spelling in (text, inside_json(text))}
    return [backup for backup in backups if _holds(backup, spellings)]


def _may_purge(connection: Connection, table: Table) -> ColumnElement[bool]:
    """In a team, a purge reaches the user's own runs and datasets, and teammates' runs on those datasets."""
    if not (login := login_of(connection)):
        return true()
    own = select(datasets.c.id).where(datasets.c.creator == login).correlate(None)
    if "run_id" in table.c:
        return table.c.run_id.in_(select(runs.c.id).where(_may_purge(connection, runs)))
    return (table.c.creator == login) | table.c["dataset_id" if "dataset_id" in table.c else "id"].in_(own)


def _holds(backup: Path, spellings: Collection[str]) -> bool:
    # A backup has an older schema, so it is searched without the tables' definitions.
    try:
        with closing(sqlite3.connect(f"{backup.as_uri()}?immutable=1", uri=True)) as connection:
            rows = (row for table in ("revisions", "results") for row in connection.execute(f"SELECT * FROM {table}"))
            return any(text in cell for row in rows for cell in row if isinstance(cell, str) for text in spellings)
    except sqlite3.Error:
        return True
