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
_SESSION = (
    "-c search_path=public -c jit=off -c tcp_keepalives_idle=10 -c tcp_keepalives_interval=5 -c tcp_keepalives_count=3"
    # A run holds its lock through a session that is idle for as long as the run takes.
    " -c idle_session_timeout=0"
)
_CONNECTING = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
_HEARTBEAT_SECONDS = 2
_WRITER_LOCK = 0x6576616C
_BEGIN_WRITING = (
    "SET LOCAL lock_timeout = '120s'; SET LOCAL idle_in_transaction_session_timeout = '10s';"
    f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})"
)


def server_url(address: str) -> URL:
    try:
        url = make_url(address.strip())
        if url.get_backend_name() in ("postgres", "postgresql") and url.database:
            return url.difference_update_query(["password"]).set(
                drivername="postgresql", password=url.password or url.normalized_query.get("password", (None,))[0]
            )
    except ArgumentError, ValueError:
        pass
    raise InvalidInput(tr("A team workspace's URL looks like postgresql://login@host/database."))


def without_password(address: str) -> str:
    return server_url(address)._replace(password=None).render_as_string()


class ServerDatabase(Database):
    def __init__(self, address: str, password: str | None = None, *, set_up: bool = False) -> None:
        """With `set_up`, the administrator creates or migrates the workspace."""
        url = server_url(address)
        url = url.set(password=url.password or password)
        self.location, self.address = without_password(address), url.render_as_string(hide_password=False)
        self.locks = _AdvisoryLocks(self._connection)
        try:
            defaults = {key: value for key, value in _CONNECTING.items() if key not in url.query}
            options = " ".join([*url.normalized_query.get("options", ()), _SESSION])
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
        """The server ends a suspended process's transaction, which would block every writer. A busy one beats."""
        with self._transaction(_BEGIN_WRITING) as connection:
            is_over = threading.Event()
            heartbeat = threading.Thread(
                target=_beat, args=(connection.connection.driver_connection, is_over), daemon=True
            )
            heartbeat.start()
            try:
                yield connection
            finally:
                is_over.set()
                heartbeat.join()

    def _refusal_for(self, error: DBAPIError) -> EvaldeskError | None:
        state = getattr(error.orig, "sqlstate", None) or ""
        reason = one_line(str(error.orig).rpartition("failed:")[2].partition("\n")[0], 200)
        if state == "42501":
            text = tr(
                "The workspace's server refused this. If {login} is not a member, ask its administrator.",
                login=self.login,
            )
            return Forbidden(f"{text} ({reason})")
        if state == "23505":
            return Conflict(tr("The workspace already holds this, where you cannot see it."))
        if not state and "password" in reason:
            return LoginRefused(tr("The server did not accept the login or password for {path}.", path=self.location))
        if error.connection_invalidated or (isinstance(error, OperationalError) and state[:2] in ("", "08", "57")):
            return Disconnected(
                tr("The workspace's server at {path} cannot be reached: {reason}", path=self.location, reason=reason)
            )
        return self._unusable(reason) if isinstance(error, OperationalError) or "option" in reason else None

    def _prepare(self, set_up: bool) -> None:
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


def _beat(connection: Any, is_over: threading.Event) -> None:
    # The driver lets threads share a connection. A failure is for the transaction's own thread to meet.
    with suppress(Exception):
        while not is_over.wait(_HEARTBEAT_SECONDS):
            connection.execute("SELECT")


class _AdvisoryLocks:
    def __init__(self, connect: Callable[[], AbstractContextManager[Connection]]) -> None:
        self._connect = connect

    @contextmanager
    def trying(self, name: str, seconds: float = 0) -> Iterator[bool]:
        key = int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), signed=True)
        deadline = time.monotonic() + seconds
        with self._connect() as connection:
            while not (is_held := bool(connection.execute(select(func.pg_try_advisory_lock(key))).scalar())):
                if seconds >= 0 and time.monotonic() >= deadline:
                    break
                time.sleep(0.05)
            # The lock belongs to the session, and must not hold a transaction open for a whole run.
            connection.commit()
            try:
                yield is_held
            finally:
                # A lost connection has freed the lock already.
                with suppress(DBAPIError):
                    if is_held:
                        connection.execute(select(func.pg_advisory_unlock(key)))
