"""An open workspace, and who is using it."""

import getpass
import os
import re
from contextlib import suppress
from pathlib import Path

from evaldesk.domain.errors import LoginRefused, StorageError
from evaldesk.environment import data_folder, private_data_folder
from evaldesk.secrets.vault import Vault
from evaldesk.store.database import Database

_URL = re.compile(
    r"""
    ://
    | ^\s*postgres\w*:                    # with too few slashes
    | ^[^/\\]+@[\w.-]+(?::\d+)?/\w+$      # login@host:port/database, without the scheme
    """,
    re.IGNORECASE | re.VERBOSE,
)


class Workspace:
    """An open database with its user and their vault of secrets. Every service takes one."""

    def __init__(
        self,
        address: str | Path | None,
        *,
        user: str | None = None,
        vault: Vault | None = None,
        password: str | None = None,
    ) -> None:
        """`address` is a file, a PostgreSQL URL, or None for the default file. On a server the user is the login."""
        self.vault = vault or Vault()
        self.database = _open(str(address or default_workspace()), self.vault, password)
        self.user = self.database.login or user or _account_name()
        self.consents_in_advance = False
        """The user has agreed beforehand to wherever a saved item sends their secrets."""

    @property
    def is_shared(self) -> bool:
        """Whether it is a team's workspace on a server."""
        return self.database.login is not None

    def close(self) -> None:
        self.database.close()


def default_workspace() -> Path:
    return data_folder() / "workspace.evaldesk"


def is_url(address: str) -> bool:
    """Whether an address is a URL, even a mistyped one, which as a path would quietly make a new file."""
    return bool(_URL.search(address))


def _open(address: str, vault: Vault, password: str | None) -> Database:
    if is_url(address):
        return _open_server(address, vault, password)
    return _open_file(Path(address))


def _open_file(path: Path) -> Database:
    from evaldesk.store.file_database import FileDatabase

    if path == default_workspace():
        with suppress(OSError):
            private_data_folder()
    return FileDatabase(path)


def _open_server(address: str, vault: Vault, password: str | None) -> Database:
    """Log in with the given password, and keep it. If none is given and the server wants one, use the kept one."""
    from evaldesk.store.server_database import ServerDatabase, server_url, without_password

    vault_key = f"workspace {without_password(address)}"
    password = password or server_url(address).password
    try:
        database = ServerDatabase(address, password)
    except LoginRefused:
        if password:
            raise
        kept_password = vault.get(vault_key)
        if not kept_password:
            raise
        return ServerDatabase(address, kept_password)
    if password:
        # With a locked keyring, the password is asked for again next time.
        with suppress(StorageError):
            vault.put(vault_key, password, keep=True)
    return database


def _account_name() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:
        # A container may run under a user id that has no name.
        return f"user-{os.getuid()}"
