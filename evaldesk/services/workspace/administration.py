"""What a team workspace's administrator does."""

from collections.abc import Iterator
from contextlib import contextmanager

from evaldesk.domain.errors import InvalidInput, NotFound
from evaldesk.domain.i18n import tr
from evaldesk.services.workspace import Workspace, is_url
from evaldesk.store import datasets as dataset_store
from evaldesk.store import security
from evaldesk.store.database import Connection
from evaldesk.store.server_database import ServerDatabase


def initialize(address: str | None) -> None:
    """Create a workspace, or migrate it after an update. A file also does so whenever it is opened."""
    if address and is_url(address):
        ServerDatabase(address, set_up=True).close()
    else:
        Workspace(address).close()


def add_member(workspace: Workspace, login: str) -> None:
    """Give one of the server's logins access to the workspace."""
    with _administering(workspace) as connection:
        security.add_member(connection, login)


def remove_member(workspace: Workspace, login: str) -> None:
    """Take a member's access away. What they made stays, to be handed over."""
    with _administering(workspace) as connection:
        security.remove_member(connection, login)


def list_members(workspace: Workspace) -> list[str]:
    """The members' logins, without the administrator's."""
    with _administering(workspace) as connection:
        return security.members(connection)


def hand_over(workspace: Workspace, leaver: str, heir: str) -> int:
    """Give a leaver's datasets, runs and saved items to another member. Returns the number of datasets."""
    with _administering(workspace) as connection:
        if heir == leaver or heir not in (workspace.user, *security.members(connection)):
            raise NotFound(tr("“{login}” is not a member.", login=heir))
        return dataset_store.hand_over(connection, leaver, heir)


@contextmanager
def _administering(workspace: Workspace) -> Iterator[Connection]:
    """A write transaction in which the user is known to be a team's administrator."""
    if not workspace.is_shared:
        raise InvalidInput(tr("A workspace file has no members. Give a PostgreSQL URL with --workspace."))
    with workspace.database.writing() as connection:
        security.require_administrator(connection)
        yield connection
