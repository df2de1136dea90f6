import pytest

from evaldesk.domain.errors import Forbidden
from evaldesk.services.datasets import catalog
from tests.support.building import (
    as_user,
    dataset_with,
    pairs_of,
)

pytestmark = pytest.mark.database("server")


@pytest.fixture
def as_admin(workspace):
    """The arguments with which the command line logs in as the administrator."""
    return "--workspace", workspace.database.address.replace("analyst", "admin")


def test_only_the_administrator_manages_the_workspace(cli):
    for command in (["init"], ["add-member", "outsider"], ["hand-over", "someone-else", "analyst"]):
        assert "FORBIDDEN" in cli("workspace", *command, code=2).stderr


def test_a_login_that_the_server_lacks_cannot_be_added(cli, as_admin):
    assert "no login" in cli("workspace", "add-member", 'x"; %s', *as_admin, code=2).stderr


def test_a_leaver_loses_access_for_good_and_their_datasets_are_handed_over(workspace, cli, as_admin):
    dataset_with(workspace, [("mine",)])
    with as_user(workspace) as leaver:
        dataset_with(leaver, [("theirs",)])
        cli("workspace", "remove-member", "someone-else", *as_admin)
        with pytest.raises(Forbidden):
            catalog.list_datasets(leaver)
    cli("workspace", "hand-over", "someone-else", "analyst", *as_admin)
    cli("workspace", "init", *as_admin)
    assert cli.json("workspace", "members", *as_admin) == ["analyst"]
    assert pairs_of(workspace, catalog.find_dataset(workspace, "Set (someone-else)").id) == [("theirs", "")]
