"""An open workspace, and who is using it."""

import getpass
import os
from pathlib import Path

from evaldesk.clients.vault import Vault
from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.i18n import tr
from evaldesk.environment import data_folder
from evaldesk.store.database import Database


class Workspace:
    def __init__(self, path: Path, *, user: str | None = None, vault: Vault | None = None) -> None:
        self.database = Database(path)
        self.user = user or _account_name()
        self.vault = vault or Vault()

    @property
    def path(self) -> Path:
        return self.database.path

    def close(self) -> None:
        self.database.close()


def workspace_path(location: str | None) -> Path:
    if location and "://" in location:
        raise InvalidInput(tr("A workspace is a file. This version of Evaldesk does not open database URLs."))
    return Path(location) if location else data_folder() / "workspace.evaldesk"


def _account_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # A container may run under a user id that has no name.
        return f"user-{os.getuid()}"
