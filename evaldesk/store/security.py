"""Row-level security and membership on PostgreSQL. The administrator is the role that owns the tables."""

from sqlalchemy import Connection, text

from evaldesk.domain.errors import Forbidden, InvalidInput, NotFound
from evaldesk.domain.i18n import tr
from evaldesk.store.tables import metadata

_MINE = "creator = session_user"
# A subquery is itself subject to its table's policies.
_MY_DATASETS = f"(SELECT id FROM datasets WHERE {_MINE})"
_SEEN_DATASET, _MY_DATASET = "dataset_id IN (SELECT id FROM datasets)", f"dataset_id IN {_MY_DATASETS}"
_SEEN_RUN, _MY_RUN = "run_id IN (SELECT id FROM runs)", f"run_id IN (SELECT id FROM runs WHERE {_MINE})"
# A dataset's creator may purge its text from teammates' runs too.
_PURGEABLE_RUN = f"run_id IN (SELECT id FROM runs WHERE {_MINE} OR {_MY_DATASET})"
_NOT_OTHERS_CASE = f"NOT EXISTS (SELECT FROM cases WHERE cases.id = case_id AND cases.dataset_id NOT IN {_MY_DATASETS})"
_MY_REVISION = f"{_MY_DATASET} AND {_NOT_OTHERS_CASE}"

# By table: the rows that a member may select, insert, update and delete. None is not granted at all.
_POLICIES: dict[str, tuple[str | None, ...]] = {
    "datasets": (f"{_MINE} OR (scope = 'workspace' AND NOT staged)", _MINE, _MINE, _MINE),
    "cases": (_SEEN_DATASET, _MY_DATASET, _MY_DATASET, _MY_DATASET),
    "deleted_cases": (_SEEN_DATASET, _MY_DATASET, None, None),
    "purged_cases": (_SEEN_DATASET, _MY_DATASET, None, _MY_DATASET),
    "revisions": (_SEEN_DATASET, _MY_REVISION, _MY_DATASET, _MY_DATASET),
    "findings": (_SEEN_DATASET, _MY_REVISION, _MY_DATASET, _MY_DATASET),
    "runs": (
        _SEEN_DATASET,
        f"{_MINE} AND {_SEEN_DATASET}",
        f"{_MINE} OR {_MY_DATASET}",
        f"{_MINE} OR dataset_id IN (SELECT id FROM datasets WHERE {_MINE} AND deleted_at IS NOT NULL)",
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
    "items": ("true", _MINE, _MINE, _MINE),
    "prompt_versions": ("true", f"item_id IN (SELECT id FROM items WHERE {_MINE})", None, None),
    "judge_cache": (_MINE, _MINE, None, _MINE),
    "settings": (_MINE, _MINE, None, _MINE),
    "id_counter": (None,) * 4,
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
    "clear_judge_caches()": "RETURNS void LANGUAGE sql AS 'DELETE FROM judge_cache WHERE NOT is_kept'",
}
_GUARD_RUNS = """
CREATE OR REPLACE FUNCTION guard_runs() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE open_to_owner text[] := '{status,requested_status,message,spec,summary,themes}';
BEGIN
    IF row_security_active(TG_RELID) AND (NEW.dataset_id <> OLD.dataset_id OR OLD.creator <> session_user AND (
        to_jsonb(NEW) - open_to_owner <> to_jsonb(OLD) - open_to_owner OR NEW.status NOT IN (OLD.status, 'interrupted')
    )) THEN RAISE insufficient_privilege; END IF;
    RETURN NEW;
END $$;
CREATE OR REPLACE TRIGGER guard_runs BEFORE UPDATE ON runs FOR EACH ROW EXECUTE FUNCTION guard_runs()
"""


def enforce(connection: Connection) -> None:
    """Done again after each migration. A table that has no entry in `_POLICIES` stops it."""
    for table in metadata.tables:
        connection.exec_driver_sql(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
        for command, rows in zip(_COMMANDS, _POLICIES[table], strict=True):
            connection.exec_driver_sql(f"DROP POLICY IF EXISTS may_{command} ON {table}")
            if rows:
                clause = "WITH CHECK" if command == "INSERT" else "USING"
                connection.exec_driver_sql(f"CREATE POLICY may_{command} ON {table} FOR {command} {clause} ({rows})")
    for signature, body in _FUNCTIONS.items():
        connection.exec_driver_sql(
            f"CREATE OR REPLACE FUNCTION {signature} {body} SECURITY DEFINER SET search_path = public, pg_temp"
        )
        connection.exec_driver_sql(f"REVOKE ALL ON FUNCTION {signature} FROM PUBLIC")
    connection.exec_driver_sql(_GUARD_RUNS)
    for login in members(connection):
        _grant(connection, login)


def require_administrator(connection: Connection) -> None:
    owns = text("SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'datasets'::regclass")
    if not connection.execute(owns).scalar():
        raise Forbidden(tr("Only the workspace's administrator can do this."))


def members(connection: Connection) -> list[str]:
    """Membership is the grants themselves. The administrator is not listed."""
    query = (
        "SELECT DISTINCT pg_get_userbyid(grantee) FROM pg_class, aclexplode(relacl) WHERE oid = "
        "'datasets'::regclass AND grantee NOT IN (0, relowner)"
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
    for target in (f"alembic_version, {', '.join(metadata.tables)}", f"FUNCTION {', '.join(_FUNCTIONS)}"):
        connection.exec_driver_sql(f"REVOKE ALL ON {target} FROM {_quoted(connection, login)}")


def _grant(connection: Connection, login: str) -> None:
    grants = ["SELECT ON alembic_version", f"EXECUTE ON FUNCTION {', '.join(_FUNCTIONS)}"]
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
