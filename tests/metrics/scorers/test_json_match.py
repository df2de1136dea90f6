from collections import Counter

import pytest

from evaldesk.metrics.scorers.json_match import overall
from tests.metrics.scoring import score


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ('Here:\n```json\n{"a": 1}\n```', '{"a": 1}'),
        ('It is {"a": 1}.', '{"a": 1}'),
        ('{"a": " x ", "c": null}', '{"a": "x", "b": null}'),
        ('["a","b"]', '["a", "b"]'),
    ],
)
def test_text_around_the_json_outer_spaces_and_nulls_make_no_difference(output, reference):
    assert score("json_match", output, reference).value == 1


@pytest.mark.parametrize(
    ("output", "value", "reason"),
    [
        ('{"a": true, "b": [2]}', 1 / 2, "“a” should be 1, but is true."),
        ('{"a": 1, "b": []}', 1 / 2, "“b[0]” is missing."),
        ('{"a": 1, "b": [2], "c": 3}', 2 / 3, "“c” is not in the reference."),
        ("No JSON", 0, "The output is not JSON."),
    ],
)
def test_the_score_is_the_share_of_right_fields_and_the_reason_names_the_others(output, value, reason):
    result = score("json_match", output, '{"a": 1, "b": [2]}')
    assert result.value == pytest.approx(value)
    assert result.reason == reason


def test_the_reason_names_three_fields_and_counts_the_rest():
    assert score("json_match", "[0, 0, 0, 0, 0]", "[1, 1, 1, 1, 1]").reason.endswith("2 more fields differ.")


@pytest.mark.parametrize(
    ("setting", "output"),
    [
        ("allow_extra_fields", '{"a": ["x", "y"], "b": 1}'),
        ("ignore_case", '{"a": ["X", "y"]}'),
        ("ignore_order", '{"a": ["y", "x"]}'),
    ],
)
def test_a_setting_allows_its_difference(setting, output):
    reference = '{"a": ["x", "y"]}'
    assert score("json_match", output, reference).value < 1
    assert score("json_match", output, reference, **{setting: True}).value == 1


def test_a_run_counts_the_outputs_in_which_each_field_was_wrong():
    outputs = ['{"a": 0, "b": [0, 0]}', '{"a": 1, "b": [0, 2]}']
    tallies = Counter(score("json_match", output, '{"a": 1, "b": [2, 2]}').tally for output in outputs)
    assert list(overall(tallies)["fields"].items()) == [("b[]", 2), ("a", 1)]
