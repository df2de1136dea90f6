import pytest
from pydantic import TypeAdapter, ValidationError

from evaldesk.domain.key_paths import ABSENT, follow, spelled, steps_of
from evaldesk.domain.spec.connection_spec import KeyPath

REPLY = {"choices": [{"text": "a", "note": None}, {"text": "b"}], "1": "one"}


@pytest.mark.parametrize("path", ["choices.0.text", ["choices", 0], None])
def test_a_path_is_text_or_a_list_of_steps(path):
    assert TypeAdapter(KeyPath).validate_python(path) == path


@pytest.mark.parametrize("path", [3, {"a": 1}, ["a", True], ["a", 1.5]])
def test_any_other_value_is_no_path(path):
    with pytest.raises(ValidationError, match="must be a key path"):
        TypeAdapter(KeyPath).validate_python(path)


@pytest.mark.parametrize(("path", "steps"), [("a.0", ["a", "0"]), ("", []), (["a.b", 0], ["a.b", 0])])
def test_only_a_dotted_path_is_split(path, steps):
    assert steps_of(path) == steps


@pytest.mark.parametrize(("steps", "path"), [(["a", 0], "a.0"), (["a.b", 0], ["a.b", 0]), (["a", ""], ["a", ""])])
def test_steps_are_spelled_with_dots_unless_that_is_ambiguous(steps, path):
    assert spelled(steps) == path


@pytest.mark.parametrize(
    ("steps", "value"),
    [(["choices", "1", "text"], "b"), ([1], "one"), (["choices", 0, "note"], None), ([], REPLY)],
)
def test_a_path_leads_through_objects_and_lists(steps, value):
    assert follow(REPLY, steps, ABSENT) == value


def test_a_star_goes_through_each_item():
    assert follow(REPLY, ["choices", "*", "text"]) == ["a", "b"]


@pytest.mark.parametrize("path", ["other", "choices.2", "choices.first", "1.text", "choices.*.note"])
def test_a_path_that_leads_nowhere_gives_the_default(path):
    assert follow(REPLY, steps_of(path), ABSENT) is ABSENT
