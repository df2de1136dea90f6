"""Row-level security and membership on PostgreSQL. The administrator is the role that owns the tables."""

from collections.abc import Iterator

from sqlalchemy import Connection, text

from evaldesk.domain.errors import Forbidden, InvalidInput, NotFound
from evaldesk.domain.i18n import tr
from evaldesk.store import guards
from evaldesk.store.policies import POLICIES, is_updatable
from evaldesk.store.tables import metadata

# By signature. These run as the administrator, for the two things that a member may do to rows beyond their reach.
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
_FUNCTION_LIST = ", ".join(_FUNCTIONS)
_TABLES = ["alembic_version", *metadata.tables]


def enforce(connection: Connection) -> None:
    """Install the policies, functions and triggers, and renew the members' grants. Done again after each migration.

    A table that has no entry in `POLICIES` stops it.
    """
    logins = members(connection)
    for table in metadata.tables:
        _install_policy(connection, table)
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
    """The members' logins, without the administrator's."""
    # Membership is a grant on one column, which default privileges never make. Grantee 0 is PUBLIC.
    query = (
        "SELECT DISTINCT pg_get_userbyid(grantee) FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid, "
        "aclexplode(attacl) WHERE pg_class.oid = 'datasets'::regclass AND attname = 'name' "
        "AND privilege_type = 'UPDATE' AND grantee NOT IN (0, relowner)"
    )
    return sorted(connection.execute(text(query)).scalars())


def add_member(connection: Connection, login: str) -> None:
    """Give a login of the server access, unless row security would not bind it."""
    require_administrator(connection)
    query = (
        "SELECT rolsuper OR rolbypassrls OR pg_has_role(pg_roles.oid, relowner, 'MEMBER') FROM pg_roles, pg_class "
        "WHERE rolname = :login AND pg_class.oid = 'datasets'::regclass"
    )
    is_exempt = connection.execute(text(query), {"login": login}).scalar()
    if is_exempt is None:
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


def _install_policy(connection: Connection, table: str) -> None:
    connection.exec_driver_sql(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
    for command, condition in POLICIES[table].by_command().items():
        connection.exec_driver_sql(f"DROP POLICY IF EXISTS may_{command} ON {table}")
        if condition:
            clause = "WITH CHECK" if command == "INSERT" else "USING"
            connection.exec_driver_sql(f"CREATE POLICY may_{command} ON {table} FOR {command} {clause} ({condition})")


def _grantees(connection: Connection) -> list[str]:
    """The roles, other than the owner, that hold a privilege on one of the tables or functions."""
    query = (
        "SELECT pg_get_userbyid(grantee) FROM pg_class, aclexplode(relacl) "
        "WHERE oid = ANY(CAST(:tables AS regclass[])) AND grantee NOT IN (0, relowner) UNION "
        "SELECT pg_get_userbyid(grantee) FROM pg_proc, aclexplode(proacl) "
        "WHERE proname = ANY(:functions) AND grantee NOT IN (0, proowner)"
    )
    function_names = [signature.partition("(")[0] for signature in _FUNCTIONS]
    return list(connection.execute(text(query), {"tables": _TABLES, "functions": function_names}).scalars())


def _revoke(connection: Connection, grantee: str) -> None:
    """Take every privilege away from a quoted login, or from PUBLIC."""
    connection.exec_driver_sql(f"REVOKE ALL ON {', '.join(_TABLES)} FROM {grantee} CASCADE")
    connection.exec_driver_sql(f"REVOKE ALL ON FUNCTION {_FUNCTION_LIST} FROM {grantee} CASCADE")


def _grant(connection: Connection, login: str) -> None:
    """Give a login a member's privileges, in place of any that it had."""
    grantee = _quoted(connection, login)
    _revoke(connection, grantee)
    database = _quoted(connection, connection.execute(text("SELECT current_database()")).scalar_one())
    privileges = [
        f"CONNECT ON DATABASE {database}",
        "USAGE ON SCHEMA public",
        "SELECT ON alembic_version",
        f"EXECUTE ON FUNCTION {_FUNCTION_LIST}",
        *_table_privileges(),
    ]
    for privilege in privileges:
        connection.exec_driver_sql(f"GRANT {privilege} TO {grantee}")


def _table_privileges() -> Iterator[str]:
    """A privilege for each command that has a policy."""
    for name, table in metadata.tables.items():
        for command, condition in POLICIES[name].by_command().items():
            if not condition:
                continue
            if command == "UPDATE":
                columns = ", ".join(f'"{column.name}"' for column in table.c if is_updatable(name, column.name))
                yield f"UPDATE ({columns}) ON {name}"
            else:
                yield f"{command} ON {name}"


def _quoted(connection: Connection, identifier: str) -> str:
    return connection.dialect.identifier_preparer.quote_identifier(identifier)
