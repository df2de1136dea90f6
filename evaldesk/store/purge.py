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
    Select,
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
    judged_pairs,
    labels,
    metadata,
    pairwise,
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

# Besides the revisions' content, each column that can hold users' text is in one of these three lists.
# A test sees to that.

# A purge replaces the text in these.
REWRITTEN: dict[Table, tuple[str, ...]] = {
    results: ("output", "error", "reasoning", "fields"),
    scores: ("reason", "tally"),
    evidence: ("body",),
    labels: ("note",),
    jobs: ("name", "message"),
    runs: ("name", "source", "spec", "eval_path"),
    pairwise: ("setup", "eval_path"),
    judged_pairs: ("reason_a_first", "reason_b_first"),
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
# A search reads whole tables, and holds this many rows in memory.
_ROWS_AT_ONCE = 500
# A statement of `blank_revisions` holds its list of ids up to three times.
_CASES_AT_ONCE = ID_BATCH // 4


class Holders(NamedTuple):
    """The names of what still holds a text."""

    datasets: list[str]
    runs: list[str]
    items: list[str]
    has_others: bool
    """It is also in a row that belongs to none of these, such as a setting."""


class _Parent(NamedTuple):
    """The dataset, job or saved item that the rows of a table belong to."""

    table: Table | None
    id_column: ColumnElement[int]
    """The column of those rows that holds its id."""


def all_revisions(connection: Connection) -> Iterator[tuple[int, int, bool, Content]]:
    """Every revision that the user can see: its id, its dataset's, whether it is current, and its content."""
    query = select(revisions.c.id, revisions.c.dataset_id, cases.c.revision_id, *revision_store.CONTENT_COLUMNS)
    query = query.select_from(revisions.outerjoin(cases, cases.c.id == revisions.c.case_id))
    for rows in connection.execute(query).partitions(_ROWS_AT_ONCE):
        for revision_id, dataset_id, current_id, *content in rows:
            is_current = revision_id == current_id
            yield revision_id, dataset_id, is_current, revision_store.from_row(content)


def past_revisions(connection: Connection, dataset_id: int) -> dict[int, list[Content]]:
    """By case: the earlier revisions of a dataset's cases, and what its runs keep of deleted ones."""
    current = select(cases.c.revision_id).where(cases.c.dataset_id == dataset_id)
    case_ids = union(
        select(cases.c.id).where(cases.c.dataset_id == dataset_id),
        select(run_cases.c.case_id).join(runs).where(runs.c.dataset_id == dataset_id),
    )
    query = select(revisions.c.case_id, *revision_store.CONTENT_COLUMNS)
    query = query.where(revisions.c.case_id.in_(case_ids), revisions.c.id.not_in(current))
    past: dict[int, list[Content]] = {}
    for case_id, *content in connection.execute(query):
        past.setdefault(case_id, []).append(revision_store.from_row(content))
    return past


def overwrite_revision(connection: Connection, revision_id: int, content: Content) -> None:
    connection.execute(update(revisions).where(revisions.c.id == revision_id).values(_content_values(content)))


def _content_values(content: Content) -> dict[str, Any]:
    """A revision's content, by column."""
    return dict(zip(_CONTENT_NAMES, revision_store.to_row(content), strict=True))


def rewrite_other_text(connection: Connection, replacer: MultiReplacer) -> None:
    """Replace the texts in the `REWRITTEN` columns, and drop the cached judge entries that hold one."""
    for table, names in REWRITTEN.items():
        for name in names:
            _rewrite_column(connection, table, name, replacer)
    # Clearing the cache keeps the steps that a judge derived from criteria, so those are searched.
    for key, entry in connection.execute(select(judge_cache_table.c.key, judge_cache_table.c.entry)).all():
        if replacer.finds(entry):
            connection.execute(delete(judge_cache_table).where(judge_cache_table.c.key == key))


def _rewrite_column(connection: Connection, table: Table, name: str, replacer: MultiReplacer) -> None:
    key_columns = list(table.primary_key)
    query = select(table.c[name], *key_columns).where(table.c[name].is_not(None), _may_purge(connection, table))
    # Collected first, so that the table does not change while it is read.
    changes = []
    for value, *key in connection.execute(query):
        erased = _erased(replacer, name, value)
        if erased != value:
            changes.append((key, erased))
    for key, erased in changes:
        has_key = (column == part for column, part in zip(key_columns, key, strict=True))
        connection.execute(update(table).where(*has_key).values({name: erased}))


def _erased(replacer: MultiReplacer, column: str, value: Any) -> Any:
    """A stored value without the texts. JSON keeps its shape, and the keys that the code reads it by."""
    if column == "fields":
        return to_json({key: replacer.within(field) for key, field in json.loads(value).items()})
    is_json_text = column == "body" or (column == "tally" and value.startswith("["))
    if is_json_text:
        return to_json(map_text(json.loads(value), replacer)) if replacer.finds(value) else value
    return map_text(value, replacer)


def drop_derived_text(connection: Connection, user: str, dataset_ids: Iterable[int]) -> None:
    """Clear the `EMPTIED` columns: the judge's cache, and runs' summaries and themes."""
    judge_cache.clear_for_purge(connection, user, dataset_ids)
    connection.execute(update(runs).where(_may_purge(connection, runs)).values(summary=None, themes=None))


def holders_of(connection: Connection, replacer: MultiReplacer) -> Holders:
    """Find what still holds one of the texts, by searching every column that can hold text as it is stored."""
    holder_ids: dict[Table | None, set[int]] = defaultdict(set)
    searched = [(revisions, tuple(_CONTENT_NAMES)), *REWRITTEN.items(), *EMPTIED.items(), *REPORTED.items()]
    for table, names in searched:
        parent = _parent_of(table)
        query = select(parent.id_column, *(cast(table.c[name], Text) for name in names))
        for rows in connection.execute(query).partitions(_ROWS_AT_ONCE):
            for parent_id, *texts in rows:
                if any(text and replacer.finds(text) for text in texts):
                    holder_ids[parent.table].add(parent_id)

    def names_in(table: Table) -> list[str]:
        named = connection.execute(select(table.c.id, table.c.name).order_by(table.c.id))
        return [name for row_id, name in named if row_id in holder_ids[table]]

    return Holders(names_in(datasets), names_in(jobs), names_in(items), has_others=bool(holder_ids[None]))


def _parent_of(table: Table) -> _Parent:
    if table in (jobs, runs, pairwise):
        return _Parent(jobs, table.c.id)
    if table in (datasets, items):
        return _Parent(table, table.c.id)
    for column, parent in (("run_id", jobs), ("pairwise_id", jobs), ("item_id", items), ("dataset_id", datasets)):
        if column in table.c:
            return _Parent(parent, table.c[column])
    return _Parent(None, literal(0))


def note_purged(connection: Connection, dataset_id: int, case_ids: Iterable[int], before: float) -> None:
    """Record that these cases' revisions up to a moment were erased. Call it while the cases exist."""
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
    """By case UUID: the moment up to which its revisions were erased."""
    query = select(purged_cases.c.uuid, purged_cases.c.before).where(purged_cases.c.dataset_id == dataset_id)
    return dict(connection.execute(query).all())


def marked_revisions(connection: Connection, dataset_id: int) -> list[int]:
    """The ids of the revisions that may hold a marker such as [PHONE], and so may have been purged."""
    has_bracket = (column.contains("[", autoescape=True) for column in revision_store.CONTENT_COLUMNS)
    query = select(revisions.c.id).where(revisions.c.dataset_id == dataset_id, or_(*has_bracket))
    return list(connection.execute(query).scalars())


def blank_revisions(connection: Connection, dataset_id: int, case_ids: Iterable[int], before: float = inf) -> None:
    """Erase these cases' revisions but the current one, and what runs wrote about them. Scores stay."""
    blank = _content_values(Content(PURGED))
    run_ids = select(runs.c.id).where(runs.c.dataset_id == dataset_id)
    for batch in batched(case_ids, _CASES_AT_ONCE):
        current = select(cases.c.revision_id).where(cases.c.id.in_(batch))
        is_erased = revisions.c.case_id.in_(batch), revisions.c.id.not_in(current), revisions.c.created_at <= before
        connection.execute(update(revisions).where(*is_erased).values(blank))
        uses = select(run_cases.c.run_id, run_cases.c.case_id).where(
            run_cases.c.run_id.in_(run_ids),
            run_cases.c.case_id.in_(batch),
            run_cases.c.revision_id.in_(select(revisions.c.id).where(*is_erased)),
        )
        _blank_results(connection, uses)
        _blank_judged_pairs(connection, uses)
        connection.execute(
            update(labels).where(labels.c.dataset_id == dataset_id, labels.c.case_id.in_(batch)).values(note="")
        )


def _blank_results(connection: Connection, uses: Select[*tuple[Any, ...]]) -> None:
    """Erase what runs wrote about cases. `uses` selects pairs of a run's id and a case's."""

    def is_chosen(table: Table) -> ColumnElement[bool]:
        return tuple_(table.c.run_id, table.c.case_id).in_(uses)

    for table, name in ((results, "output"), (results, "error"), (results, "reasoning"), (scores, "reason")):
        connection.execute(update(table).where(is_chosen(table), table.c[name] != "").values({name: PURGED}))
    connection.execute(update(results).where(is_chosen(results)).values(fields=None))
    connection.execute(update(scores).where(is_chosen(scores)).values(tally=None))
    connection.execute(delete(evidence).where(is_chosen(evidence)))


def _blank_judged_pairs(connection: Connection, uses: Select[*tuple[Any, ...]]) -> None:
    """Erase the judge's reasons for the pairs that hold one of these uses, on either side."""
    for run_id, case_id in ((pairwise.c.a_id, judged_pairs.c.case_in_a), (pairwise.c.b_id, judged_pairs.c.case_in_b)):
        its_run = select(run_id).where(pairwise.c.id == judged_pairs.c.pairwise_id).scalar_subquery()
        for name in REWRITTEN[judged_pairs]:
            chosen = update(judged_pairs).where(tuple_(its_run, case_id).in_(uses), judged_pairs.c[name] != "")
            connection.execute(chosen.values({name: PURGED}))


def file_holds(path: Path, replacer: MultiReplacer) -> bool:
    """Whether a backup holds one of the texts. One that cannot be read is taken to."""
    try:
        with closing(open_read_only(path)) as connection:
            # A backup may have an older schema, so it is searched without the tables' definitions.
            names = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            for name in names.intersection(metadata.tables):
                rows = connection.execute(f"SELECT * FROM {name}")
                if any(isinstance(cell, str) and replacer.finds(cell) for row in rows for cell in row):
                    return True
            return False
    except sqlite3.Error:
        return True


def _may_purge(connection: Connection, table: Table) -> ColumnElement[bool]:
    """The rows of a table that a purge reaches. In a team: the user's own, and teammates' on the user's datasets."""
    login = login_of(connection)
    if not login:
        return true()
    if "run_id" in table.c:
        return table.c.run_id.in_(select(runs.c.id).where(_may_purge(connection, runs)))
    is_mine = table.c.creator == login
    if "dataset_id" not in table.c:
        return is_mine
    my_datasets = select(datasets.c.id).where(datasets.c.creator == login).correlate(None)
    return is_mine | table.c.dataset_id.in_(my_datasets)
