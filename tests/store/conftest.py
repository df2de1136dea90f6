from contextlib import closing

import pytest

from evaldesk.services.workspace import Workspace


@pytest.fixture(scope="module")
def team(postgres, tmp_path_factory):
    """A team's workspace that a module's tests share, opened by the member `analyst`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVALDESK_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
        with closing(Workspace(postgres.url("analyst", postgres.new_workspace()))) as workspace:
            yield workspace


@pytest.fixture(scope="module")
def sql(postgres, team):
    """Runs statements in the team's database as a member could with psql, and then rolls them back.

    It gives the last statement's rows, or the number of rows that it changed, or "refused" if the server refused it.
    """
    psycopg = pytest.importorskip("psycopg")
    database = team.database.location.rpartition("/")[2]
    connections = {}

    def run(*statements, login="someone-else"):
        if login not in connections:
            connections[login] = psycopg.connect(postgres.url(login, database))
        connection = connections[login]
        *preparations, last = statements
        with connection.transaction(force_rollback=True):
            for statement in preparations:
                connection.execute(statement)
            try:
                cursor = connection.execute(last)
            except psycopg.errors.InsufficientPrivilege:
                return "refused"
            return cursor.fetchall() if cursor.description else cursor.rowcount

    yield run
    for connection in connections.values():
        connection.close()
