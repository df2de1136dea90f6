"""A workspace in one SQLite file."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakSet

from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import DBAPIError

from evaldesk.domain.errors import Damaged, EvaldeskError, StorageError, system_reason
from evaldesk.domain.i18n import later, tr
from evaldesk.store.database import Database
from evaldesk.store.file_locks import FileLocks
from evaldesk.store.tables import SCHEMA_VERSION

# How long after a write the log is copied into the file.
_CHECKPOINT_SECONDS = 1.0
# Before this version, a checkpoint beside another connection's commit could corrupt the file (sqlite.org/wal.html).
_HAS_SAFE_CHECKPOINTS = sqlite3.sqlite_version_info >= (3, 51, 3)
# This byte of the file's header is 1 until the file is opened with a write-ahead log, and 2 from then on.
_FORMAT_OFFSET = 18
_FORMAT_WITHOUT_LOG = b"\x01"
# How long to wait for another process's write.
_BUSY_SECONDS = 60
_RETRY_SECONDS = 0.05
_OWNER_ONLY = 0o600
_READ_ONLY = later("it or its folder is read-only. Copy it to a folder that you can write to")
_DAMAGED = later("the file is damaged. Restore a backup of it")
# Why the file cannot be used, by the start of SQLite's name for the error.
_ENVIRONMENT_FAULTS = {
    "SQLITE_BUSY": later("another program has locked it"),
    "SQLITE_CANTOPEN": later("it cannot be opened. Check that it is a file, in a folder that you can write to"),
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_FULL": later("the disk is full"),
    "SQLITE_IOERR": later("the disk could not be read or written, and may be full"),
    "SQLITE_NOTADB": later("it is no workspace, or the file is damaged"),
    "SQLITE_PERM": _READ_ONLY,
    "SQLITE_READONLY": _READ_ONLY,
}


class _FileIdentity(NamedTuple):
    """What tells a file from another that has taken its name."""

    device: int
    inode: int


class FileDatabase(Database):
    """A SQLite file with a write-ahead log. Opening it creates or migrates it."""

    locks: FileLocks

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.location = self.address = str(self.path)
        self.locks = FileLocks(self.path)
        self._identity: _FileIdentity | None = None
        self._timer: threading.Timer | None = None
        self._checkpointing = threading.Lock()
        # Transactions are begun by hand, so that a writer takes its lock before it reads.
        super().__init__(URL.create("sqlite", database=self.location), timeout=_BUSY_SECONDS, isolation_level=None)
        event.listen(self._engine, "do_connect", self._before_connecting)
        event.listen(self._engine, "connect", _configure)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def reading(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN")

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        self.require_in_place()
        with self._transaction("BEGIN IMMEDIATE") as connection, self.locks.naming_the_writer():
            yield connection
            self.require_in_place()
        self._checkpoint_soon()

    def require_in_place(self) -> None:
        """Raise if the file has moved. Its log keeps the old name, so what is written now would be lost."""
        if self._has_moved():
            self._checkpoint_soon()
            raise self._moved_error()

    def scrub(self) -> bool:
        """Rebuild the file without its deleted text. False if a reader keeps the log from being emptied."""
        with self._connection() as connection:
            connection.exec_driver_sql("VACUUM")
            return _empty_log_after_others(connection)

    def backups(self) -> list[Path]:
        """The backups that were made before a migration or a restore."""
        found = (path for path in self.path.parent.iterdir() if path.name.startswith(self.path.name + "-backup-"))
        return sorted(path for path in found if not path.name.endswith(("-wal", "-shm", "-locks")))

    def copy_to(self, path: Path) -> None:
        """Write one consistent snapshot, while others go on writing. `path` is empty or absent."""
        path.touch(_OWNER_ONLY)
        with self._connection() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(path),))

    def replace_with(self, path: Path) -> None:
        """Take another file's content in one transaction, which other open windows then see."""
        with self._connection() as connection, closing(sqlite3.connect(path)) as source:
            target = connection.connection.driver_connection
            assert target
            try:
                source.backup(target)
            except sqlite3.Error as error:
                raise DBAPIError(None, None, error) from None
        self._checkpoint_soon()

    def require_intact(self) -> None:
        with self.reading() as connection:
            if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                raise self._unusable(tr(_DAMAGED), Damaged)

    def close(self) -> None:
        if timer := self._timer:
            timer.cancel()
            self._checkpoint()
        with self._checkpointing:
            super().close()
        _open_here.discard(self)

    def _checkpoint_soon(self) -> None:
        """Plan a checkpoint, so that the file alone, copied or renamed, lacks at most the last second's work."""
        if not self._timer:
            self._timer = threading.Timer(_CHECKPOINT_SECONDS, self._checkpoint_until_done)
            self._timer.daemon = True
            self._timer.start()

    def _checkpoint_until_done(self) -> None:
        if not self._checkpoint() and self in _open_here:
            self._checkpoint_soon()

    def _checkpoint(self) -> bool:
        """Copy the log into the file. False if a reader or a writer kept it from finishing."""
        with self._checkpointing, suppress(EvaldeskError):
            self._timer = None
            if self not in _open_here:
                return True
            if _HAS_SAFE_CHECKPOINTS:
                with self._connection_without_waiting() as connection:
                    return _empty_log(connection)
            # The write lock keeps other connections from committing meanwhile.
            with self._transaction("BEGIN IMMEDIATE"), self._connection_without_waiting() as connection:
                _, pages_in_log, pages_copied = connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").one()
                return bool(pages_in_log == pages_copied)
        return True

    @contextmanager
    def _connection_without_waiting(self) -> Iterator[Connection]:
        with self._connection() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout=0")
            try:
                yield connection
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={_BUSY_SECONDS * 1000:.0f}")

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with super()._connection() as connection:
            # If another file has been copied over this one, cached pages would mix the two.
            with suppress(OSError):
                modified = self.path.stat().st_ctime_ns
                if connection.info.get("modified") != modified:
                    connection.info["modified"] = modified
                    connection.exec_driver_sql("PRAGMA shrink_memory")
            yield connection

    def _before_connecting(self, *details: object) -> None:
        """Refuse to connect to a file that has moved, since SQLite would make an empty one in its place."""
        if self._has_moved():
            raise self._moved_error()

    def _has_moved(self) -> bool:
        return self._identity is not None and self._identity != _identity_of(self.path)

    def _moved_error(self) -> StorageError:
        return self._unusable(
            tr("it has been moved, renamed, replaced or deleted. Nothing more was saved; open it again where it is now")
        )

    def _translate_error(self, error: DBAPIError) -> EvaldeskError | None:
        name = getattr(error.orig, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY") and (writer := self.locks.writer()):
            reason = tr(
                "another Evaldesk (process {writer}) has locked it. If that is suspended, resume or end it",
                writer=writer,
            )
            return self._unusable(reason)
        kind = Damaged if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) else StorageError
        for prefix, fault in _ENVIRONMENT_FAULTS.items():
            if name.startswith(prefix):
                return self._unusable(tr(fault), kind)
        return None

    def _prepare(self) -> None:
        """Create the file if need be, and bring its schema up to date."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self._unusable(system_reason(error)) from None
        # Where this fails, SQLite says why. It gives the log the file's permissions.
        with suppress(OSError):
            if self.path.exists():
                self._set_stale_log_aside()
            else:
                self.path.touch(_OWNER_ONLY, exist_ok=False)
        self._identity = _identity_of(self.path)
        _open_here.add(self)
        if self._stored_version() != SCHEMA_VERSION:
            with self.locks.try_lock("migration", seconds=-1):
                # Another process may have migrated while this one waited.
                version = self._stored_version()
                if version != SCHEMA_VERSION:
                    self._migrate(version)
        with self._connection() as connection:
            # A backup is not in this mode until it is opened.
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    def _set_stale_log_aside(self) -> None:
        """Move a crashed workspace's log away from a backup that was copied over it, which the log would corrupt."""
        log = self.path.with_name(f"{self.path.name}-wal")
        log_status = log.stat()
        is_newer_than_log = self.path.stat().st_ctime_ns > log_status.st_mtime_ns
        if log_status.st_size and is_newer_than_log and is_unopened(self.path):
            log.replace(self.path.with_name(f"{self.path.name}-backup-log"))
            self.path.with_name(f"{self.path.name}-shm").unlink()

    def _migrate(self, version: str | None) -> None:
        """Bring the schema up to date, after backing up a workspace that has an older one."""
        # Only now, since Alembic is slow to load.
        from evaldesk.store.migrations import upgrade

        with self._connection() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        if version is not None:
            backup = self.path.with_name(f"{self.path.name}-backup-{version}")
            backup.unlink(missing_ok=True)
            self.copy_to(backup)
        with self.writing() as connection:
            upgrade(connection)


# The files that this process has open.
_open_here: WeakSet[FileDatabase] = WeakSet()


def is_unopened(backup: Path) -> bool:
    """Whether a backup has never been used as a workspace since it was made."""
    # Closing a file drops every lock that this process has on it.
    if any(database.path == backup.resolve() for database in list(_open_here)):
        return False
    with backup.open("rb") as file:
        return file.read(_FORMAT_OFFSET + 1)[_FORMAT_OFFSET:] == _FORMAT_WITHOUT_LOG


def copy_file(source: Path, target: Path) -> None:
    """Copy a workspace file with whatever its log holds, and without changing it."""
    target.touch(_OWNER_ONLY)
    try:
        with closing(open_read_only(source)) as original:
            # This fails for a database that is no workspace.
            original.execute("SELECT * FROM id_counter")
            original.execute("VACUUM INTO ?", (str(target),))
    except sqlite3.Error as error:
        raise StorageError(tr("“{path}” cannot be read as a workspace: {reason}.", path=source, reason=error)) from None


def open_read_only(path: Path) -> sqlite3.Connection:
    """Open a file for reading, without making a log where it has none."""
    has_log = path.with_name(f"{path.name}-wal").exists()
    mode = "mode=ro" if has_log else "immutable=1"
    return sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)


def _empty_log_after_others(connection: Connection) -> bool:
    """Empty the log, also if another checkpoint is under way. SQLite waits only for readers and writers."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while not _empty_log(connection):
        if time.monotonic() > deadline:
            return False
        time.sleep(_RETRY_SECONDS)
    return True


def _empty_log(connection: Connection) -> bool:
    """Copy the whole log into the file and truncate it. False if another connection was in the way."""
    return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy


def _identity_of(path: Path) -> _FileIdentity | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return _FileIdentity(status.st_dev, status.st_ino)


def _configure(connection: sqlite3.Connection, record: object) -> None:
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA synchronous=FULL")
    if not _HAS_SAFE_CHECKPOINTS:
        connection.execute("PRAGMA wal_autocheckpoint=0")
