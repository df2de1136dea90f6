import pytest

from evaldesk.domain.errors import InvalidInput
from tests.metrics.scoring import score


@pytest.mark.parametrize(
    ("schema", "output", "value"),
    [
        ({"required": ["a"]}, '{"b": 1}', 0),
        ({"required": ["a"]}, "No JSON", 0),
        ('{"items": {"pattern": "^가"}}', '["가나"]', 1),
        ('{"items": {"pattern": "^가"}}', '["나가"]', 0),
    ],
)
def test_the_output_must_be_json_that_fits_the_schema(schema, output, value):
    assert score("json_schema", output, schema=schema).value == value


def test_a_schema_that_refers_outside_is_an_error_and_nothing_is_fetched(server):
    assert score("json_schema", "1", schema={"$ref": server.url}).state == "error"
    assert server.requests == []


def test_an_invalid_schema_is_refused():
    with pytest.raises(InvalidInput, match="not a valid JSON schema"):
        score("json_schema", "1", schema={"type": "word"})
