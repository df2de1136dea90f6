"""Row-level security and membership on PostgreSQL. The administrator is the role that owns the tables."""

from sqlalchemy import Connection, text

from evaldesk.domain.errors import Forbidden, InvalidInput, NotFound
from evaldesk.domain.i18n import tr
from evaldesk.store import guards
from evaldesk.store.tables import metadata

_MINE = "creator = session_user"
# A subquery is itself subject to its table's policies.
_MY_DATASETS = f"(SELECT id FROM datasets WHERE {_MINE})"
_SEEN_DATASET, _MY_DATASET = "dataset_id IN (SELECT id FROM datasets)", f"dataset_id IN {_MY_DATASETS}"
_SEEN_RUN, _MY_RUN = "run_id IN (SELECT id FROM runs)", f"run_id IN (SELECT id FROM runs WHERE {_MINE})"
# A dataset's creator may purge its text from teammates' runs too.
_PURGEABLE_RUN = f"run_id IN (SELECT id FROM runs WHERE {_MINE} OR {_MY_DATASET})"
# An id that is not yet handed out would collide with a teammate's next row.
_ISSUED = "{} < (SELECT next_id FROM id_counter)"
_NEW_ID = _ISSUED.format("id")
# Also binds a role that may read every table, such as pg_read_all_data.
_IS_MEMBER = "(SELECT has_column_privilege(session_user, 'datasets', 'name', 'UPDATE'))"

_WORK_ON_A_DATASET = (
    _SEEN_DATASET,
    f"{_MINE} AND {_SEEN_DATASET} AND {_NEW_ID}",
    f"{_MINE} OR {_MY_DATASET}",
    f"{_MINE} OR dataset_id IN (SELECT id FROM datasets WHERE {_MINE} AND deleted_at IS NOT NULL)",
)

# By table: the rows that a member may select, insert, update and delete. None is not granted at all.
_POLICIES: dict[str, tuple[str | None, ...]] = {
    "datasets": (
        f"{_IS_MEMBER} AND ({_MINE} OR (scope = 'workspace' AND NOT staged))",
        f"{_MINE} AND {_NEW_ID}",
        _MINE,
        _MINE,
    ),
    "cases": (_SEEN_DATASET, f"{_MY_DATASET} AND {_NEW_ID}", _MY_DATASET, _MY_DATASET),
    "deleted_cases": (_SEEN_DATASET, _MY_DATASET, None, None),
    "purged_cases": (_SEEN_DATASET, _MY_DATASET, None, _MY_DATASET),
    "revisions": (
        _SEEN_DATASET,
        f"{_MY_DATASET} AND {_NEW_ID} AND {_ISSUED.format('case_id')}",
        _MY_DATASET,
        _MY_DATASET,
    ),
    "findings": (_SEEN_DATASET, _MY_DATASET, _MY_DATASET, _MY_DATASET),
    "jobs": _WORK_ON_A_DATASET,
    "runs": (
        _SEEN_DATASET,
        f"{_MINE} AND id IN (SELECT id FROM jobs WHERE {_MINE}) AND {_SEEN_DATASET}",
        *_WORK_ON_A_DATASET[2:],
    ),
    "run_cases": (_SEEN_RUN, _MY_RUN, _MY_RUN, None),
    "results": (_SEEN_RUN, _MY_RUN, _PURGEABLE_RUN, _MY_RUN),
    "scores": (_SEEN_RUN, _MY_RUN, _PURGEABLE_RUN, _MY_RUN),
    "evidence": (_SEEN_RUN, _MY_RUN, _PURGEABLE_RUN, _PURGEABLE_RUN),
    "tickets": (_MY_RUN,) * 4,
    "labels": (
        f"{_SEEN_DATASET} AND ({_MINE} OR {_MY_DATASET})",
        f"{_MINE} AND {_SEEN_DATASET}",
        f"{_MINE} OR {_MY_DATASET}",
        _MINE,
    ),
    "items": (_IS_MEMBER, f"{_MINE} AND {_NEW_ID}", _MINE, _MINE),
    "prompt_versions": (_IS_MEMBER, f"item_id IN (SELECT id FROM items WHERE {_MINE})", None, None),
    "judge_cache": (_MINE, _MINE, None, _MINE),
    "settings": (_MINE,) * 4,
    "id_counter": ("true", None, None, None),
}
_COMMANDS = ("SELECT", "INSERT", "UPDATE", "DELETE")
_NEVER_UPDATED = (
    "id",
    "uuid",
    "creator",
    "run_id",
    "case_id",
    "repeat",
    "metric",
    "state",
    "value",
    "grader",
    "label",
    "digest",
    "kind",
)
_FUNCTIONS = {
    "take_ids(count bigint)": "RETURNS bigint LANGUAGE sql AS "
    "'UPDATE id_counter SET next_id = next_id + count WHERE count BETWEEN 0 AND 100000000 RETURNING next_id'",
    # An entry of 0.1.0 names no dataset, so it goes if its user has a run on this one.
    "clear_judge_caches_of(purged bigint)": """RETURNS void LANGUAGE sql AS $$
        DELETE FROM judge_cache WHERE NOT is_kept
        AND EXISTS (SELECT FROM datasets WHERE id = purged AND creator = session_user)
        AND coalesce(dataset_id = purged, creator IN (SELECT creator FROM runs WHERE dataset_id = purged))
    $$""",
}
_TABLES = ", ".join(["alembic_version", *metadata.tables])
_EVERYTHING = (_TABLES, f"FUNCTION {', '.join(_FUNCTIONS)}")


def enforce(connection: Connection) -> None:
    """Done again after each migration. A table that has no entry in `_POLICIES` stops it."""
    logins = members(connection)
    for table in metadata.tables:
        connection.exec_driver_sql(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
        for command, rows in zip(_COMMANDS, _POLICIES[table], strict=True):
            connection.exec_driver_sql(f"DROP POLICY IF EXISTS may_{command} ON {table}")
            if rows:
                clause = "WITH CHECK" if command == "INSERT" else "USING"
                connection.exec_driver_sql(f"CREATE POLICY may_{command} ON {table} FOR {command} {clause} ({rows})")
    connection.exec_driver_sql("DROP FUNCTION IF EXISTS clear_judge_caches()")
    for signature, body in _FUNCTIONS.items():
        connection.exec_driver_sql(
            f"CREATE OR REPLACE FUNCTION {signature} {body} SECURITY DEFINER SET search_path = public, pg_temp"
        )
    guards.install(connection)
    # The server's default privileges may have given anyone anything, such as TRUNCATE, which no policy limits.
    for grantee in ("PUBLIC", *(_quoted(connection, login) for login in _grantees(connection))):
        _revoke(connection, grantee)
    for login in logins:
        _grant(connection, login)


def require_administrator(connection: Connection) -> None:
    owns = text("SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'datasets'::regclass")
    if not connection.execute(owns).scalar():
        raise Forbidden(tr("Only the workspace's administrator can do this."))


def members(connection: Connection) -> list[str]:
    """Membership is a grant on one column, which default privileges never make. The administrator is not listed."""
    query = (
        "SELECT DISTINCT pg_get_userbyid(grantee) FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid, "
        "aclexplode(attacl) WHERE pg_class.oid = 'datasets'::regclass AND attname = 'name' "
        "AND privilege_type = 'UPDATE' AND grantee NOT IN (0, relowner)"
    )
    return sorted(connection.execute(text(query)).scalars())


def add_member(connection: Connection, login: str) -> None:
    require_administrator(connection)
    query = (
        "SELECT rolsuper OR rolbypassrls OR pg_has_role(pg_roles.oid, relowner, 'MEMBER') FROM pg_roles, pg_class "
        "WHERE rolname = :login AND pg_class.oid = 'datasets'::regclass"
    )
    if (is_exempt := connection.execute(text(query), {"login": login}).scalar()) is None:
        raise NotFound(tr("The server has no login “{login}”. Create it first with CREATE ROLE … LOGIN.", login=login))
    if is_exempt:
        raise InvalidInput(
            tr("“{login}” is an administrator or bypasses row security, and has access already.", login=login)
        )
    _grant(connection, login)


def remove_member(connection: Connection, login: str) -> None:
    require_administrator(connection)
    if login not in members(connection):
        raise NotFound(tr("“{login}” is not a member.", login=login))
    _revoke(connection, _quoted(connection, login))


def _grantees(connection: Connection) -> list[str]:
    query = (
        "SELECT pg_get_userbyid(grantee) FROM pg_class, aclexplode(relacl) "
        "WHERE oid = ANY(CAST(:tables AS regclass[])) AND grantee NOT IN (0, relowner) UNION "
        "SELECT pg_get_userbyid(grantee) FROM pg_proc, aclexplode(proacl) "
        "WHERE proname = ANY(:functions) AND grantee NOT IN (0, proowner)"
    )
    names = {"tables": _TABLES.split(", "), "functions": [signature.partition("(")[0] for signature in _FUNCTIONS]}
    return list(connection.execute(text(query), names).scalars())


def _revoke(connection: Connection, grantee: str) -> None:
    for target in _EVERYTHING:
        connection.exec_driver_sql(f"REVOKE ALL ON {target} FROM {grantee} CASCADE")


def _grant(connection: Connection, login: str) -> None:
    _revoke(connection, _quoted(connection, login))
    database = _quoted(connection, connection.execute(text("SELECT current_database()")).scalar_one())
    grants = [f"CONNECT ON DATABASE {database}", "USAGE ON SCHEMA public", "SELECT ON alembic_version"]
    grants.append(f"EXECUTE ON FUNCTION {', '.join(_FUNCTIONS)}")
    for name, table in metadata.tables.items():
        fixed = (*_NEVER_UPDATED, *(("dataset_id",) if name == "labels" else ()))
        columns = ", ".join(f'"{column.name}"' for column in table.c if column.name not in fixed)
        allowed = (command for command, rows in zip(_COMMANDS, _POLICIES[name], strict=True) if rows)
        grants += [
            f"UPDATE ({columns}) ON {name}" if command == "UPDATE" else f"{command} ON {name}" for command in allowed
        ]
    for grant in grants:
        connection.exec_driver_sql(f"GRANT {grant} TO {_quoted(connection, login)}")


def _quoted(connection: Connection, login: str) -> str:
    return connection.dialect.identifier_preparer.quote_identifier(login)
