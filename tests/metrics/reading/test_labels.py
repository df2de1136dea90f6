import pytest

from evaldesk.metrics.reading.labels import chosen_labels, declared_label, label_set, normal_label


@pytest.mark.parametrize(
    ("text", "label"),
    [(" “Spam”. ", "spam"), ("(B)", "b"), ("B)", "b"), ("3번입니다", "3"), ("C++", "c++"), ("A-", "a-")],
)
def test_only_what_surrounds_a_label_is_dropped(text, label):
    assert normal_label(text) == label


def test_several_labels_are_a_set():
    assert label_set("late_fee, refund and other") == {"late fee", "refund", "other"}


@pytest.mark.parametrize(
    ("output", "label"),
    [
        ('{"Label": "spam", "why": "links"}', "spam"),
        ('{"kind": "spam"}', "spam"),
        ('["a", "b"]', "a, b"),
        ("Well.\nCategory: billing", "billing"),
        ('{"a": 1, "b": 2}', None),
        ("{broken", None),
    ],
)
def test_an_output_may_declare_its_label(output, label):
    assert declared_label(output) == label


@pytest.mark.parametrize("output", ["B. Lisbon", "I thought about it.\nB", "B\nThat is why.", "The right one is B"])
def test_a_label_may_open_or_end_the_output(output):
    assert "b" in chosen_labels(output)


def test_an_output_that_lists_the_options_chooses_none():
    assert "a" not in chosen_labels("A. Lisbon\nB. Porto")
