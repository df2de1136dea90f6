"""Helpers that several groups of queries share."""

import json
import unicodedata
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, func, or_, select, true, update

from evaldesk.domain.datasets import Scope
from evaldesk.domain.text.normalization import storable
from evaldesk.store.tables import datasets, id_counter

# Ids per IN list: well under every database's limit on parameters.
ID_BATCH = 2000
to_json = json.JSONEncoder(ensure_ascii=False).encode


def login_of(connection: Connection) -> str | None:
    """The user of a team workspace. None in a file."""
    login: str | None = connection.info["login"]
    return login


def is_visible_dataset(connection: Connection) -> ColumnElement[bool]:
    """Whether the user may see a dataset. Row security says the same, but does not bind the administrator."""
    login = login_of(connection)
    if not login:
        return true()
    is_shared = (datasets.c.scope == Scope.WORKSPACE) & ~datasets.c.staged
    return (datasets.c.creator == login) | is_shared


def take_ids(connection: Connection, count: int = 1) -> range:
    """Reserve new ids. All tables share one counter."""
    if login_of(connection):
        # Members cannot write the counter itself.
        end = connection.execute(select(func.take_ids(count))).scalar_one()
    else:
        end = connection.execute(
            update(id_counter).values(next_id=id_counter.c.next_id + count).returning(id_counter.c.next_id)
        ).scalar_one()
    return range(end - count, end)


def insert_rows(
    connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]], *, or_ignore: bool = False
) -> None:
    """Insert tuples in the table's column order, without SQLAlchemy's cost per row."""
    if not rows:
        return
    names = ", ".join(f'"{column.name}"' for column in table.c)
    placeholder = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    placeholders = ", ".join([placeholder] * len(table.c))
    statement = f"INSERT INTO {table.name} ({names}) VALUES ({placeholders})"
    if or_ignore:
        statement += " ON CONFLICT DO NOTHING"
    connection.exec_driver_sql(statement, list(rows))


def holds_text(
    needle: str, plain: Sequence[ColumnElement[Any]], as_json: Sequence[ColumnElement[Any]] = ()
) -> ColumnElement[bool]:
    """Whether any column holds the needle, in either Unicode form and the usual letter cases."""
    needle = storable(needle)
    # SQLite folds the case of ASCII letters only.
    cased = {needle} if needle.isascii() else {needle, needle.lower(), needle.upper(), needle.capitalize()}
    forms = {unicodedata.normalize(form, spelling) for spelling in cased for form in ("NFC", "NFD")}
    return or_(
        *(column.icontains(form, autoescape=True) for form in forms for column in plain),
        *(column.icontains(inside_json(form), autoescape=True) for form in forms for column in as_json),
    )


def inside_json(text: str) -> str:
    """The text as a JSON string spells it, without the quotes."""
    return json.dumps(text, ensure_ascii=False)[1:-1]
