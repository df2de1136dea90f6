import pytest

from evaldesk.domain.errors import InvalidInput
from evaldesk.domain.spec.connection_spec import ConnectionSpec
from evaldesk.domain.spec.model_spec import ModelSpec
from evaldesk.secrets.places import Place, rewrite


@pytest.mark.parametrize(
    ("part", "name", "value", "is_secret"),
    [
        ("header", "Authorization", "x", True),
        ("header", "X-Caller", "long enough", True),
        ("header", "X-Caller", "short", False),
        ("header", "Accept-Language", "long enough", False),
        ("query", "code", "x", True),
        ("auth", "client_id", "long enough", False),
        ("payload.", "code", "x", False),
        ("payload.", "author", "long enough", False),
        ("payload.", "who", "k3yK3yvalue9Z0abcdef", True),
        ("payload..credentials", "id", "x", True),
        ("path", "URL 1", "completions", False),
        ("path", "URL 1", "123e4567-e89b-12d3-a456-426614174000", True),
    ],
)
def test_the_place_and_the_value_decide_what_is_secret(part, name, value, is_secret):
    assert Place("http://app.invalid", part, name).holds_secret(value) == is_secret


def places_in(url):
    """Each value in a connection with this URL, with the part and the name of its place."""
    found = {}

    def note(place, value):
        found[value] = (place.part, place.name)
        return value

    rewrite(ConnectionSpec(url=url), note)
    return found


@pytest.mark.parametrize(
    ("url", "value", "place"),
    [
        ("http://me:pw@app.invalid", "me", ("url", "user")),
        ("http://me:pw@app.invalid", "pw", ("url", "password")),
        ("http://${secret:id}@app.invalid", "${secret:id}", ("url", "token")),
        ("http://app.invalid/hooks/abc", "abc", ("path", "URL 2")),
        ("http://app.invalid/${STEP}", "${STEP}", ("url", "URL")),
        ("http://app.invalid/?a=1&who=me", "me", ("url", "who")),
    ],
)
def test_each_part_of_a_url_is_a_place_of_its_own(url, value, place):
    assert places_in(url)[value] == place


def test_a_key_that_is_typed_as_the_name_of_its_variable_is_refused():
    model = ModelSpec(base_url="http://app.invalid", model="m", api_key_env="sk-123")
    with pytest.raises(InvalidInput, match="not the key itself"):
        rewrite(model, lambda place, value: value)
