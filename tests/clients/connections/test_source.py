import pytest

from evaldesk.domain.cases import Content
from evaldesk.formats.curl import read_curl
from evaldesk.services.evaluation.probes import ping
from tests.support.building import (
    dataset_with,
    evaluate,
)


def test_the_default_payload_suits_an_endpoint_made_for_confident_ai(workspace, server):
    evaluate(workspace, dataset_with(workspace, [{"input": "q", "context": ["c"]}]), connection={"url": server.url})
    (request,) = server.requests
    case_id = request.json["testCaseId"]
    assert request.json == {
        "input": "q",
        "context": ["c"],
        "turns": [],
        "prompts": {},
        "testCaseId": case_id,
        "confident": {"testCaseId": case_id},
    }


@pytest.mark.parametrize(("url_end", "path"), [("", "/?a=b+c"), ("/ask?v=1#top", "/ask?v=1&a=b+c")])
def test_query_parameters_are_added_to_the_url(workspace, server, url_end, path):
    ping(workspace, {"url": server.url + url_end, "query": {"a": "b c"}}, Content("q"))
    assert server.requests[0].path == path


def test_confident_ais_example_payload_is_accepted(workspace, server):
    payload = '{"input": golden.input, "turns": conversationalGolden.turns, "prompts": prompts}'
    assert ping(workspace, {"url": server.url, "payload": payload}, Content("q")).generation.output == "q"
    assert server.requests[0].json == {"input": "q", "turns": [], "prompts": {}}


def test_chromes_command_for_windows_may_double_its_quotes():
    command = 'curl --url ^"https://app.example.com/chat^" --data-raw ^"^{^"^"question^"^":^"^"hi^"^"^}^"'
    assert read_curl(command)["payload"] == {"question": "{{golden.input}}"}
