"""A small dataset and its open page. A test file may give a `dataset_id` of its own."""

import pytest

from tests.support.building import dataset_with


@pytest.fixture
def dataset_id(workspace):
    return dataset_with(workspace, [("banana", "1", "1"), ("<b>apple</b>", "2"), ("cherry 010-2345-6789", "3")])


@pytest.fixture
def page(analyst, dataset_id):
    return analyst.open_dataset(dataset_id)
