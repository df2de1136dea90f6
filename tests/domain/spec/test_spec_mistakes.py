import pytest

from evaldesk.domain.errors import InvalidInput
from tests.support.building import spec_with


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"concurency": 3}, "Did you mean “concurrency”"),
        ({"connection": {"url": "http://h", "ouput": "x"}}, "“connection.ouput”. Did you mean “output”"),
        ({"connection": {"url": "localhost:80"}}, "must start with http"),
        (
            {"connection": {"url": "http://h", "payload": {"q": "{{golden.inptu}}"}}},
            "“golden.inptu” is not a case field",
        ),
        ({"connection": {"url": "http://h", "payload": {"q": "fixed"}}}, "holds no case field"),
        ({"prompt": {"base_url": "http://h", "model": "m", "template": "{{q}}"}}, "“q” is not mapped"),
        (
            {"connection": {"url": "http://h", "payload": ["{{input}}"], "async_responses": True}},
            "must hold .*testCaseId",
        ),
        ({"connection": {"url": "http://h", "auth": {"type": "oauth2", "clientid": "x"}}}, "Did you mean “client_id”"),
        ({"metrics": ["contains", "contains"]}, "Two metrics"),
        ({"metrics": [{"kind": "contains", "threshold": 70}]}, "metrics.0.threshold"),
    ],
)
def test_a_mistake_in_a_spec_is_named(sections, message):
    with pytest.raises(InvalidInput, match=message):
        spec_with(**sections)
