import pytest

from evaldesk.metrics.reading.quantities import Relation
from evaldesk.metrics.reading.quantity_parser import quantities_in


def relation(reference, output):
    (expected,) = quantities_in(reference)
    (given,) = quantities_in(output)
    return expected.relation_of(given)


@pytest.mark.parametrize(
    ("reference", "output"),
    [
        ("14 days", "2 weeks"),
        ("1 mile", "1.6 km"),
        ("35%", "0.35"),
        ("0.35", "35%"),
        ("35%", "35"),
        ("1998", "May 1998"),
        ("1990s", "1994"),
        ("6 pm", "6 o'clock"),
        ("1588-1234", "15881234"),
    ],
)
def test_one_quantity_in_two_forms_is_the_same(reference, output):
    assert relation(reference, output) is Relation.SAME


@pytest.mark.parametrize(("reference", "output"), [("May 5, 1998", "1998"), ("1994", "1990s"), ("12.4 km", "12 km")])
def test_less_detail_is_vaguer(reference, output):
    assert relation(reference, output) is Relation.VAGUER


@pytest.mark.parametrize(
    ("reference", "output"),
    [("14 days", "3 weeks"), ("1.4", "1"), ("May 5", "May 6"), ("1990s", "1984"), ("6 pm", "6 am"), ("1.2.3", "1.2.4")],
)
def test_another_value_of_the_same_kind_is_different(reference, output):
    assert relation(reference, output) is Relation.DIFFERENT


@pytest.mark.parametrize(
    ("reference", "output"),
    [
        ("14 days", "14 km"),
        ("1998", "12"),
        ("3rd", "4"),
        ("May 5", "1998"),
        ("May 5", "6 pm"),
        ("6 pm", "6"),
        ("1.2.3", "4"),
    ],
)
def test_another_kind_is_unrelated(reference, output):
    assert relation(reference, output) is Relation.UNRELATED
