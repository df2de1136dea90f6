"""A team's workspace on PostgreSQL."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from hashlib import blake2b
from typing import Any

from sqlalchemy import URL, Connection, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError

from evaldesk.domain.errors import Conflict, Disconnected, EvaldeskError, Forbidden, InvalidInput, LoginRefused
from evaldesk.domain.i18n import tr
from evaldesk.domain.text.normalization import one_line
from evaldesk.store import security
from evaldesk.store.database import Database
from evaldesk.store.tables import SCHEMA_VERSION

# The server drops a silent workstation after about 25 s by its own clock, which frees that workstation's locks.
_SESSION_OPTIONS = (
    "-c search_path=public -c jit=off -c tcp_keepalives_idle=10 -c tcp_keepalives_interval=5 -c tcp_keepalives_count=3"
    # A run holds its lock through a session that is idle for as long as the run takes.
    " -c idle_session_timeout=0"
)
# For the driver, unless the URL says otherwise. They let a workstation notice a silent server just as soon.
_CONNECTION_DEFAULTS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
# Well within the 10 s for which a write transaction may be idle.
_HEARTBEAT_SECONDS = 2
_LOCK_POLL_SECONDS = 0.05
# The advisory lock that every writer takes. Any fixed number would do; this one spells "eval".
_WRITER_LOCK = 0x6576616C
_BEGIN_WRITING = (
    "SET LOCAL lock_timeout = '120s'; SET LOCAL idle_in_transaction_session_timeout = '10s';"
    f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})"
)

_LONGEST_REASON = 200
# PostgreSQL's SQLSTATE codes. An error of the driver's own has none.
_INSUFFICIENT_PRIVILEGE = "42501"
_UNIQUE_VIOLATION = "23505"
_CONNECTION_EXCEPTION_CLASS = "08"
_OPERATOR_INTERVENTION_CLASS = "57"


def server_url(address: str) -> URL:
    """Parse a team workspace's address. A password in its query is moved to the usual place."""
    try:
        url = make_url(address.strip())
        if url.get_backend_name() in ("postgres", "postgresql") and url.database:
            password_in_query = url.normalized_query.get("password", (None,))[0]
            url = url.difference_update_query(["password"])
            return url.set(drivername="postgresql", password=url.password or password_in_query)
    except ArgumentError, ValueError:
        pass
    raise InvalidInput(tr("A team workspace's URL looks like postgresql://login@host/database."))


def without_password(address: str) -> str:
    return server_url(address)._replace(password=None).render_as_string()


class ServerDatabase(Database):
    """A PostgreSQL database, opened under one login."""

    def __init__(self, address: str, password: str | None = None, *, set_up: bool = False) -> None:
        """With `set_up`, the administrator creates or migrates the workspace."""
        url = server_url(address)
        url = url.set(password=url.password or password)
        self.location = without_password(address)
        self.address = url.render_as_string(hide_password=False)
        self.locks = _AdvisoryLocks(self._connection)
        try:
            defaults = {key: value for key, value in _CONNECTION_DEFAULTS.items() if key not in url.query}
            options = " ".join([*url.normalized_query.get("options", ()), _SESSION_OPTIONS])
            super().__init__(
                url.set(drivername="postgresql+psycopg"), options=options, client_encoding="utf8", **defaults
            )
        except ImportError:
            raise InvalidInput(
                tr("A team workspace needs the PostgreSQL driver: pip install 'evaldesk[postgres]'")
            ) from None
        try:
            self._prepare(set_up)
        except BaseException:
            self.close()
            raise

    def reading(self) -> AbstractContextManager[Connection]:
        return self._transaction("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A write transaction, kept alive by a heartbeat.

        The server ends an idle one, since a suspended process would otherwise block every writer.
        """
        with self._transaction(_BEGIN_WRITING) as connection:
            is_over = threading.Event()
            heartbeat = threading.Thread(
                target=_send_heartbeats, args=(connection.connection.driver_connection, is_over), daemon=True
            )
            heartbeat.start()
            try:
                yield connection
            finally:
                is_over.set()
                heartbeat.join()

    def _translate_error(self, error: DBAPIError) -> EvaldeskError | None:
        state = getattr(error.orig, "sqlstate", None) or ""
        reason = _short_reason(error)
        if state == _INSUFFICIENT_PRIVILEGE:
            text = tr(
                "The workspace's server refused this. If {login} is not a member, ask its administrator.",
                login=self.login,
            )
            return Forbidden(f"{text} ({reason})")
        if state == _UNIQUE_VIOLATION:
            return Conflict(tr("The workspace already holds this, where you cannot see it."))
        if not state and "password" in reason:
            return LoginRefused(tr("The server did not accept the login or password for {path}.", path=self.location))
        is_operational = isinstance(error, OperationalError)
        is_about_connection = not state or state.startswith((_CONNECTION_EXCEPTION_CLASS, _OPERATOR_INTERVENTION_CLASS))
        if error.connection_invalidated or (is_operational and is_about_connection):
            return Disconnected(
                tr("The workspace's server at {path} cannot be reached: {reason}", path=self.location, reason=reason)
            )
        # The driver reports an unknown option in the URL as a programming error.
        if is_operational or "option" in reason:
            return self._unusable(reason)
        return None

    def _prepare(self, set_up: bool) -> None:
        """Learn the login, and check the schema or, with `set_up`, bring it up to date."""
        with self.reading() as connection:
            self.login, encoding = connection.execute(
                select(func.session_user(), func.current_setting("server_encoding"))
            ).one()
        if encoding != "UTF8":
            raise self._unusable(tr("the database's encoding must be UTF8"))
        version = self._stored_version()
        if set_up:
            from evaldesk.store.migrations import upgrade

            with self.writing() as connection:
                if version:
                    security.require_administrator(connection)
                upgrade(connection)
                security.enforce(connection)
        elif version != SCHEMA_VERSION:
            raise self._unusable(tr("its administrator must first run `evaldesk workspace init`"))


def _short_reason(error: DBAPIError) -> str:
    """The first line of the driver's message, without its "connection to server at … failed:"."""
    after_preamble = str(error.orig).rpartition("failed:")[2]
    return one_line(after_preamble.partition("\n")[0], _LONGEST_REASON)


def _send_heartbeats(connection: Any, is_over: threading.Event) -> None:
    # The driver lets threads share a connection. A failure is for the transaction's own thread to meet.
    with suppress(Exception):
        while not is_over.wait(_HEARTBEAT_SECONDS):
            connection.execute("SELECT")


class _AdvisoryLocks:
    """Named locks on the server. Each is held through a connection of its own."""

    def __init__(self, connect: Callable[[], AbstractContextManager[Connection]]) -> None:
        self._connect = connect

    @contextmanager
    def try_lock(self, name: str, seconds: float = 0) -> Iterator[bool]:
        # The server names a lock by a signed 64-bit number.
        key = int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), signed=True)
        deadline = time.monotonic() + seconds
        with self._connect() as connection:
            while True:
                is_held = bool(connection.execute(select(func.pg_try_advisory_lock(key))).scalar())
                is_out_of_time = seconds >= 0 and time.monotonic() >= deadline
                if is_held or is_out_of_time:
                    break
                time.sleep(_LOCK_POLL_SECONDS)
            # The lock belongs to the session, and must not hold a transaction open for a whole run.
            connection.commit()
            try:
                yield is_held
            finally:
                # A lost connection has freed the lock already.
                with suppress(DBAPIError):
                    if is_held:
                        connection.execute(select(func.pg_advisory_unlock(key)))
