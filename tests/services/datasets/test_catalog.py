import pytest

from evaldesk.domain.datasets import Scope
from evaldesk.domain.errors import Conflict, Forbidden, NotFound
from evaldesk.services.datasets import catalog, edits
from evaldesk.services.datasets.cases import get_case
from evaldesk.services.datasets.catalog import DatasetDetails
from evaldesk.services.datasets.erasure import delete_cases
from tests.support.building import as_user, cases_of, dataset_with, evaluate, pairs_of


@pytest.mark.database("file")
def test_only_the_creator_changes_a_dataset_but_others_read_evaluate_copy_and_can_take_it(workspace):
    dataset_id = dataset_with(workspace, [("q", "a", "a")], scope=Scope.PERSONAL)
    (case,) = cases_of(workspace, dataset_id)
    with as_user(workspace) as other:
        for attempt in (
            lambda: edits.add_case(other, dataset_id, {"input": "q"}),
            lambda: edits.edit_case(other, dataset_id, case.id, {"input": "r"}),
            lambda: delete_cases(other, dataset_id, [case.id]),
            lambda: catalog.update_dataset(other, dataset_id, DatasetDetails("Mine")),
            lambda: catalog.trash_dataset(other, dataset_id),
        ):
            with pytest.raises(Forbidden):
                attempt()
        assert evaluate(other, dataset_id).run.passed == 1
        copy = catalog.duplicate_dataset(other, dataset_id)
        assert (copy.name, copy.creator, pairs_of(other, copy.id)) == ("Set", "someone-else", [("q", "a")])
        assert catalog.take_ownership(other, dataset_id).name == "Set (2)"
        assert edits.add_case(other, dataset_id, {"input": "q"}).case_ids


def test_a_name_is_unique_per_creator(workspace):
    dataset_with(workspace, [], "FAQ")
    with pytest.raises(Conflict, match="already have"):
        catalog.create_dataset(workspace, DatasetDetails(" FAQ "))
    assert len(catalog.list_datasets(workspace)) == 1


def test_a_trashed_dataset_hides_its_cases_until_it_is_restored_under_a_free_name(workspace):
    dataset_id = dataset_with(workspace, [("a",)], "A")
    (case,) = cases_of(workspace, dataset_id)
    catalog.trash_dataset(workspace, dataset_id)
    with pytest.raises(NotFound):
        get_case(workspace, dataset_id, case.id)
    catalog.create_dataset(workspace, DatasetDetails("A"))
    assert catalog.restore_dataset(workspace, dataset_id).name == "A (2)"
    assert cases_of(workspace, dataset_id) == [case]
