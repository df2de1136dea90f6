from contextlib import closing

import pytest

from evaldesk.domain.datasets import Scope
from evaldesk.services.workspace import Workspace
from evaldesk.services.workspace.administration import list_members
from tests.support.building import (
    as_user,
    dataset_with,
    evaluate,
)


def test_a_servers_default_privileges_make_no_member_and_leave_no_truncate(postgres):
    name = postgres.new_workspace(
        "REVOKE ALL ON SCHEMA public FROM PUBLIC",
        "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO outsider",
        "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO analyst, PUBLIC",
        "ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO outsider",
    )
    with closing(Workspace(postgres.url("analyst", name))) as team, as_user(team, "admin") as admin:
        evaluate(team, dataset_with(team, [("q", "a", "a")], scope=Scope.WORKSPACE))
        assert list_members(admin) == ["analyst", "someone-else"]
    for login, statement in (("analyst", "TRUNCATE scores"), ("outsider", "SELECT * FROM public.revisions")):
        with pytest.raises(pytest.importorskip("psycopg").errors.InsufficientPrivilege):
            postgres.sql(login, name, statement)
