import pytest

from evaldesk.services.datasets import edits, erasure
from evaldesk.services.datasets.case_copies import copy_cases
from evaldesk.services.datasets.catalog import trash_dataset
from tests.support.building import cases_of, dataset_with, pairs_of


@pytest.fixture
def source(workspace):
    return dataset_with(workspace, [("q0", "a0"), ("q1", "a1"), ("q2", "a2")], "Source")


@pytest.fixture
def target(workspace):
    return dataset_with(workspace, [], "Target")


def ids_in(workspace, dataset_id):
    return [case.id for case in cases_of(workspace, dataset_id)]


def test_copying_twice_adds_each_case_once(workspace, source, target):
    ids = ids_in(workspace, source)
    copy_cases(workspace, source, ids[:2], target)
    report = copy_cases(workspace, source, ids, target)
    assert (report.edit.added, report.already_there) == (1, 2)
    assert pairs_of(workspace, target) == pairs_of(workspace, source)


def test_a_copy_whose_reference_was_corrected_is_left_as_it_is(workspace, source, target):
    ids = ids_in(workspace, source)[:1]
    copy_cases(workspace, source, ids, target)
    edits.edit_case(workspace, target, ids_in(workspace, target)[0], {"expected_output": "better"})
    copy_cases(workspace, source, ids, target)
    assert pairs_of(workspace, target) == [("q0", "better")]


def test_one_question_with_two_contexts_is_two_cases(workspace, target):
    source = dataset_with(workspace, [{"input": "q", "context": [passage]} for passage in "ab"])
    for case_id in ids_in(workspace, source):
        copy_cases(workspace, source, [case_id], target)
    assert [case.content.context for case in cases_of(workspace, target)] == [("a",), ("b",)]


def test_a_deleted_case_is_counted_and_stays_deleted(workspace, source, target):
    ids = ids_in(workspace, source)
    erasure.delete_cases(workspace, source, ids[:1], False)
    assert copy_cases(workspace, source, ids, target).deleted == 1
    assert pairs_of(workspace, target) == [("q1", "a1"), ("q2", "a2")]


def test_cases_are_copied_from_a_dataset_in_the_trash(workspace, source, target):
    ids = ids_in(workspace, source)
    trash_dataset(workspace, source)
    assert copy_cases(workspace, source, ids, target).edit.added == 3
