from tests.metrics.scoring import score

FENCED = "```json\n[1]\n```"


def test_nan_is_not_json():
    assert score("json_validity", '{"a": NaN}').value == 0


def test_a_code_fence_passes_only_if_it_is_allowed():
    assert score("json_validity", FENCED).value == 0
    assert score("json_validity", FENCED, allow_code_fence=True).value == 1
