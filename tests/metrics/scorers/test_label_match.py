from collections import Counter

import pytest

from evaldesk.metrics.scorers.label_match import overall
from tests.metrics.scoring import score


def figures_of(pairs):
    return overall(Counter(score("label_match", output, reference).tally for output, reference in pairs))


@pytest.mark.parametrize(
    ("output", "reference", "value"),
    [("**Spam.**", "spam", 1), ("b and a", '["a", "b"]', 1), ("not spam", "spam", 0), ("C", "C++", 0)],
)
def test_the_output_must_choose_the_label(output, reference, value):
    assert score("label_match", output, reference).value == value


def test_a_label_that_is_only_mentioned_is_unsure():
    assert score("label_match", "Spam filters would like this one", "spam").state == "unsure"


def test_a_run_gets_a_confusion_matrix_and_figures_for_each_label():
    figures = figures_of([("spam", "spam"), ("spam", "spam"), ("spam", "ham"), ("what", "ham")])
    assert figures["confusion"] == [[0, 1, 1], [0, 2, 0]]
    assert figures["labels"] == {
        "ham": {"precision": None, "recall": 0, "f1": 0, "cases": 2},
        "spam": {"precision": 2 / 3, "recall": 1, "f1": 0.8, "cases": 2},
    }


def test_too_many_labels_get_no_figures():
    assert figures_of((f"label{number}", f"label{number}") for number in range(201)) == {}
